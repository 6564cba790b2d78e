package io.wakeline.cdc.extract.internal.copy;

import com.google.common.collect.Maps;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.BoundsCodec;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.StateEntries;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.support.storage.FormatVersion;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The schema of each copy in a sink, and the rows that each hidden copy replaces. These are stored in the sink's
 * checkpoint, and so are always consistent with its position.
 *
 * <pre>
 * "visible " table    u8 format version, schema, bounds
 * "hidden " table     the same
 * </pre>
 */
final class RecordedCopies {
    private static final FormatVersion VERSION = new FormatVersion(1);

    private record Copy(TableSchema schema, Bounds rows) {}

    private final Map<String, Copy> copies = new HashMap<>();
    private final Set<String> unsaved = new HashSet<>();
    private StateEntries saved;

    RecordedCopies(Checkpoint checkpoint) {
        saved = checkpoint.state(Checkpoint.Owner.TABLE_SINK);
        for (String key : saved.keys()) {
            ByteReader in = new ByteReader(saved.get(key).orElseThrow());
            VERSION.read(in, "The checkpoint");
            copies.put(key, new Copy(SchemaCodec.read(in), BoundsCodec.read(in)));
        }
    }

    Map<TableName, Bounds> hiddenCopies() {
        return Maps.filterKeys(copies, key -> key.startsWith("hidden ")).values().stream()
                .collect(Collectors.toMap(copy -> copy.schema().table(), Copy::rows));
    }

    boolean has(TableName table) {
        return copies.containsKey(keyOf(table, false)) || copies.containsKey(keyOf(table, true));
    }

    /** Empty if nothing has been written to that copy. */
    Optional<TableSchema> schemaOf(TableCopy table) {
        return Optional.ofNullable(copies.get(keyOf(table.name(), table.hidden())))
                .map(Copy::schema);
    }

    Optional<TableSchema> visibleSchemaOf(TableName table) {
        return Optional.ofNullable(copies.get(keyOf(table, false))).map(Copy::schema);
    }

    void create(TableCopy table, Bounds rows) {
        String key = keyOf(table.name(), table.hidden());
        Copy copy = new Copy(table.schema(), rows);
        if (!copy.equals(copies.put(key, copy))) {
            unsaved.add(key);
        }
    }

    void alter(TableCopy table) {
        create(
                table,
                Optional.ofNullable(copies.get(keyOf(table.name(), table.hidden())))
                        .map(Copy::rows)
                        .orElse(Bounds.ALL));
    }

    void removeHidden(TableName table) {
        copies.remove(keyOf(table, true));
        unsaved.add(keyOf(table, true));
    }

    Checkpoint addTo(Checkpoint checkpoint) {
        saved = saved.with(
                Maps.toMap(unsaved, key -> Optional.ofNullable(copies.get(key)).map(RecordedCopies::encode)));
        unsaved.clear();
        return checkpoint.withState(Checkpoint.Owner.TABLE_SINK, saved);
    }

    private static byte[] encode(Copy copy) {
        ByteWriter out = new ByteWriter();
        VERSION.write(out);
        SchemaCodec.write(copy.schema(), out);
        BoundsCodec.write(copy.rows(), out);
        return out.toByteArray();
    }

    private static String keyOf(TableName table, boolean hidden) {
        return (hidden ? "hidden " : "visible ") + table;
    }
}
