package io.wakeline.cdc.postgres;

import io.wakeline.cdc.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads tables from the system catalog. It avoids the functions that lock a table, so that a long {@code ALTER TABLE}
 * does not hold up capture. Call it inside one snapshot.
 */
final class CatalogReader {
    private static final String CANDIDATES = """
            select c.oid, n.nspname, c.relname
              from pg_class c join pg_namespace n on n.oid = c.relnamespace
             where c.relkind in ('r', 'p') and c.relpersistence = 'p' and not c.relispartition and c.oid >= 16384
               and n.nspname <> 'information_schema' and not starts_with(n.nspname, 'pg_')
               and not starts_with(c.relname, 'wakeline_')""";

    /** The index that identifies old rows. A deferrable key cannot. */
    private static final String IDENTITY = """
            array(select unnest(i.indkey[0:i.indnkeyatts - 1]) from pg_index i
                   where i.indrelid = c.oid and i.indimmediate and i.indisvalid
                     and case c.relreplident when 'd' then i.indisprimary when 'i' then i.indisreplident end
                   order by 1)::int[]""";

    private static final String TABLES = """
            select c.oid, n.nspname, c.relname, c.relkind = 'p' as partitioned, c.relfilenode, c.relnatts,
                   c.relreplident = 'f' as whole, {identity} as identity,
                   array(select unnest(k.indkey[0:k.indnkeyatts - 1]))::int[] as key, not k.indimmediate as deferrable,
                   (select oid from pg_constraint where conrelid = c.oid and contype = 'p') as key_oid,
                   case when p.puballtables or r.oid is not null or {bySchema} is not null
                        then concat_ws('/', p.xmin, r.oid, {bySchema}) else '' end as membership,
                   r.oid is not null as listed, {filtered} as filtered, quote_ident(current_user) as role,
                   has_schema_privilege(n.oid, 'usage') as uses, has_table_privilege(c.oid, 'select') as selects,
                   pg_has_role(c.relowner, 'usage') as owns, row_security_active(c.oid) as secured
              from pg_class c join pg_namespace n on n.oid = c.relnamespace
              left join pg_index k on k.indrelid = c.oid and k.indisprimary and k.indisvalid
              left join pg_publication p on p.pubname = ?
              left join pg_publication_rel r on r.prpubid = p.oid and r.prrelid = c.oid
             where c.oid = any (?::oid[])""".replace("{identity}", IDENTITY);

    /** Attaching updates the catalog row of every column, so a row that is as old as the table shows it never was. */
    private static final String PARTITIONS = """
            with recursive tree (root, oid, attached) as (
                select inhparent, inhrelid, xmin::text from pg_inherits where inhparent = any (?::oid[])
                 union all
                select root, inhrelid, i.xmin::text from tree join pg_inherits i on inhparent = tree.oid)
            select root, c.oid, n.nspname, c.relname, c.relkind <> 'p' as leaf, attached || '/' || c.relfilenode as token,
                   c.relkind <> 'f' and c.relpersistence = 'p' as logged, c.relreplident = 'f' as whole,
                   array(select attname::text from pg_attribute where attrelid = c.oid and attnum = any ({identity})) as identity,
                   c.relfilenode in (0, c.oid) and exists (
                       select from pg_attribute a join pg_attribute s on s.attrelid = a.attrelid and s.attnum = -1
                        where a.attrelid = c.oid and a.attnum > 0 and a.xmin = s.xmin and a.cmin = s.cmin) as born_empty
              from tree join pg_class c on c.oid = tree.oid and c.relispartition join pg_namespace n on n.oid = c.relnamespace
             order by c.oid""".replace("{identity}", IDENTITY);

    private static final String BACKFILLS = """
            select attrelid, attname, array_to_string(attmissingval, '')
              from pg_attribute where attrelid = any (?::oid[]) and atthasmissing and not attisdropped""";

    private record PartitionRow(long root, String token, CatalogTable.Partition partition) {}

    private record Backfill(long table, String column, String text) {}

    private final Database database;
    private final String publication;
    private final boolean sendsGenerated;
    private final Map<String, String> expressions;

    CatalogReader(Database database, String publication, boolean sendsGenerated, Map<String, String> expressions) {
        this.expressions = expressions;
        this.database = database;
        this.publication = publication;
        this.sendsGenerated = sendsGenerated;
    }

