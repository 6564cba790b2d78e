package io.wakeline.cdc.iceberg.internal.catalog;

import static com.google.common.util.concurrent.MoreExecutors.newDirectExecutorService;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ImmutableList;
import io.wakeline.cdc.iceberg.internal.rows.FileChanges;
import io.wakeline.cdc.iceberg.internal.rows.Storage;
import io.wakeline.cdc.iceberg.internal.rows.TableRows;
import io.wakeline.cdc.iceberg.internal.schema.Layout;
import io.wakeline.cdc.spi.FencedException;
import io.wakeline.cdc.spi.RetryableException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/** One table of the catalog, as it was when it was last loaded. A commit succeeds only if the table's snapshot is still that one. */
public final class CatalogTable implements Storage {
    /** What a new table gets, besides the user's properties. They keep the number of metadata files and manifests small. */
    private static final Map<String, String> DEFAULTS = Map.of(
            TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, "true",
            TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "10",
            TableProperties.MANIFEST_MIN_MERGE_COUNT, "8");

    private final Catalog catalog;
    private final TableIdentifier identifier;
    private final String source;
    private final Writer writer;
    private final List<String> discarded = new ArrayList<>();
    private @Nullable TableOperations operations;
    private @Nullable TableMetadata metadata;

    /** The files of the current snapshot; null until they are needed. */
    private @Nullable List<FileScanTask> files;

    /** It loads nothing yet. */
    public CatalogTable(Catalog catalog, TableIdentifier identifier, String source, Writer writer) {
        this.catalog = catalog;
        this.identifier = identifier;
        this.source = source;
        this.writer = writer;
    }

    public TableIdentifier identifier() {
        return identifier;
    }

    public Writer writer() {
        return writer;
    }

    /**
     * Reads the table's present state. Returns false if there is no such table.
     *
     * @throws FencedException if a later opening has committed to it
     */
    public boolean load() {
        try {
            use(catalog.loadTable(identifier));
        } catch (NoSuchTableException | NoSuchNamespaceException missing) {
            metadata = null;
            return false;
        }
        if (stamp().writer().equals(writer.key()) && stamp().epoch() > writer.epoch()) {
            throw new FencedException(
                    "Another process has taken over instance " + writer.key() + ", and writes " + identifier + " now",
                    null);
        }
        return true;
    }

    public boolean exists() {
        return metadata != null;
    }

    /** Creates it with no snapshot. Iceberg gives the fields other ids than the layout has. */
    public void create(Layout layout, Map<String, String> properties) {
        if (catalog instanceof SupportsNamespaces namespaces && !namespaces.namespaceExists(identifier.namespace())) {
            namespaces.createNamespace(identifier.namespace());
        }
        use(catalog.buildTable(identifier, layout.schema())
                .withPartitionSpec(layout.spec())
                .withProperties(DEFAULTS)
                .withProperties(properties)
                .withProperties(new Stamp(writer.key(), source, 0, "", 0, 0, 0).toProperties())
                .create());
    }

    public TableMetadata metadata() {
        return requireNonNull(metadata, "The table is not loaded");
    }

    public Stamp stamp() {
        return Stamp.of(metadata());
    }

    /** The data files of the current snapshot, oldest first. To save memory they have only the statistics of the first column, which is a merged table's tag. */
    public List<FileScanTask> files() throws IOException {
        if (files == null) {
            try (CloseableIterable<FileScanTask> tasks = new DraftOperations(operations(), metadata(), writer)
                    .asTable()
                    .newScan()
                    .includeColumnStats(
                            List.of(metadata().schema().columns().get(0).name()))
                    .planWith(newDirectExecutorService())
                    .planFiles()) {
                files = ImmutableList.sortedCopyOf(
                        Comparator.comparing(
                                task -> requireNonNullElse(task.file().fileSequenceNumber(), 0L)),
                        tasks);
            }
        }
        return files;
    }

