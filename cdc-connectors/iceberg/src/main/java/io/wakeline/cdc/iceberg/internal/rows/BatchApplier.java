package io.wakeline.cdc.iceberg.internal.rows;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.primitives.Ints;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.iceberg.internal.index.RowIndex;
import io.wakeline.cdc.iceberg.internal.index.RowKey;
import io.wakeline.cdc.iceberg.internal.schema.RowMapping;
import io.wakeline.cdc.spi.TableBatch;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/** Applies one batch of changes to a table's rows. An update deletes the old row and appends the new one. */
public final class BatchApplier {
    /** The table lacks the row of an update or a delete. */
    public static final class MissingRow extends RuntimeException {
        private MissingRow() {
            super(null, null, false, false);
        }
    }

    /** An update that lacks some values, and the old row that has them. */
    private record Patch(RowIndex.Address<RowFile> old, Row cells) {}

    private final TableRows rows;
    private final RowMapping mapping;

    /** By the row's new key. They wait until the end of the batch, so that each file is read only once. */
    private final ListMultimap<RowKey, Patch> patches = ArrayListMultimap.create();

    public BatchApplier(TableRows rows, RowMapping mapping) {
        this.rows = rows;
        this.mapping = mapping;
    }

    /** It throws a {@link MissingRow} or a {@link RowMapping.Misfit} if a change is at fault. */
    public void apply(TableBatch batch) throws IOException {
        for (Row key : batch.replacedKeys()) {
            rows.delete(keyOf(key));
        }
        for (Change change : batch.netChanges()) {
            switch (change.operation()) {
                case DELETE -> delete(change.before());
                case UPDATE -> update(change);
                default -> rows.append(mapping.valuesOf(change.after()));
            }
        }
        if (!patches.isEmpty()) {
            applyPatches();
        }
    }

    private void update(Change change) throws IOException {
        Patch old = delete(change.before());
        Row cells = change.after().over(old.cells());
        if (cells.isWhole()) {
            rows.append(mapping.valuesOf(cells));
        } else {
            patches.put(keyOf(cells), new Patch(old.old(), cells));
        }
    }

    /** Returns all that is known of the deleted row. */
    private Patch delete(Row before) throws IOException {
        RowKey key = keyOf(before);
        if (patches.containsKey(key)) {
            return patches.get(key).remove(0);
        }
        RowIndex.Address<RowFile> found = rows.delete(key);
        if (found == null) {
            throw new MissingRow();
        }
        return new Patch(found, before);
    }

    private void applyPatches() throws IOException {
        Map<RowFile, Map<Integer, Row>> byFile = new LinkedHashMap<>();
        for (Patch patch : patches.values()) {
            byFile.computeIfAbsent(patch.old().file(), file -> new HashMap<>())
                    .put(patch.old().position(), patch.cells());
        }
        if (byFile.keySet().stream().anyMatch(RowFile::isOpen)) {
            rows.finishedFiles();
        }
        for (Map.Entry<RowFile, Map<Integer, Row>> entry : byFile.entrySet()) {
            Map<Integer, Row> cells = entry.getValue();
            ParquetRows.readAt(
                    entry.getKey(),
                    rows.layout().fields(),
                    RoaringBitmap.bitmapOfUnordered(Ints.toArray(cells.keySet())),
                    (position, values) -> rows.append(mapping.overlay(requireNonNull(cells.get(position)), values)));
        }
    }

    private RowKey keyOf(Row row) {
        return rows.keyOf(mapping.keyValuesOf(row));
    }
}