    /** Permanent tables and partition roots; never partitions, unlogged tables, the system's or Wakeline's own. */
    Map<TableName, CatalogTable> read(Predicate<TableName> wanted) {
        List<Long> oids = database.query(CANDIDATES, row -> Map.entry(row.getLong(1), nameOf(row))).stream()
                .filter(candidate -> wanted.test(candidate.getValue()))
                .map(Map.Entry::getKey)
                .toList();
        String array = oidArray(oids.stream());
        Map<Long, List<Attribute>> columns = new ColumnReader(database).read(array, sendsGenerated, expressions);
        Map<Long, List<PartitionRow>> partitions = database.query(PARTITIONS, CatalogReader::partition, array).stream()
                .collect(Collectors.groupingBy(PartitionRow::root));
        String storage = oidArray(Stream.concat(
                oids.stream(),
                partitions.values().stream()
                        .flatMap(List::stream)
                        .map(row -> row.partition().oid())));
        Map<Long, Map<String, String>> backfills = database
                .query(BACKFILLS, row -> new Backfill(row.getLong(1), row.getString(2), row.getString(3)), storage)
                .stream()
                .collect(Collectors.groupingBy(Backfill::table, Collectors.toMap(Backfill::column, Backfill::text)));
        Map<TableName, CatalogTable> tables = new TreeMap<>();
        database.query(
                        tablesQuery(),
                        row -> table(
                                row,
                                columns.getOrDefault(row.getLong("oid"), List.of()),
                                partitions.getOrDefault(row.getLong("oid"), List.of()),
                                backfills),
                        publication,
                        array)
                .forEach(table -> tables.put(table.shape().name(), table));
        return tables;
    }

    static String oidArray(Stream<Long> oids) {
        return oids.map(String::valueOf).collect(Collectors.joining(",", "{", "}"));
    }

    /** Publications of a schema, row filters and column lists came with version 15. */
    private String tablesQuery() {
        boolean modern = database.version() >= 15;
        return TABLES.replace(
                        "{bySchema}",
                        modern
                                ? "(select s.oid from pg_publication_namespace s where s.pnpubid = p.oid and s.pnnspid = n.oid)"
                                : "null")
                .replace("{filtered}", modern ? "r.prqual is not null or r.prattrs is not null" : "false");
    }

    private static CatalogTable table(
            ResultSet row,
            List<Attribute> columns,
            List<PartitionRow> partitions,
            Map<Long, Map<String, String>> backfills)
            throws SQLException {
        TableShape shape = new TableShape(
                row.getLong("oid"),
                nameOf(row),
                row.getBoolean("partitioned"),
                row.getString("membership"),
                row.getLong("relfilenode"),
                row.getInt("relnatts"),
                columns,
                List.of((Integer[]) row.getArray("key").getArray()),
                row.getLong("key_oid"),
                row.getBoolean("deferrable"),
                row.getBoolean("whole"),
                List.of((Integer[]) row.getArray("identity").getArray()),
                partitions.stream()
                        .collect(Collectors.toMap(each -> each.partition().oid(), PartitionRow::token)));
        List<CatalogTable.Partition> details =
                partitions.stream().map(PartitionRow::partition).toList();
        List<Map<String, String>> perLeaf = (shape.partitioned()
                        ? details.stream().filter(CatalogTable.Partition::leaf).map(CatalogTable.Partition::oid)
                        : Stream.of(shape.oid()))
                .map(oid -> backfills.getOrDefault(oid, Map.of()))
                .toList();
        Map<Integer, Optional<String>> agreed = new HashMap<>();
        for (Attribute column : columns) {
            List<Optional<String>> values = perLeaf.stream()
                    .map(leaf -> Optional.ofNullable(leaf.get(column.name())))
                    .distinct()
                    .toList();
            if (values.stream().anyMatch(Optional::isPresent)) {
                agreed.put(column.number(), values.size() == 1 ? values.get(0) : Optional.empty());
            }
        }
        CatalogTable.Access access = new CatalogTable.Access(
                row.getString("role"),
                row.getBoolean("uses"),
                row.getBoolean("selects"),
                row.getBoolean("owns"),
                row.getBoolean("secured"),
                row.getBoolean("listed"),
                row.getBoolean("filtered"));
        return new CatalogTable(shape, access, details, agreed);
    }

    private static PartitionRow partition(ResultSet row) throws SQLException {
        return new PartitionRow(
                row.getLong("root"),
                row.getString("token"),
                new CatalogTable.Partition(
                        row.getLong("oid"),
                        nameOf(row),
                        row.getBoolean("leaf"),
                        row.getBoolean("logged"),
                        row.getBoolean("whole"),
                        List.of((String[]) row.getArray("identity").getArray()),
                        row.getBoolean("born_empty")));
    }

    private static TableName nameOf(ResultSet row) throws SQLException {
        return new TableName(row.getString("nspname"), row.getString("relname"));
    }
}
