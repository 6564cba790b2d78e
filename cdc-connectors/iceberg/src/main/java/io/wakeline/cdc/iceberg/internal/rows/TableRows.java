package io.wakeline.cdc.iceberg.internal.rows;

import com.google.common.collect.Streams;
import io.wakeline.cdc.iceberg.internal.index.RowIndex;
import io.wakeline.cdc.iceberg.internal.index.RowKey;
import io.wakeline.cdc.iceberg.internal.schema.KeyFields;
import io.wakeline.cdc.iceberg.internal.schema.Layout;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one copy of a table as they are now: the files of its snapshot, and what was written and deleted since.
 *
 * <p>A file is indexed only when a row is looked for that no indexed file has, newest file first. So a table that only gets inserts has
 * no index, and a restart reads no more than it needs to. Once there is an index, new rows go into it as they are written.
 */
public final class TableRows {
    private static final long DEFAULT_FILE_BYTES = 128 << 20;
    private static final int ROWS_PER_SIZE_CHECK = 64;

    /** Notes the key of each row that is deleted from a file of the table. */
    public interface DeleteLog {
        void add(RowKey key) throws IOException;
    }

    private final Workspace workspace;
    private final Storage storage;
    private final DeleteLog deleteLog;

    /** By location, oldest first. */
    private final Map<String, RowFile> files = new LinkedHashMap<>();

    private final Map<PartitionKey, OpenFile> writers = new HashMap<>();
    private Layout layout;
    private PartitionKey partition;
    private KeyFields key = KeyFields.NONE;
    private int[] keyPlaces = {};
    private RowKey.Encoder keys = new RowKey.Encoder(false);
    private @Nullable RowIndex<RowFile> index;

    /** Whether the files of the table's snapshot no longer count. */
    private boolean replacesTable;

    public TableRows(Workspace workspace, Storage storage, Layout layout, DeleteLog deleteLog) {
        this.workspace = workspace;
        this.storage = storage;
        this.deleteLog = deleteLog;
        this.layout = layout;
        this.partition = new PartitionKey(layout.spec(), layout.schema());
    }

    public Layout layout() {
        return layout;
    }

    public KeyFields key() {
        return key;
    }

    public boolean replacesTable() {
        return replacesTable;
    }

    public boolean isEmpty() {
        return files.isEmpty();
    }

    public static long targetFileBytes(Storage storage) {
        return PropertyUtil.propertyAsLong(
                storage.properties(), TableProperties.WRITE_TARGET_FILE_SIZE_BYTES, DEFAULT_FILE_BYTES);
    }

    /** Finishes the open files, and returns all files, oldest first. */
    public List<RowFile> finishedFiles() throws IOException {
        for (OpenFile writer : writers.values()) {
            writer.finish();
        }
        writers.clear();
        return List.copyOf(files.values());
    }

    /** New rows get this layout. The files that exist must be readable in it. */
    public void useLayout(Layout next) throws IOException {
        if (!next.isSameAs(layout) || next.spec().specId() != layout.spec().specId()) {
            finishedFiles();
            layout = next;
            partition = new PartitionKey(next.spec(), next.schema());
            keyPlaces = key.placesIn(next.fields());
        }
    }

    /** Rows are found by these fields from now on. There must be no {@linkplain #hasLoggedDeletes logged deletes} under another key. */
    public void useKey(KeyFields next) {
        if (!next.equals(key)) {
            dropIndex();
            key = next;
            keyPlaces = next.placesIn(layout.fields());
            keys = new RowKey.Encoder(next.unique());
        }
    }

    public boolean hasUnpublishedFiles() {
        return files.values().stream().anyMatch(file -> !file.isPublished());
    }

    public boolean hasLoggedDeletes() {
        return files.values().stream()
                .anyMatch(file -> file.isPublished() && !file.newDeletes().isEmpty());
    }

    RowKey keyOf(@Nullable Object[] row) {
        return keys.of(row, keyPlaces);
    }

    /** Values beyond the layout's fields are those of row lineage. All rows between two calls of {@link #finishedFiles} have them, or none. */
    public void append(@Nullable Object[] row) throws IOException {
        partition.partition(new ArrayStruct(row));
        OpenFile writer = writers.get(partition);
        if (writer == null || !writer.file().isOpen()) {
            writer = openFile(
                    row.length > layout.fields().size()
                            ? MetadataColumns.schemaWithRowLineage(layout.schema())
                            : layout.schema());
        }
        int position = writer.write(row);
        if (index != null) {
            index.add(keyOf(row), writer.file(), position);
        }
        if (position % ROWS_PER_SIZE_CHECK == 0 && writer.length() >= targetFileBytes(storage)) {
            writer.finish();
        }
    }

