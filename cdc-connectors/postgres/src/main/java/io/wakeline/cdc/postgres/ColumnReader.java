package io.wakeline.cdc.postgres;

import io.wakeline.cdc.ColumnType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Reads columns and their types from the system catalog. */
final class ColumnReader {
    /** Follows a domain down to its base type. */
    private static final String BASE_TYPE = """
            lateral (with recursive chain (oid, modifier, depth) as (
                         select atttypid, atttypmod, 0
                          union all
                         select typbasetype, typtypmod, depth + 1
                           from chain join pg_type t on t.oid = chain.oid and typtype = 'd')
                     select oid as base, modifier, format_type(oid, modifier) as type_name
                       from chain order by depth desc limit 1) base_type""";

    private static final String COLUMNS = """
            select attrelid, attnum, attname, atttypid, atttypmod, base, modifier, type_name, attnotnull, attgenerated,
                   expression_key, case when attgenerated <> '' and expression_key <> all (?::text[]) then pg_get_expr(adbin, adrelid) end as expression,
                   a.xmin::text::bigint as version, atthasmissing, d.oid as default_oid
              from pg_attribute a left join pg_attrdef d on adrelid = attrelid and adnum = attnum, {baseType},
                   lateral (select d.oid || '-' || sum(o.xmin::text::bigint) from pg_attribute o
                             where o.attrelid = a.attrelid and a.attgenerated <> '') k (expression_key)
             where attrelid = any (?::oid[]) and attnum > 0 and not attisdropped
             order by attrelid, attnum""".replace("{baseType}", BASE_TYPE);

    /** For each type of a user's, the enum labels and composite fields anywhere inside it. */
    private static final String DIGESTS = """
            with recursive inside (root, oid) as (
                select distinct atttypid, atttypid from pg_attribute where attrelid = any (?::oid[]) and atttypid >= 16384
                 union
                select root, part from inside join pg_type t using (oid),
                       lateral (select typbasetype union all select typelem
                                 union all select atttypid from pg_attribute where attrelid = typrelid and attnum > 0
                                 union all select rngsubtype from pg_range where t.oid in (rngtypid, rngmultitypid)) p (part)
                 where part >= 16384)
            select root, encode(sha256(convert_to(string_agg(fact, ',' order by fact collate "C"), 'UTF8')), 'base64')
              from inside join pg_type t using (oid),
                   lateral (select e.oid || quote_literal(enumlabel) || e.xmin from pg_enum e where enumtypid = t.oid
                             union all
                            select t.oid || ':' || attnum from pg_attribute
                             where attrelid = typrelid and attnum > 0 and not attisdropped) f (fact)
             group by root""";

    private final Database database;

    ColumnReader(Database database) {
        this.database = database;
    }

    /** Printing an expression locks its table, so each is printed once and kept, until one of the table's columns changes. */
    Map<Long, List<Attribute>> read(String oidArray, boolean sendsGenerated, Map<String, String> expressions) {
        Map<Long, String> digests =
                database.query(DIGESTS, row -> Map.entry(row.getLong(1), row.getString(2)), oidArray).stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
        return database
                .query(
                        COLUMNS,
                        row -> Map.entry(row.getLong("attrelid"), attribute(row, digests, sendsGenerated, expressions)),
                        "{" + String.join(",", expressions.keySet()) + "}",
                        oidArray)
                .stream()
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
    }

    /** A type that the stream names. One that has been dropped since travels as text. */
    ColumnType type(long oid, int modifier) {
        return database.queryOne(
                "select * from (select ?::oid as atttypid, ?::int as atttypmod) a, " + BASE_TYPE,
                ColumnReader::type,
                oid,
                modifier);
    }

    private static Attribute attribute(
            ResultSet row, Map<Long, String> digests, boolean sendsGenerated, Map<String, String> expressions)
            throws SQLException {
        String printed = row.getString("expression");
        String expression =
                expressions.computeIfAbsent(Objects.toString(row.getString("expression_key"), ""), key -> printed);
        boolean sent = expression == null
                || (sendsGenerated && row.getString("attgenerated").equals("s"));
        return new Attribute(
                row.getInt("attnum"),
                row.getString("attname"),
                row.getLong("atttypid"),
                row.getInt("atttypmod"),
                type(row),
                digests.getOrDefault(row.getLong("atttypid"), ""),
                !row.getBoolean("attnotnull"),
                expression,
                sent,
                row.getLong("version"),
                row.getBoolean("atthasmissing"),
                row.getLong("default_oid"));
    }

    private static ColumnType type(ResultSet row) throws SQLException {
        return PgTypes.of(row.getLong("base"), row.getInt("modifier"), row.getString("type_name"));
    }
}
