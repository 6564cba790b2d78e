package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.support.catalog.Fingerprints;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads columns and their types from the system catalog. */
final class ColumnReader {
    /** Follows a domain down to its base type. */
    static final String BASE_TYPE = """
            lateral (with recursive chain (oid, modifier, depth) as (
                         select atttypid, atttypmod, 0
                          union all
                         select typbasetype, typtypmod, depth + 1
                           from chain join pg_type t on t.oid = chain.oid and typtype = 'd')
                     select oid as base, modifier, format_type(oid, modifier) as type_name
                       from chain order by depth desc limit 1) base_type""";

    private static final String COLUMNS =
            """
            select attrelid, attnum, attname, atttypid, atttypmod, base, modifier, type_name, attnotnull, attgenerated,
                   expression_key, case when attgenerated <> '' and expression_key <> all (?::text[]) and {free} then pg_get_expr(adbin, adrelid) end as expression,
                   a.xmin::text::bigint as version, atthasmissing, d.oid as default_oid
              from pg_attribute a left join pg_attrdef d on adrelid = attrelid and adnum = attnum, {baseType},
                   lateral (select d.oid || '-' || sum(o.xmin::text::bigint) from pg_attribute o
                             where o.attrelid = a.attrelid and a.attgenerated <> '') k (expression_key)
             where attrelid = any (?::oid[]) and attnum > 0 and not attisdropped
             order by attrelid, attnum""".replace("{baseType}", BASE_TYPE).replace("{free}", Locks.isFree("attrelid"));

    /** The labels of each type that is an enum or an array of an enum, looking through domains. */
    private static final String LABELS = """
            with recursive chain (root, oid, arrays) as (
                select distinct atttypid, atttypid, 0 from pg_attribute where attrelid = any (?::oid[]) and atttypid >= 16384
                union
                select root, part, arrays + step from chain join pg_type t using (oid),
                    lateral (values (typbasetype, 0), (typelem, 1)) p (part, step)
                where part <> 0)
            select root, arrays = 1, enumlabel, e.oid || quote_literal(enumlabel) || e.xmin, age(e.xmin) >= 0, e.xmin::text::bigint
            from chain join pg_enum e on enumtypid = chain.oid where arrays <= 1 order by root, e.oid""";

    /**
     * For each type, what is nested in it at any depth: a digest of the enum labels and composite fields, the number of
     * fields including dropped ones, and the built-in types whose text alone is not enough.
     */
    private static final String INSIDES = """
            with recursive inside (root, oid) as (
                select distinct atttypid, atttypid from pg_attribute where attrelid = any (?::oid[]) and attnum > 0
                union
                select root, part from inside join pg_type t using (oid),
                  lateral (select typbasetype union all select typelem
                           union all select atttypid from pg_attribute where attrelid = typrelid and attnum > 0
                           union all select rngsubtype from pg_range where t.oid in (rngtypid, rngmultitypid)) p (part)
                 where part <> 0)
            select root, concat_ws('#', digest, fields), builtin
              from (select root, sum(relnatts) filter (where t.oid >= 16384) as fields,
                           array_agg(typname::text) filter (where t.oid < 16384 and typname ~ '^(reg|(money|oid|aclitem)$)') as builtin
                      from inside join pg_type t using (oid) left join pg_class c on c.oid = typrelid group by root) parts
              left join (select root, encode(sha256(convert_to(string_agg(fact, ',' order by fact collate "C"), 'UTF8')), 'base64') as digest
                           from inside join pg_type t using (oid),
                             lateral (select e.oid || quote_literal(enumlabel) || e.xmin from pg_enum e where enumtypid = t.oid
                                      union all
                                      select t.oid || ':' || attnum from pg_attribute where attrelid = typrelid and attnum > 0 and not attisdropped) f (fact)
                          where t.oid >= 16384 group by root) digests using (root)""";

    /**
     * The sort order of generated columns that are not sent, and of their inputs. Text extracted from a value of
     * another type, such as JSON, uses the database's default collation.
     */
    private static final String ORDERINGS =
            """
            select attrelid || '/' || attnum, coalesce((select rules from {collations} c where c.oid = collating), ''),
                   array(select enumlabel::text from pg_enum where enumtypid = base order by enumsortorder)
                            from pg_attribute a, {baseType}, lateral (select case when attgenerated <> '' then 100 when attcollation <> 0 then attcollation
                       when (select typcategory from pg_type where oid = base) in ('U', 'A', 'C') then 100 end) k (collating)
             where attrelid = any (?::oid[]) and attnum > 0 and not attisdropped
               and exists (select from pg_attribute g join pg_attrdef on adrelid = g.attrelid and adnum = g.attnum
                            where g.attrelid = a.attrelid and g.attgenerated <> '' and (g.attgenerated <> 's' or not ?)
                              and (adnum = a.attnum or strpos(adbin::text, ':varattno ' || a.attnum || ' ') > 0))""".replace("{baseType}", BASE_TYPE).replace("{collations}", Fingerprints.POSTGRES_COLLATIONS);

