package io.wakeline.cdc.iceberg.testing;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.wakeline.cdc.iceberg.IcebergSink;
import io.wakeline.cdc.iceberg.internal.catalog.CatalogSettings;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.parquet.Parquet;

/** A lake as another program sees it, through Iceberg's own generic reader and writer. */
public final class TestLake implements AutoCloseable {
    private final Map<String, String> properties;
    private Catalog catalog;

    public TestLake(Map<String, String> properties) {
        this.properties = properties;
    }

    /** A JDBC catalog in SQLite, and a warehouse beside it. */
    public static TestLake in(Path folder) {
        return new TestLake(Map.of(
                "type",
                "jdbc",
                "uri",
                "jdbc:sqlite:" + folder.resolve("catalog.db"),
                "warehouse",
                folder.resolve("lake").toString()));
    }

    public Map<String, String> properties() {
        return properties;
    }

    public IcebergSink.Builder sink() {
        return IcebergSink.builder(properties);
    }

    public synchronized Catalog catalog() {
        if (catalog == null) {
            try {
                catalog = new CatalogSettings(properties, Path::toAbsolutePath).create();
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
        return catalog;
    }

    public Table table(String name) {
        return catalog().loadTable(TableIdentifier.parse(name));
    }

    public Table controlTable() {
        return catalog().loadTable(Iterables.getOnlyElement(catalog().listTables(Namespace.of("wakeline"))));
    }

    /** None if there is no such table. */
    public List<Map<String, Object>> rows(String name) {
        return catalog().tableExists(TableIdentifier.parse(name)) ? rows(IcebergGenerics.read(table(name))) : List.of();
    }

    public static List<Map<String, Object>> rows(IcebergGenerics.ScanBuilder scan) {
        return records(scan).stream()
                .map(record -> {
                    Map<String, Object> row = new LinkedHashMap<>();
                    // The generic reader leaves the row's position in each record of a file that has deletes.
                    record.struct().fields().stream()
                            .filter(field -> field.fieldId() != MetadataColumns.ROW_POSITION.fieldId())
                            .forEach(field -> row.put(field.name(), record.getField(field.name())));
                    return row;
                })
                .toList();
    }

    /** Each row with its values joined by {@code |}, sorted. */
    public List<String> lines(String name) {
        return lines(rows(name));
    }

    public static List<String> lines(List<Map<String, Object>> rows) {
        return rows.stream()
                .map(row -> row.values().stream().map(String::valueOf).collect(Collectors.joining("|")))
                .sorted()
                .toList();
    }

    public List<FileScanTask> files(String name) {
        return ImmutableList.copyOf(table(name).newScan().planFiles());
    }

    /** Writes all rows again into one file, in the opposite order, so that no position stays as it was. */
    public void compact(Table table) {
        RewriteFiles rewrite =
                table.newRewrite().validateFromSnapshot(table.currentSnapshot().snapshotId());
        for (FileScanTask task : table.newScan().planFiles()) {
            rewrite.deleteFile(task.file());
            task.deletes().forEach(rewrite::deleteFile);
        }
        rewrite.addFile(write(table, Lists.reverse(records(IcebergGenerics.read(table)))))
                .commit();
    }

    /** Compacts twice and expires all else, so that not even the parent of the current snapshot is the sink's. */
    public void compactAndExpire(Table table) {
        compact(table);
        compact(table);
        table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    }

    public void append(String name, Map<String, Object> row) {
        Table table = table(name);
        table.newAppend()
                .appendFile(write(
                        table, List.of(GenericRecord.create(table.schema()).copy(row))))
                .commit();
    }

    /** The names of the files in a local table's folder, other than its metadata JSON, that no snapshot has. */
    public Set<String> orphans(Table table) throws IOException {
        Set<String> orphans = new TreeSet<>();
        try (Stream<Path> all = Files.walk(Path.of(table.location()))) {
            all.filter(Files::isRegularFile)
                    .map(Path::toString)
                    .filter(file -> !file.endsWith(".metadata.json"))
                    .forEach(orphans::add);
        }
        for (Snapshot snapshot : table.snapshots()) {
            orphans.remove(snapshot.manifestListLocation());
            snapshot.allManifests(table.io()).forEach(manifest -> orphans.remove(manifest.path()));
            for (FileScanTask task :
                    table.newScan().useSnapshot(snapshot.snapshotId()).planFiles()) {
                orphans.remove(task.file().location());
                task.deletes().forEach(deletes -> orphans.remove(deletes.location()));
            }
        }
        return orphans;
    }

    @Override
    public void close() throws IOException {
        if (catalog instanceof Closeable connection) {
            connection.close();
        }
    }

    private static List<Record> records(IcebergGenerics.ScanBuilder scan) {
        try (CloseableIterable<Record> records = scan.build()) {
            return ImmutableList.copyOf(records);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static DataFile write(Table table, List<Record> records) {
        try {
            DataWriter<Record> writer = Parquet.writeData(table.io()
                            .newOutputFile(table.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet")))
                    .forTable(table)
                    .createWriterFunc(GenericParquetWriter::create)
                    .build();
            try (writer) {
                records.forEach(writer::write);
            }
            return writer.toDataFile();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
