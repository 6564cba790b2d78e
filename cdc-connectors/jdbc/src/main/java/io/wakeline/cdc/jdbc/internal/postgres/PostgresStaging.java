package io.wakeline.cdc.jdbc.internal.postgres;

import com.google.common.collect.Lists;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.jdbc.internal.dialect.OlderReaders;
import io.wakeline.cdc.jdbc.internal.session.Refusals;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Staging;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Swaps a stage in on PostgreSQL. Dependent objects are bound to the table and not to its name, so this carries over
 * those that it supports: indexes, constraints, defaults, comments, options, owner, grants, sequences and views. If the
 * table has anything else, such as a foreign key, a trigger or a policy, it does not swap.
 */
record PostgresStaging(Dialect dialect) implements Staging {
    private static final Logger LOG = LoggerFactory.getLogger(PostgresStaging.class);
    private static final int ATTEMPTS = 4;

    /** Every query has the table as t and the stage as s. */
    private static final String BOTH = "with p (t, s) as (select ?::regclass, ?::regclass) ";

    /** Names each of the stage's indexes after the one that it is a copy of. */
    private static final String NAME_COPIES = BOTH + """
            , shapes as (
                select indrelid, indexrelid, shape, row_number() over (partition by indrelid, shape order by indexrelid) as place
                from p, pg_index, concat(indisprimary, indisunique, substring(pg_get_indexdef(indexrelid) from ' USING .*')) shape
                where indrelid in (t, s))
            select format('alter index %s rename to wakeline_copy_%s', b.indexrelid::regclass, a.indexrelid)
            from p, shapes a join shapes b using (shape, place) where a.indrelid = t and b.indrelid = s
            union all
            select format('revoke all on %s from %s', s, case grantee when 0 then 'public' else grantee::regrole::text end)
            from p, pg_class, aclexplode(relacl) where oid = s and grantee <> relowner
            union all
            select format('alter table %s replica identity full', s) from p, pg_class where oid = t and relreplident = 'f'""";

    private static final String DEFINITION = """
            select string_agg(fact, ',' order by fact) from (select ?::regclass) p (t), lateral (
                select concat_ws(' ', attname, atttypid, atttypmod, attcollation, attnotnull, attidentity, attstorage, col_description(t, attnum))
                from pg_attribute where attrelid = t and attnum > 0
                union all select oid::text from pg_attrdef where adrelid = t
                union all select oid || conname from pg_constraint where conrelid = t
                union all select indexrelid::text from pg_index where indrelid = t
                union all select q::text from pg_sequence q join pg_depend on classid = 'pg_class'::regclass and objid = seqrelid
                    where refclassid = 'pg_class'::regclass and refobjid = t and deptype = 'i'
                union all select relreplident::text from pg_class where oid = t) f (fact)""";

    private static final String NOT_CARRIED = BOTH + """
            select 'its kind, place or row security' from p, pg_class c
            where oid = t and (relkind <> 'r' or relpersistence <> 'p' or reltablespace <> 0 or reloftype <> 0
                or relam <> (select relam from pg_class where oid = s)
                or relrowsecurity or relforcerowsecurity or relreplident not in ('d', 'f')
                or exists (select from pg_inherits where t in (inhrelid, inhparent))
                or exists (select from pg_class where oid = c.reltoastrelid and reloptions is not null))
            union all select 'its clustering' from p, pg_index where indrelid = t and (indisclustered or not indisvalid)
            union all select 'a security label' from p, pg_seclabel where classoid = 'pg_class'::regclass and objoid = t
            union all select 'a publication' from p, pg_publication_tables, pg_class c
                where c.oid = t and tablename = relname and to_regnamespace(quote_ident(schemaname)) = relnamespace
            union all
            select pg_describe_object(classid, objid, 0) from p, pg_depend
            where refclassid = 'pg_class'::regclass and refobjid = t and not case classid
                when 'pg_type'::regclass then deptype = 'i'
                when 'pg_attrdef'::regclass then true
                when 'pg_constraint'::regclass then exists (select from pg_constraint where oid = objid and contype not in ('f', 't') and convalidated)
                when 'pg_class'::regclass then objid = t or exists (select from pg_class where oid = objid and (relkind in ('i', 't') or relkind = 'S' and (deptype = 'a' or relacl is null)))
                when 'pg_rewrite'::regclass then exists (select from pg_rewrite r join pg_class v on v.oid = ev_class where r.oid = objid and rulename = '_RETURN' and relkind = 'v')
                else false end""";

