package io.wakeline.cdc.jdbc.internal.postgres;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * Asks a PostgreSQL target which privileges the sink's role lacks. The server's errors name neither the privilege nor
 * the table's schema.
 */
final class PostgresGrants {
    private static final String MISSING = """
            with wanted as (
                select n.oid as schema, c.oid as relation, own
                from (select *, false from unnest(?::text[], ?::text[]) union all
                    select coalesce(current_schema, 'public'), unnest(array['wakeline_checkpoints', 'wakeline_tables']), true) w (nspname, relname, own)
                left join pg_namespace n using (nspname) left join pg_class c on c.relnamespace = n.oid and c.relname = w.relname)
            select distinct statement from wanted, lateral (
                select format('GRANT CREATE ON DATABASE %I TO %I', current_database(), current_user)
                where schema is null and not has_database_privilege(current_database(), 'create')
                union all
                select format('GRANT USAGE, CREATE ON SCHEMA %s TO %I', schema::regnamespace, current_user)
                where not (has_schema_privilege(schema, 'usage') and (has_schema_privilege(schema, 'create') or own and relation is not null))
                union all
                select format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s.%I TO %I', schema::regnamespace, relname, current_user)
                from pg_class where oid = relation
                    and not (select bool_and(has_table_privilege(oid, p)) from unnest(array['select', 'insert', 'update', 'delete']) p)) s (statement)
            order by 1""";

    /**
     * Only an owner may alter a table. This suggests membership in the owner's role, since a change of owner would lock
     * the old owner out. If the owner is a superuser, membership would grant far too much, so it suggests a new owner.
     */
    private static final String NOT_OWNED = """
            select distinct case when (select rolsuper from pg_roles where oid = relowner)
                then format('ALTER TABLE %I.%I OWNER TO %I', nspname, relname, current_user) else format('GRANT %s TO %I', relowner::regrole, current_user) end
            from unnest(?::text[], ?::text[]) w (nspname, relname) join pg_namespace n using (nspname) join pg_class c using (relname)
            where c.relnamespace = n.oid and not pg_has_role(relowner, 'usage')""";

    private PostgresGrants() {}

    static List<String> missing(Connection connection, List<TableName> tables) throws SQLException {
        Object[] names = {
            connection.createArrayOf(
                    "text", tables.stream().map(TableName::schema).toArray()),
            connection.createArrayOf(
                    "text", tables.stream().map(TableName::name).toArray())
        };
        List<String> grants = Sql.texts(connection, MISSING, names);
        List<String> owning = Sql.texts(connection, NOT_OWNED, names);
        // Membership in the owner's role includes the other grants, and the first schema change needs it anyway.
        return grants.isEmpty() || owning.stream().anyMatch(statement -> statement.startsWith("GRANT"))
                ? owning
                : grants;
    }
}