    /** What is nested in a type; see {@link #INSIDES}. */
    private record Inside(String digest, Set<String> builtIn) {}

    /** The columns by table oid, and by type oid the nested built-in types and the enum labels. */
    record Columns(Map<Long, List<Attribute>> byTable, Map<Long, Set<String>> builtIns, Map<Long, EnumLabels> enums) {}

    private final Database database;

    ColumnReader(Database database) {
        this.database = database;
    }

    Columns read(String oidArray, boolean sendsGenerated, PrintedExpressions expressions) {
        Map<Long, Inside> insides = toMap(database.query(
                INSIDES,
                row -> Map.entry(row.getLong(1), new Inside(row.getString(2), Set.copyOf(texts(row, 3)))),
                oidArray));
        Map<String, Column.Ordering> orderings = toMap(database.query(
                ORDERINGS,
                row -> Map.entry(row.getString(1), new Column.Ordering(row.getString(2), texts(row, 3))),
                oidArray,
                sendsGenerated));
        Map<String, Declaration> declarations = new DeclarationReader(database).read(oidArray);
        Map<Long, List<Attribute>> byTable = database
                .query(
                        COLUMNS,
                        row -> Map.entry(
                                row.getLong("attrelid"),
                                attribute(row, insides, orderings, declarations, sendsGenerated, expressions)),
                        expressions.known(),
                        oidArray)
                .stream()
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
        return new Columns(
                byTable,
                insides.entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, type -> type.getValue().builtIn())),
                enums(oidArray));
    }

    private Map<Long, EnumLabels> enums(String oidArray) {
        Map<Long, EnumLabels> enums = new HashMap<>();
        database.query(
                LABELS,
                row -> {
                    boolean inArray = row.getBoolean(2);
                    enums.computeIfAbsent(row.getLong(1), type -> new EnumLabels(inArray, new LinkedHashMap<>()))
                            .labels()
                            .put(
                                    row.getString(3),
                                    new EnumLabels.Label(
                                            row.getString(4),
                                            row.getBoolean(5)
                                                    ? OptionalInt.of((int) row.getLong(6))
                                                    : OptionalInt.empty()));
                    return true;
                },
                oidArray);
        return enums;
    }

    /** Looks up a type that the stream names. A type that has since been dropped is carried as text. */
    ColumnType type(long oid, int modifier) {
        return database.queryOne(
                "select * from (select ?::oid as atttypid, ?::int as atttypmod) a, " + BASE_TYPE,
                this::type,
                oid,
                modifier);
    }

    private Attribute attribute(
            ResultSet row,
            Map<Long, Inside> insides,
            Map<String, Column.Ordering> orderings,
            Map<String, Declaration> declarations,
            boolean sendsGenerated,
            PrintedExpressions expressions)
            throws SQLException {
        String key = row.getString("expression_key");
        String expression =
                key == null ? null : expressions.text(key, row.getLong("default_oid"), row.getString("expression"));
        boolean sent = expression == null
                || (sendsGenerated && row.getString("attgenerated").equals("s"));
        String column = row.getLong("attrelid") + "/" + row.getInt("attnum");
        return new Attribute(
                row.getInt("attnum"),
                row.getString("attname"),
                row.getLong("atttypid"),
                row.getInt("atttypmod"),
                type(row),
                requireNonNull(insides.get(row.getLong("atttypid"))).digest(),
                !row.getBoolean("attnotnull"),
                expression,
                sent,
                orderings.getOrDefault(column, Column.Ordering.NONE),
                declarations.getOrDefault(column, DeclarationReader.PLAIN),
                row.getLong("version"),
                row.getBoolean("atthasmissing"),
                row.getLong("default_oid"));
    }

    private ColumnType type(ResultSet row) throws SQLException {
        return Money.typeOf(row.getLong("base"), database.moneyDigits())
                .orElse(PgTypes.of(row.getLong("base"), row.getInt("modifier"), row.getString("type_name")));
    }

    private static List<String> texts(ResultSet row, int column) throws SQLException {
        return row.getArray(column) == null
                ? List.of()
                : List.of((String[]) row.getArray(column).getArray());
    }

    private static <K, V> Map<K, V> toMap(List<Map.Entry<K, V>> entries) {
        return entries.stream().collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
