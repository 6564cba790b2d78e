package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads tables from the system catalog. It avoids the functions that lock a table, so that a long {@code ALTER TABLE}
 * does not block capture. Call it inside one snapshot.
 */
final class CatalogReader {
    /**
     * pg_partman's templates and pg_repack's work tables count as extension tables, although those extensions don't
     * list them as members.
     */
    private static final String CANDIDATES = """
            select c.oid, n.nspname, c.relname,
                   c.oid in (select objid from pg_depend where classid = 'pg_class'::regclass and deptype = 'e')
                     or n.nspname = 'repack' and exists (select from pg_extension where extname = 'pg_repack')
                     or starts_with(c.relname, 'template_') and n.oid in (select extnamespace from pg_extension where extname = 'pg_partman')
                     as of_extension
              from pg_class c join pg_namespace n on n.oid = c.relnamespace
             where c.relkind in ('r', 'p') and c.relpersistence = 'p' and not c.relispartition and c.oid >= 16384
               and n.nspname <> 'information_schema' and not starts_with(n.nspname, 'pg_')
               and not starts_with(c.relname, 'wakeline_')""";

    /** The columns of the replica identity index. A deferrable key cannot be one. */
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
                   case when {excepted} then ''
                        when p.puballtables or r.oid is not null or {bySchema} is not null then concat_ws('/', p.xmin, r.oid, {bySchema})
                        else coalesce('inserts/' || e.oid, '') end as membership,
                   coalesce(r.oid, e.oid) is not null as listed, {excepted} as excepted, {filtered} as filtered, quote_ident(current_user) as role,
                   (select quote_ident(rolname) from pg_roles where oid = c.relowner and not rolsuper) as owner,

