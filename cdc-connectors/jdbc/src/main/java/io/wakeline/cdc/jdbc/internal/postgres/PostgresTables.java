package io.wakeline.cdc.jdbc.internal.postgres;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.support.catalog.TypeModifiers;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Describes the tables of a PostgreSQL target.
 *
 * @param moneyScale how many decimals the target's money type is certain to parse exactly
 */
public record PostgresTables(Dialect dialect, int moneyScale) {
    private static final Map<String, ValueKind> KINDS = Map.ofEntries(
            Map.entry("int2", ValueKind.INT16),
            Map.entry("int4", ValueKind.INT32),
            Map.entry("int8", ValueKind.INT64),
            Map.entry("float4", ValueKind.FLOAT32),
            Map.entry("float8", ValueKind.FLOAT64),
            Map.entry("numeric", ValueKind.DECIMAL),
            Map.entry("varchar", ValueKind.TEXT),
            Map.entry("bpchar", ValueKind.TEXT),
            Map.entry("date", ValueKind.DATE),
            Map.entry("time", ValueKind.TIME),
            Map.entry("timestamp", ValueKind.TIMESTAMP),
            Map.entry("timestamptz", ValueKind.INSTANT));

    /** A column has no base type if the role may not name that type, or a user's function would make the cast from text. */
    private static final String COLUMNS = """
            select attname, coalesce(b.typname, t.typname), greatest(atttypmod, t.typtypmod), format_type(atttypid, atttypmod), attgenerated <> '', attidentity = 'a',
                   attnotnull and not atthasdef and attidentity = '' and t.typdefaultbin is null
                     and not exists (select from pg_trigger where tgrelid = attrelid and tgenabled in ('A', 'R')),
                   (with recursive base (type, depth) as (select atttypid, 0 union all select typbasetype, depth + 1 from base join pg_type d on d.oid = type and typtype = 'd')
                    select case when has_schema_privilege(typnamespace, 'usage') and not exists (
                     select from pg_cast where castsource = 'text'::regtype and casttarget = type and castfunc >= 16384) then format_type(type, -1) else '' end
                 from base join pg_type on oid = type order by depth desc limit 1)
              from pg_attribute join pg_type t on t.oid = atttypid left join pg_type b on b.oid = t.typbasetype
             where attrelid = ?::regclass and attnum > 0 and not attisdropped order by attnum""";

    private static final int MONEY_DIGITS = 19;

    /**
     * A table's kind, other unique indexes, locks, triggers and rules, including those of its partitions. A trigger
     * that is enabled for replicas is intended to fire. An ordinary trigger interferes, unless the session can turn it
     * off.
     */
    private static final String TABLE = """
            with parts (oid) as (select to_regclass(?)::oid union select relid from pg_partition_tree(to_regclass(?))),
            indexes as (select * from pg_index where indrelid = any (array(table parts))),
            triggers (name, wished) as (
                select coalesce('constraint ' || conname, 'trigger ' || tgname), tgenabled <> 'O'
                  from pg_trigger left join pg_constraint c on c.oid = tgconstraint
                 where tgenabled <> 'D' and coalesce(contype not in ('p', 'u', 'x'), true) and tgrelid = any (array(table parts))
                 union
                select 'rule ' || rulename, ev_enabled <> 'O' from pg_rewrite where ev_class = to_regclass(?) and ev_enabled <> 'D')
            select relkind = 'p', (select count(*) from indexes where (indisunique or indisexclusion) and not indisprimary),
                   (select count(*) from parts) + (select count(*) from indexes), exists (select from triggers where wished),
                   array(select name from triggers where not wished and current_setting('session_replication_role') <> 'replica' order by name)
              from pg_class where oid = to_regclass(?)""";

    public Optional<TargetTable> describe(Connection connection, TableName table) throws SQLException {
        String name = dialect.quote(table);
        Sql.RowReader<TargetTable> reader = row -> new TargetTable(
                name,
                row.getBoolean(1) ? "" : "only ",
                Sql.query(connection, COLUMNS, this::column, name),
                1 + row.getInt(2),
                List.of((String[]) row.getArray(5).getArray()),
                row.getBoolean(4),
                row.getInt(3));
        return Sql.query(connection, TABLE, reader, name, name, name, name).stream()
                .findFirst();
    }

    private TargetColumn column(ResultSet row) throws SQLException {
        String type = row.getString(2);
        return new TargetColumn(
                row.getString(1),
                type.equals("money")
                        ? new ColumnType(ValueKind.DECIMAL, MONEY_DIGITS, moneyScale, "money")
                        : TypeModifiers.typeOf(
                                KINDS.getOrDefault(type, ValueKind.OTHER), row.getInt(3), row.getString(4)),
                row.getBoolean(5),
                row.getBoolean(6),
                row.getBoolean(7),
                false,
                "",
                row.getString(8));
    }
}
