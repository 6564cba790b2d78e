package io.wakeline.cdc.debezium;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeWriter;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Rebuilds transactions from one connector's records, and commits each with an offset from which it is not resent. */
final class Transactions {
    private final Preset preset;
    private final BridgeState state;
    private final TableSchemas schemas;

    /** Empty until the snapshot has ended. */
    private Map<String, ?> committed;

    /** The values of the preset's {@linkplain Preset#snapshotKeys snapshot keys}, which go into every position. */
    private final Map<String, Object> ofSnapshot = new HashMap<>();

    private Map<String, ?> lastChange = Map.of();
    private boolean open;
    private long images;

    /** The old row of a key change, which the connector sends as a delete followed by a create. */
    private @Nullable Row moved;

    Transactions(Preset preset, BridgeState state, TableSchemas schemas, Map<String, ?> committed) {
        this.preset = preset;
        this.state = state;
        this.schemas = schemas;
        this.committed = committed;
        keepSnapshotKeys(committed);
    }

    boolean inSnapshot() {
        return committed.isEmpty();
    }

    boolean isOpen() {
        return open;
    }

    boolean hasReached(BigInteger place) {
        return !open && !inSnapshot() && preset.place(committed).compareTo(place) >= 0;
    }

    /**
     * Whether this record shows that a load has taken its snapshot or, on a server without snapshots, read all its
     * rows.
     */
    boolean allowsUnlock(SourceRecord record) {
        Struct value = (Struct) record.value();
        boolean isRow = value.schema().field("op") != null;
        return isRow
                ? preset.hasSnapshots()
                : value.schema().field("ddl") == null && !record.sourceOffset().containsKey(Offsets.SNAPSHOT);
    }

    void accept(SourceRecord record, ChangeWriter out) throws SQLException {
        Struct value = (Struct) record.value();
        Map<String, ?> offset = record.sourceOffset();
        if (inSnapshot()) {
            keepSnapshotKeys(offset);
        }

        if (value.schema().field("op") != null) {
            change(record, value, out);
        } else if (value.schema().field("ddl") != null) {
            statement(value);
        } else if (value.schema().field("status") != null) {
            boundary(value.getString("status").equals("BEGIN"), offset, out);
        } else if (offset.get(Offsets.TRANSACTION) == null && !offset.containsKey(Offsets.SNAPSHOT) && !open) {
            // The first such heartbeat follows the snapshot, even an empty one.
            advance(preset.between(offset), out);
        }
    }

    /** Asks the server whether the transaction that the connector has left open is over. */
    void settle(Connection connection, ChangeWriter out) throws SQLException {
        if (open && moved == null) {
            preset.settle(connection, lastChange, images, state.tables().keySet())
                    .ifPresent(offset -> advance(offset, out));
        }
    }

    private void boundary(boolean begins, Map<String, ?> offset, ChangeWriter out) {
        if (begins && open) {
            throw new GapException("A transaction at the source has no commit in its log. " + Failures.startOver());
        } else if (begins && inSnapshot()) {
            // A connector that had no snapshot to take may stream before its first heartbeat.
            advance(preset.between(offset), out);
        } else if (!begins) {
            advance(preset.after(offset, open ? lastChange : committed), out);
        }
    }

    private void advance(Map<String, ?> offset, ChangeWriter out) {
        if (moved != null) {
            throw new WakelineException("The connector sent only half of a primary key change in "
                    + moved.schema().table());
        }
        if (open || inSnapshot() || preset.place(offset).compareTo(preset.place(committed)) > 0) {
            state.saveIfChanged(out);
            Map<String, Object> position = new HashMap<>(ofSnapshot);
            position.putAll(offset);
            out.commit(Offsets.encode(position));
            committed = offset;
            open = false;
        }
    }

    private void keepSnapshotKeys(Map<String, ?> offset) {
        for (String key : preset.snapshotKeys()) {
            Object value = offset.get(key);
            if (value != null) {
                ofSnapshot.put(key, value);
            }
        }
    }

    private void statement(Struct value) {
        Struct source = value.getStruct("source");
        if (inSnapshot() || TableSchemas.isHarmless(Objects.toString(value.getString("ddl"), ""))) {
            return;
        }
        // A rename names both tables.
        String names = "," + source.getString("table") + ",";
        for (TableName table : state.tables().keySet()) {
            if (table.schema().equals(source.getString("schema")) && names.contains("," + table.name() + ",")) {
                throw Failures.altered(table, "was altered, renamed or dropped");
            }
        }
    }

    private void change(SourceRecord record, Struct value, ChangeWriter out) throws SQLException {
        Struct source = value.getStruct("source");
        String operation = value.getString("op");
        TableSchema table = operation.equals("m")
                ? null
                : state.table(new TableName(source.getString("schema"), source.getString("table")));
        if (table == null || (!inSnapshot() && preset.repeats(record.sourceOffset(), committed))) {
            return;
        }
        if (!open && !inSnapshot()) {
            out.begin(Instant.ofEpochMilli(source.getInt64("ts_ms")));
            out.identify(
                    new SourceTransaction(Objects.toString(record.sourceOffset().get(Offsets.TRANSACTION), ""), ""));
            open = true;
            images = 0;
        }
        images += Stream.of("before", "after")
                .map(value::get)
                .filter(Objects::nonNull)
                .count();
        lastChange = record.sourceOffset();
        if (operation.equals("t")) {
            out.truncate(table);

        } else {
            write(operation, record, schemas.reader(table, value), out);
        }
    }

    private void write(String operation, SourceRecord record, StructReader reader, ChangeWriter out) {
        Struct before = ((Struct) record.value()).getStruct("before");
        Struct after = ((Struct) record.value()).getStruct("after");
        switch (operation) {
            case "r" -> out.load(reader.after(after));
            case "u" -> out.update(reader.before(before == null ? after : before), reader.after(after));
            case "d" -> {
                if (record.headers().lastWithName("__debezium.newkey") == null) {
                    out.delete(reader.before(before));
                } else {
                    moved = reader.before(before);
                }
            }
            case "c" -> {
                if (record.headers().lastWithName("__debezium.oldkey") == null) {
                    out.insert(reader.after(after));
                } else {
                    out.update(requireNonNull(moved), reader.after(after));
                    moved = null;
                }
            }
            default -> throw new WakelineException("The connector sent an unknown operation, " + operation);
        }
    }
}