    private static final String OF_VIEWS = """
            from p, pg_depend join pg_rewrite r on classid = 'pg_rewrite'::regclass and r.oid = objid join pg_class v on v.oid = ev_class
            where refclassid = 'pg_class'::regclass and refobjid = t""";

    /** Locks the views with an ALTER that changes nothing. LOCK would also lock all of a view's tables. */
    private static final String LOCK_VIEWS = BOTH
            + "select distinct format('alter view %s owner to %s', v.oid::regclass, relowner::regrole) " + OF_VIEWS;

    private static final String VIEWS = BOTH + """
            select distinct format('create or replace view %s %s as %s', v.oid::regclass, 'with (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(v.oid))
            """ + OF_VIEWS;

    /**
     * Of a column's options, only {@code n_distinct} is copied, which users set. Some builds keep an internal option
     * there.
     */
    private static final String CARRY_OVER = BOTH + """
            , grants as (
                select null as columns, (aclexplode(coalesce(relacl, acldefault('r', relowner)))).* from p, pg_class where oid = t
                union all
                select format('(%I)', attname), (aclexplode(attacl)).* from p, pg_attribute where attrelid = t and not attisdropped)
            select statement from (
                select 1, format('alter table %s owner to %s', s, relowner::regrole) from p, pg_class where oid = t
                union all
                select 2, format('revoke all on %s from %s', s, case grantee when 0 then 'public' else grantee::regrole::text end)
                from p, pg_class, lateral (select relowner union select grantee from aclexplode(relacl)) g (grantee) where oid in (t, s)
                union all
                select 3, format('grant %s %s on %s to %s %s', privilege_type, columns, s,
                    case grantee when 0 then 'public' else grantee::regrole::text end, case when is_grantable then 'with grant option' end)
                from p, grants
                union all select 4, format('comment on table %s is %L', s, obj_description(t, 'pg_class')) from p
                union all
                select 5, format('alter table %s set (%s)', s, array_to_string(reloptions, ', ')) from p, pg_class where oid = t and reloptions is not null
                union all
                select 5, format('alter table %s alter %I set statistics %s', s, attname, attstattarget)
                from p, pg_attribute where attrelid = t and attnum > 0 and not attisdropped and attstattarget >= 0
                union all
                select 5, format('alter table %s alter %I set (%s)', s, attname, option)
                from p, pg_attribute, unnest(attoptions) option where attrelid = t and not attisdropped and option ^@ 'n_distinct'
                union all
                select 6, format('alter sequence %s owned by %s.%I', objid::regclass, s, attname)
                from p, pg_depend join pg_class q on classid = 'pg_class'::regclass and q.oid = objid
                    join pg_attribute on attrelid = refobjid and attnum = refobjsubid
                where refclassid = 'pg_class'::regclass and refobjid = t and relkind = 'S' and deptype = 'a') steps (step, statement)
            order by step""";

    private static final String RESTORE_NAMES = BOTH + """
            select format('alter index %s rename to %I', b.indexrelid::regclass, a.relname)
            from p, pg_index b join pg_class copy on copy.oid = b.indexrelid, pg_index i join pg_class a on a.oid = i.indexrelid
            where b.indrelid = s and i.indrelid = t and copy.relname = 'wakeline_copy_' || a.oid""";

    /**
     * Each identity column of the stage has its own sequence, which takes over the value and name of the table's
     * sequence.
     */
    private static final String IDENTITIES = BOTH + """
            select format('select setval(%1$L, o.last_value, o.is_called) from %2$s o, %1$s c', copy, coalesce(original, copy))
                    || ' where not c.is_called or o.last_value > c.last_value',
                format('alter sequence %s rename to %I', copy,
                    coalesce((select relname from pg_class where oid = original::regclass), format('%s_%s_seq', c.relname, b.attname)::name))
            from p join pg_class c on c.oid = t join pg_attribute b on b.attrelid = s
            left join pg_attribute a on a.attrelid = t and a.attname = b.attname and a.attidentity <> '',
                lateral (select pg_get_serial_sequence(s::text, b.attname), pg_get_serial_sequence(t::text, a.attname) offset 0) q (copy, original)
            where b.attidentity <> '' and not b.attisdropped""";

    private static final String OPEN = "select virtualxid from pg_locks where locktype = 'virtualxid' and granted";

