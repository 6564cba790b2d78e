package io.wakeline.cdc.spi.file;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.LostName;
import io.wakeline.cdc.spi.StateEntries;
import io.wakeline.cdc.support.storage.FormatVersion;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The columns that each table's last file had, so that a rename or a drop can be detected. They are stored in the
 * sink's checkpoint.
 *
 * <pre>
 * table    u8 format version, list of: signed id, text name
 * </pre>
 */
final class WrittenColumns {
    private static final FormatVersion VERSION = new FormatVersion(1);

    private final Map<String, Optional<byte[]>> unsaved = new HashMap<>();
    private StateEntries saved;

    WrittenColumns(Checkpoint checkpoint) {
        saved = checkpoint.state(Checkpoint.Owner.FILES);
    }

    /** Returns the previous file's columns that this schema has dropped or renamed: drops first, then renames. */
    List<LostName> lostIn(TableSchema schema) {
        List<LostName> lost = new ArrayList<>();
        for (TableSchema.FormerName old :
                find(schema).map(WrittenColumns::decode).orElse(List.of())) {
            Optional<String> now = schema.columns().stream()
                    .filter(column -> column.id() == old.id())
                    .map(Column::name)
                    .findFirst();
            // If only a column's id changed, readers see the same column, unless the schema records a drop.
            boolean isGone =
                    schema.columns().stream().noneMatch(column -> column.name().equals(old.name()))
                            || schema.formerNames().contains(old);
            if (now.isPresent() ? !now.get().equals(old.name()) : isGone) {
                lost.add(new LostName(old.name(), now));
            }
        }
        lost.sort(Comparator.comparing(name -> name.renamedTo().isPresent()));
        return lost;
    }

    void record(TableSchema schema) {
        ByteWriter out = new ByteWriter();
        VERSION.write(out);
        out.writeAll(schema.columns(), column -> {
            out.writeSigned(column.id());
            out.writeText(column.name());
        });
        if (!Arrays.equals(out.toByteArray(), find(schema).orElse(null))) {
            unsaved.put(schema.table().toString(), Optional.of(out.toByteArray()));
        }
    }

    Checkpoint addTo(Checkpoint checkpoint) {
        saved = saved.with(unsaved);
        unsaved.clear();
        return checkpoint.equals(Checkpoint.START) ? checkpoint : checkpoint.withState(Checkpoint.Owner.FILES, saved);
    }

    private Optional<byte[]> find(TableSchema schema) {
        String key = schema.table().toString();
        return unsaved.containsKey(key) ? unsaved.get(key) : saved.get(key);
    }

    private static List<TableSchema.FormerName> decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        VERSION.read(in, "The checkpoint");
        return in.readAll(() -> new TableSchema.FormerName((int) in.readSigned(), in.readText()));
    }
}