    /** Deletes one row that has this key, and returns where it was. Returns null if there is none. */
    public RowIndex.@Nullable Address<RowFile> delete(RowKey wanted) throws IOException {
        if (index == null) {
            finishedFiles();
            index = new RowIndex<>(workspace.keys(), key.unique());
        }
        while (true) {
            RowIndex.Address<RowFile> found = index.take(wanted);
            if (found != null && !found.file().isDeleted(found.position())) {
                deleteAt(found.file(), found.position(), wanted);
                return found;
            } else if (found == null && !indexAnotherFile(index)) {
                return null;
            }
        }
    }

    void deleteAt(RowFile file, int position, RowKey rowKey) throws IOException {
        file.newDeletes().add(position);
        if (file.isPublished()) {
            deleteLog.add(rowKey);
        }
    }

    /** Adds a finished file that is not in the table yet. */
    public void add(RowFile file) {
        files.put(file.location(), file);
    }

    /** Removes a finished file. Its rows can still be read until the next commit. */
    public void remove(RowFile file) {
        files.remove(file.location());
        if (index != null) {
            index.forget(file);
        }
        if (!file.isPublished()) {
            storage.discard(file.location());
        }
    }

    /** Removes all files, and returns them. The next commit replaces whatever the table has. */
    public List<RowFile> clear() throws IOException {
        List<RowFile> all = finishedFiles();
        all.forEach(this::remove);
        dropIndex();
        replacesTable = true;
        return all;
    }

    /** Moves the files of another copy, which is not in the table, to this one. */
    public void takeOver(TableRows other) throws IOException {
        other.finishedFiles().forEach(this::add);
        other.files.clear();
        other.dropIndex();
    }

    /**
     * Catches up with the files of the table's current snapshot, which must have the same rows as the last one that it knew. Returns false,
     * and changes nothing, if a file with new deletes is gone.
     */
    public boolean follow(List<FileScanTask> snapshot) {
        if (replacesTable) {
            return true;
        }
        Set<String> present =
                snapshot.stream().map(task -> task.file().location()).collect(Collectors.toSet());
        List<RowFile> gone = files.values().stream()
                .filter(file -> file.isPublished() && !present.contains(file.location()))
                .toList();
        if (gone.stream().anyMatch(file -> !file.newDeletes().isEmpty())) {
            return false;
        }
        gone.forEach(this::remove);
        snapshot.forEach(
                task -> files.computeIfAbsent(task.file().location(), location -> new RowFile(storage, location))
                        .foundIn(task));
        return true;
    }

    /** Says that a snapshot with all its changes was committed. */
    public void committed() {
        files.values().stream().filter(RowFile::isEmptied).toList().forEach(this::remove);
        files.values().forEach(RowFile::committed);
        replacesTable = false;
    }

    public void dropIndex() {
        if (index != null) {
            index.discard();
            index = null;
        }
    }

    private OpenFile openFile(Schema schema) throws IOException {
        PartitionKey own = partition.copy();
        OpenFile writer = new OpenFile(
                workspace, storage, schema, layout.spec(), layout.spec().isPartitioned() ? own : null);
        workspace.opened(writer);
        writers.put(own, writer);
        add(writer.file());
        if (index != null) {
            index.cover(writer.file());
        }
        return writer;
    }

    /** Returns false if all files are indexed. */
    private boolean indexAnotherFile(RowIndex<RowFile> into) throws IOException {
        if (into.coveredFiles() == files.size()) {
            return false;
        }
        RowFile newest = Streams.findLast(files.values().stream().filter(file -> !into.covers(file)))
                .orElseThrow();
        List<Types.NestedField> fields =
                IntStream.of(keyPlaces).mapToObj(layout.fields()::get).toList();
        int[] places = key.placesIn(fields);
        into.cover(newest);
        ParquetRows.readLive(
                newest,
                fields,
                Expressions.alwaysTrue(),
                (position, values) -> into.add(keys.of(values, places), newest, position));
        return true;
    }
}