    private static final String WITH_SNAPSHOTS = OPEN + " " + """
             and pid in (select pid from pg_stat_activity
                 where datname = current_database() and backend_xmin is not null and usesysid is not null and pid <> pg_backend_pid())""";

    /**
     * Waits less than {@code deadlock_timeout}, so that in a deadlock the sink gives up before a reader is cancelled.
     */
    private static final String BRIEF_WAIT =
            "select set_config('lock_timeout', (setting::int / 2 + 1)::text, true) from pg_settings where name = 'deadlock_timeout'";

    @Override
    public void createLike(Connection connection, TableName table, TableName stage, List<String> key)
            throws SQLException {
        Sql.execute(
                connection,
                "create table " + dialect.quote(stage) + " (like " + dialect.quote(table)
                        + " including all excluding statistics)");
        run(connection, texts(connection, NAME_COPIES, table, stage));
    }

    @Override
    public String definition(Connection connection, TableName table) throws SQLException {
        return Sql.text(connection, DEFINITION, dialect.quote(table));
    }

    @Override
    public boolean awaitOlderReaders(Connection connection, Duration patience) throws SQLException {
        return OlderReaders.haveEnded(connection, WITH_SNAPSHOTS, OPEN, Duration.ofMillis(10), patience);
    }

    @Override
    public boolean swap(
            Connection connection, TableName table, TableName stage, TableName old, Predicate<String> isAsCopied)
            throws SQLException {
        String usualWait = Sql.text(connection, "show lock_timeout");
        for (int attempt = 0; attempt < ATTEMPTS && carriesAll(connection, table, stage, isAsCopied); attempt++) {
            Savepoint before = connection.setSavepoint();
            try {
                Sql.execute(connection, BRIEF_WAIT);
                // Lock in the same order as readers: the views, then their table.
                run(connection, texts(connection, LOCK_VIEWS, table, stage));
                Sql.execute(connection, "lock table " + dialect.quote(table));
                if (!carriesAll(connection, table, stage, isAsCopied)) {
                    connection.rollback(before);
                    break;
                }
                exchange(connection, table, stage, old);
                Sql.texts(connection, "select set_config('lock_timeout', ?, true)", usualWait);
                connection.releaseSavepoint(before);
                return true;
            } catch (SQLException refused) {
                connection.rollback(before);
                if (!Set.of("55P03", "40P01").contains(String.valueOf(refused.getSQLState()))) {
                    LOG.info(
                            "Table {} cannot be swapped with its staging table: {}",
                            table,
                            Refusals.ofStatement(refused, dialect));
                    break;
                }
            }
        }
        return false;
    }

    private boolean carriesAll(Connection connection, TableName table, TableName stage, Predicate<String> isAsCopied)
            throws SQLException {
        List<String> obstacles = texts(connection, NOT_CARRIED, table, stage);
        if (!obstacles.isEmpty()) {
            LOG.info("Table {} cannot be swapped with its staging table, because of {}", table, obstacles.get(0));
        }
        return obstacles.isEmpty() && isAsCopied.test(definition(connection, table));
    }

    private void exchange(Connection connection, TableName table, TableName stage, TableName old) throws SQLException {
        List<String> views = texts(connection, VIEWS, table, stage);

        List<String> names = texts(connection, RESTORE_NAMES, table, stage);
        List<List<String>> identities = Sql.rows(connection, IDENTITIES, dialect.quote(table), dialect.quote(stage));
        run(connection, Lists.transform(identities, statements -> statements.get(0)));
        run(connection, texts(connection, CARRY_OVER, table, stage));
        Sql.execute(connection, "alter table " + dialect.quote(table) + " rename to " + dialect.quote(old.name()));
        Sql.execute(connection, "alter table " + dialect.quote(stage) + " rename to " + dialect.quote(table.name()));
        run(connection, views);
        Sql.execute(connection, "drop table " + dialect.quote(old));
        run(connection, names);
        run(connection, Lists.transform(identities, statements -> statements.get(1)));
    }

    private List<String> texts(Connection connection, String query, TableName table, TableName stage)
            throws SQLException {
        return Sql.texts(connection, query, dialect.quote(table), dialect.quote(stage));
    }

    private static void run(Connection connection, List<String> statements) throws SQLException {
        for (String statement : statements) {
            Sql.execute(connection, statement);
        }
    }
}