    /**
     * Makes these rows the table's, in one snapshot, and returns its id. Returns nothing if someone else has committed since the table was
     * loaded. Either way it has to be loaded again.
     */
    public OptionalLong commitRows(TableRows rows, Layout layout, String commit, String position) throws IOException {
        DraftOperations draft = new DraftOperations(operations(), layout.applyTo(metadata()), writer);
        FileChanges changes = FileChanges.write(rows, files(), this, draft.current());
        RowDelta delta = draft.asTable().newRowDelta();
        changes.addedData().forEach(delta::addRows);
        changes.addedDeletes().forEach(delta::addDeletes);
        changes.removedData().forEach(delta::removeRows);
        changes.removedDeletes().forEach(delta::removeDeletes);
        if (metadata().currentSnapshot() != null) {
            // Otherwise the sink's own earlier deletion vectors would be taken for concurrent ones.
            delta.validateFromSnapshot(metadata().currentSnapshot().snapshotId());
        }
        return commit(draft, delta.set("wakeline.position", position), commit, changes.rowCount());
    }

    /** The same for files that hold the same rows as those which they replace. */
    public OptionalLong commitCompaction(TableRows rows) throws IOException {
        DraftOperations draft = new DraftOperations(operations(), metadata(), writer);
        FileChanges changes = FileChanges.write(rows, files(), this, metadata());
        RewriteFiles rewrite = draft.asTable()
                .newRewrite()
                .validateFromSnapshot(metadata().currentSnapshot().snapshotId());
        changes.addedData().forEach(rewrite::addFile);
        changes.removedData().forEach(rewrite::deleteFile);
        changes.removedDeletes().forEach(rewrite::deleteFile);
        return commit(draft, rewrite, stamp().commit(), changes.rowCount());
    }

    /** Commits this writer's epoch. It makes an empty snapshot, since a REST catalog accepts a change of properties alone on any base. */
    public boolean commitEpoch() {
        DraftOperations draft = new DraftOperations(operations(), metadata(), writer);
        return commit(draft, draft.asTable().newFastAppend(), stamp().commit(), stamp().rows())
                .isPresent();
    }

    /** Call it once the control table no longer names the discarded files. */
    public void deleteDiscarded() {
        discarded.forEach(location -> io().deleteFile(location));
        discarded.clear();
    }

    /** The table with Iceberg's own commits, which retry on top of other programs' changes. */
    Table asTable() {
        return new BaseTable(operations(), identifier.toString(), report -> {});
    }

    @Override
    public FileIO io() {
        return operations().io();
    }

    @Override
    public Map<String, String> properties() {
        return metadata().properties();
    }

    @Override
    public OutputFile newFile(String extension) {
        if (writer.cancelled().get()) {
            throw new RetryableException("The Iceberg sink was cancelled");
        }
        String name = OwnFile.newName(
                metadata(), writer, Long.toHexString(ThreadLocalRandom.current().nextLong()) + "." + extension);
        return io().newOutputFile(operations().locationProvider().newDataLocation(name));
    }

    @Override
    public void discard(String location) {
        discarded.add(location);
    }

    private OptionalLong commit(DraftOperations draft, SnapshotUpdate<?> update, String commit, long rows) {
        // Iceberg's static thread pools are closed while the JVM shuts down, and the last commit may come then.
        update.scanManifestsWith(newDirectExecutorService());
        update.writeManifestsWith(newDirectExecutorService(), 1);
        update.set("wakeline.commit", commit);
        update.commit();
        Snapshot snapshot = draft.current().currentSnapshot();
        Stamp stamp = new Stamp(
                writer.key(), source, writer.epoch(), commit, snapshot.snapshotId(), snapshot.sequenceNumber(), rows);
        try {
            operations()
                    .commit(
                            metadata(),
                            TableMetadata.buildFrom(draft.current())
                                    .setProperties(stamp.toProperties())
                                    .build());
            return OptionalLong.of(snapshot.snapshotId());
        } catch (CommitFailedException conflict) {

            return OptionalLong.empty();
        }
    }

    private void use(Table table) {
        operations = ((HasTableOperations) table).operations();
        TableMetadata loaded = operations.current();
        if (metadata == null || !Objects.equals(metadata.currentSnapshot(), loaded.currentSnapshot())) {
            files = null;
        }
        metadata = loaded;
    }

    private TableOperations operations() {
        return requireNonNull(operations, "The table is not loaded");
    }
}