                   has_schema_privilege(n.oid, 'usage') as uses, has_table_privilege(c.oid, 'select') as selects,
                   pg_has_role(c.relowner, 'usage') as owns, row_security_active(c.oid) as secured,
                (select pg_snapshot_xmin(pg_current_snapshot())::text::bigint) as horizon
              from pg_class c join pg_namespace n on n.oid = c.relnamespace
              left join pg_index k on k.indrelid = c.oid and k.indisprimary and k.indisvalid
              left join pg_publication p on p.pubname = ?
              left join pg_publication_rel r on r.prpubid = p.oid and r.prrelid = c.oid
              left join pg_publication_rel e on e.prrelid = c.oid
               and e.prpubid = (select oid from pg_publication where pubname = p.pubname || '_inserts' and pubname ~ '^wakeline_')
             where c.oid = any (?::oid[])""".replace("{identity}", IDENTITY);

    /** The parent's single partition column. No row if values of that column can be equal but differ in their text. */
    private static final String PARTITION_KEY = """
            select attname from pg_partitioned_table p
                join pg_attribute on attrelid = partrelid and attnum = partattrs[0]
                join pg_opclass o on o.oid = partclass[0] join pg_type t on t.oid = atttypid
                left join pg_collation k on k.oid = partcollation[0]
            where partrelid = parent and partnatts = 1 and opcdefault and coalesce(collisdeterministic, true)
                and (typtype = 'e' or opcname ~ '^(int[248]|numeric|bool|uuid|date|time|timestamp|timestamptz|text)_ops$')""";

    /**
     * Attaching a partition updates the catalog row of every column. So a row as old as the table proves that the table
     * was created as a partition.
     */
    private static final String PARTITIONS = """
            with recursive tree (root, oid, parent, depth, attached) as (
                select inhparent, inhrelid, inhparent, 1, xmin::text from pg_inherits where inhparent = any (?::oid[])
                 union all
                select root, inhrelid, inhparent, depth + 1, i.xmin::text from tree join pg_inherits i on inhparent = tree.oid)
            select root, parent, pg_get_expr(c.relpartbound, 0) as definition, ({key}) as key_column,
                c.oid, n.nspname, c.relname, c.relkind <> 'p' as leaf, attached || '/' || c.relfilenode as token,
                   c.relkind <> 'f' and c.relpersistence = 'p' as logged, c.relreplident = 'f' as whole,
                   array(select attname::text from pg_attribute where attrelid = c.oid and attnum = any ({identity})) as identity,
                   c.relfilenode in (0, c.oid) and exists (
                       select from pg_attribute a join pg_attribute s on s.attrelid = a.attrelid and s.attnum = -1
                        where a.attrelid = c.oid and a.attnum > 0 and a.xmin = s.xmin and a.cmin = s.cmin) as born_empty
              from tree join pg_class c on c.oid = tree.oid and c.relispartition join pg_namespace n on n.oid = c.relnamespace
             order by depth, c.oid""".replace("{identity}", IDENTITY).replace("{key}", PARTITION_KEY);

    private static final String BACKFILLS = """
            select attrelid, attname, array_to_string(attmissingval, '')
              from pg_attribute where attrelid = any (?::oid[]) and atthasmissing and not attisdropped""";

    private static final String HEIRS = """
            select inhparent, n.nspname, c.relname
              from pg_inherits join pg_class c on c.oid = inhrelid join pg_namespace n on n.oid = c.relnamespace
             where inhparent = any (?::oid[]) and not c.relispartition and c.relpersistence <> 't' order by 2, 3""";

    /** For each table, the narrowest unique index that the server would take as its replica identity. */
    private static final String FIT_INDEXES = """
            select distinct on (indrelid) indrelid, quote_ident(relname), columns
              from pg_index i join pg_class c on c.oid = indexrelid,
                   lateral (select string_agg(quote_ident(attname), ', ' order by place), count(*) filter (where attnotnull and attgenerated = '')
                              from unnest(indkey[0:indnkeyatts - 1]) with ordinality k (number, place)
                              join pg_attribute on attrelid = indrelid and attnum = number) a (columns, fit)
             where indrelid = any (?::oid[]) and indisunique and indimmediate and indisvalid and indpred is null and fit = indnkeyatts
             order by indrelid, indisprimary desc, indnkeyatts, relname""";

    private record Candidate(long oid, TableName name, boolean ofExtension) {}

    /** The catalog's details for all tables, keyed by the oid of a table or partition. */
    private record Details(
            ColumnReader.Columns columns,
            Map<Long, List<PartitionRow>> partitions,
            Map<Long, Map<String, String>> backfills,
            Map<Long, List<TableName>> heirs,
            Map<Long, List<CatalogTable.Index>> indexes) {}

    private record PartitionRow(
            long root,
            long parent,
            String token,
            String definition,
            @Nullable String keyColumn,
            CatalogTable.Partition partition) {}

    private record Backfill(long table, String column, String text) {}

    private final Database database;
    private final String publication;
    private final boolean sendsGenerated;
    private final PrintedExpressions expressions;
    private final Predicate<TableName> insisted;

    /** An extension's table is read only if {@code insisted} accepts it. */
    CatalogReader(
            Database database,
            String publication,
            boolean sendsGenerated,
            PrintedExpressions expressions,
            Predicate<TableName> insisted) {
        this.insisted = insisted;
        this.expressions = expressions;
        this.database = database;
        this.publication = publication;
        this.sendsGenerated = sendsGenerated;
    }

    /**
     * Reads permanent tables and partition roots. Omits partitions, unlogged tables, system tables and Wakeline's own.
     */
    Map<TableName, CatalogTable> read(Predicate<TableName> wanted) {
        return read(database.query(CANDIDATES, CatalogReader::candidate).stream()
                .filter(candidate -> wanted.test(candidate.name())));
    }

    Optional<CatalogTable> read(TableName table) {
        return Optional.ofNullable(read(database
                        .query(
                                CANDIDATES + " and n.nspname = ? and c.relname = ?",
                                CatalogReader::candidate,
                                table.schema(),
                                table.name())
                        .stream())
                .get(table));
    }

    private Map<TableName, CatalogTable> read(Stream<Candidate> candidates) {
        return readOids(candidates
                .filter(candidate -> !candidate.ofExtension() || insisted.test(candidate.name()))
                .map(Candidate::oid)
                .toList());
    }

    /** Reads the tables with these oids, omitting any that no longer exist. */
    Map<TableName, CatalogTable> readOids(List<Long> oids) {
        String array = oidArray(oids.stream());
        ColumnReader.Columns columns = new ColumnReader(database).read(array, sendsGenerated, expressions);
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
        Details details = new Details(
                columns,
                partitions,
                backfills,
                byTable(HEIRS, CatalogReader::nameOf, array),
                byTable(FIT_INDEXES, row -> new CatalogTable.Index(row.getString(2), row.getString(3)), array));
        Map<TableName, CatalogTable> tables = new TreeMap<>();
        database.query(tablesQuery(), row -> table(row, details), publication, array)
                .forEach(table -> tables.put(table.shape().name(), table));
        return tables;
    }

    private static Candidate candidate(ResultSet row) throws SQLException {
        return new Candidate(row.getLong(1), nameOf(row), row.getBoolean("of_extension"));
    }

    static String oidArray(Stream<Long> oids) {
        return oids.map(String::valueOf).collect(Collectors.joining(",", "{", "}"));
    }

    private <T> Map<Long, List<T>> byTable(String query, Sql.RowReader<T> reader, String oids) {
        return database.query(query, row -> Map.entry(row.getLong(1), reader.read(row)), oids).stream()
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
    }

    /** Schema publications, row filters and column lists need version 15, and EXCEPT lists need version 19. */
    private String tablesQuery() {
        boolean modern = database.version() >= 15;
        return TABLES.replace(
                        "{bySchema}",
                        modern
                                ? "(select s.oid from pg_publication_namespace s where s.pnpubid = p.oid and s.pnnspid = n.oid)"
                                : "null")
                .replace("{excepted}", database.version() >= 19 ? "coalesce(r.prexcept, false)" : "false")
                .replace("{filtered}", modern ? "r.prqual is not null or r.prattrs is not null" : "false");
    }

    private static CatalogTable table(ResultSet row, Details all) throws SQLException {
        long oid = row.getLong("oid");
        List<Attribute> columns = all.columns().byTable().getOrDefault(oid, List.of());
        List<PartitionRow> partitions = all.partitions().getOrDefault(oid, List.of());
        List<CatalogTable.Partition> details =
                partitions.stream().map(PartitionRow::partition).toList();
        List<Integer> key = List.of((Integer[]) row.getArray("key").getArray());
        List<Integer> identity = List.of((Integer[]) row.getArray("identity").getArray());
        List<Integer> ofPartitions = key.isEmpty() && identity.isEmpty() && !row.getBoolean("whole")
                ? sharedIdentity(details, columns)
                : List.of();
        TableShape shape = new TableShape(
                oid,
                nameOf(row),
                row.getBoolean("partitioned"),
                row.getString("membership"),
                row.getLong("relfilenode"),
                row.getInt("relnatts"),
                columns,
                key,
                row.getLong("key_oid"),
                row.getBoolean("deferrable") || !ofPartitions.isEmpty(),
                row.getBoolean("whole"),
                ofPartitions.isEmpty() ? identity : ofPartitions,
                bounded(partitions, columns));
        CatalogTable.Access access = new CatalogTable.Access(
                row.getString("role"),
                Objects.toString(row.getString("owner"), ""),
                row.getBoolean("uses"),
                row.getBoolean("selects"),
                row.getBoolean("owns"),
                row.getBoolean("secured"),
                row.getBoolean("listed"),
                row.getBoolean("excepted"),
                row.getBoolean("filtered"));
        return new CatalogTable(
                shape,
                access,
                details,
                agreedBackfills(shape, details, all.backfills()),
                columns.stream()
                        .collect(Collectors.toMap(
                                Attribute::number,
                                column -> all.columns().builtIns().getOrDefault(column.typeOid(), Set.of()))),
                columns.stream()
                        .filter(column -> all.columns().enums().containsKey(column.typeOid()))
                        .collect(Collectors.toMap(
                                Attribute::number,
                                column -> requireNonNull(all.columns().enums().get(column.typeOid())))),
                all.heirs().getOrDefault(oid, List.of()),
                all.indexes().getOrDefault(oid, List.of()).stream().findFirst(),
                row.getLong("horizon"));
    }
    /** Computes each partition's bounds. {@code rows} must list parents before their children. */
    private static Map<Long, TableShape.Partition> bounded(List<PartitionRow> rows, List<Attribute> columns) {
        Map<Long, TableShape.Partition> partitions = new HashMap<>();
        for (PartitionRow row : rows) {
            Bounds parent = Optional.ofNullable(partitions.get(row.parent()))
                    .map(TableShape.Partition::bounds)
                    .orElse(Bounds.ALL);
            Bounds bounds = columns.stream()
                    .filter(column -> column.name().equals(row.keyColumn()))
                    .findFirst()
                    .map(key -> PartitionBounds.within(parent, key, row.definition()))
                    .orElse(parent);
            partitions.put(row.partition().oid(), new TableShape.Partition(row.token(), bounds));
        }
        return partitions;
    }

    /** The replica identity columns, if all partitions that have an identity agree on them. Otherwise empty. */
    private static List<Integer> sharedIdentity(List<CatalogTable.Partition> partitions, List<Attribute> columns) {
        Set<Set<String>> identities = partitions.stream()
                .filter(partition -> partition.leaf() && !partition.identity().isEmpty())
                .map(partition -> Set.copyOf(partition.identity()))
                .collect(Collectors.toSet());
        return columns.stream()
                .filter(column ->
                        identities.size() == 1 && identities.iterator().next().contains(column.name()))
                .map(Attribute::number)
                .toList();
    }

    private static Map<Integer, Optional<String>> agreedBackfills(
            TableShape shape, List<CatalogTable.Partition> partitions, Map<Long, Map<String, String>> backfills) {
        List<Map<String, String>> perLeaf = (shape.partitioned()
                        ? partitions.stream()
                                .filter(CatalogTable.Partition::leaf)
                                .map(CatalogTable.Partition::oid)
                        : Stream.of(shape.oid()))
                .map(oid -> backfills.getOrDefault(oid, Map.of()))
                .toList();
        Map<Integer, Optional<String>> agreed = new HashMap<>();
        for (Attribute column : shape.columns()) {
            List<Optional<String>> values = perLeaf.stream()
                    .map(leaf -> Optional.ofNullable(leaf.get(column.name())))
                    .distinct()
                    .toList();
            if (values.stream().anyMatch(Optional::isPresent)) {
                agreed.put(column.number(), values.size() == 1 ? values.get(0) : Optional.empty());
            }
        }
        return agreed;
    }

    private static PartitionRow partition(ResultSet row) throws SQLException {
        return new PartitionRow(
                row.getLong("root"),
                row.getLong("parent"),
                row.getString("token"),
                row.getString("definition"),
                row.getString("key_column"),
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
