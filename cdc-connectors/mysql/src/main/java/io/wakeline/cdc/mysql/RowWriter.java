package io.wakeline.cdc.mysql;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns table maps and row events into changes. Each map is checked against the table's known definition. */
final class RowWriter {
    private static final int MOST_MAPS = 10_000;

    /**
     * A cached table map, since the server repeats it in each transaction. If the decoder is null, the rows are
     * skipped.
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared as a whole.
    private record Mapped(
            byte[] body,
            TableName table,
            long version,
            boolean isPrivate,
            @Nullable RowsDecoder decoder,
            int[] references) {}

    private final TableTracker tracker;
    private final Transactions.Watcher watcher;
    private final Server server;
    private final KeyLiterals keys;
    private final TextReferences references;
    private final StatementDeletes deletes = new StatementDeletes();
    private final Charsets charsets;
    private final Map<Long, Mapped> maps = new HashMap<>();

    RowWriter(TableTracker tracker, Server server, Charsets charsets, KeyLiterals keys, Transactions.Watcher watcher) {
        this.watcher = watcher;
        this.tracker = tracker;
        this.server = server;
        this.keys = keys;
        this.references = new TextReferences(server);
        this.charsets = charsets;
    }

    /** Between transactions. */
    void tidy() {
        deletes.endStatement();
        if (maps.size() > MOST_MAPS) {
            maps.clear();
        }
    }

    void map(Event event, ChangeWriter out) {
        Wire in = event.body();
        long id = in.little(6);
        in.skip(2);
        byte[] body = in.take(in.remaining());
        Mapped mapped = maps.get(id);
        if (mapped == null || mapped.version() != tracker.version() || !Arrays.equals(body, mapped.body())) {
            TableName table = TableMap.nameOf(new Wire(body));
            RowsDecoder decoder = tracker.known().of(table).spec().columns().isEmpty()
                            && !tracker.cascades().isParent(table)
                    ? null
                    : decoder(table, body, out);
            maps.put(
                    id,
                    new Mapped(
                            body,
                            table,
                            tracker.version(),
                            tracker.isPrivate(table),
                            decoder,
                            TextReferences.columnsOf(tracker.known().of(table).spec())));
        }
    }

    /** {@code begin} is run to begin the transaction before any change is written. */
    void rows(Event event, long transaction, Runnable begin, ChangeWriter out) {
        Mapped mapped = maps.get(RowsDecoder.tableId(event));
        // The server ends some statements with an empty row event, for a table id that it never assigns.
        if (mapped == null && event.body().remaining() > 14) {
            throw new WakelineException("The binary log has rows with no table map before them");
        } else if (mapped != null && mapped.decoder() != null) {
            begin.run();
            mapped.decoder().decode(event, new EventChanges(event, mapped, transaction, out));
        }
        if (RowsDecoder.endsStatement(event)) {
            deletes.endStatement();
        }
    }

    /** Writes the changes of one event, and what cascades from them. */
    private final class EventChanges implements RowsDecoder.Changes {
        private final TableName table;
        private final int[] textColumns;
        private final long transaction;
        private final ChangeWriter out;
        private final boolean isAwaited;
        private final boolean isWritten;
        private final boolean checksKeys;
        private final boolean isParent;
        private final boolean hasLoggedCascades;

        EventChanges(Event event, Mapped mapped, long transaction, ChangeWriter out) {
            this.table = mapped.table();
            this.textColumns = tracker.known().of(table).trusted() ? mapped.references() : new int[0];
            this.transaction = transaction;
            this.out = out;
            this.isAwaited = watcher.changes(table, transaction);
            this.isWritten = isAwaited || !mapped.isPrivate();
            this.checksKeys = RowsDecoder.mayCascade(event);
            this.isParent = checksKeys && tracker.cascades().isParent(table);
            this.hasLoggedCascades = RowsDecoder.hasLoggedCascades(event);
            if (event.kind() != Event.Kind.DELETES) {
                deletes.written(table);
            }
        }

        @Override
        public void lacksColumns() {
            tracker.doubt(
                    table,
                    "a session has logged only some of its columns. Let no session set its own binlog_row_image",
                    out);
        }

        @Override
        public void add(@Nullable Row before, @Nullable Row after) {
            if (after == null && checksKeys && isGone(requireNonNull(before))) {
                return;
            } else if (isWritten) {
                write(before, after, out);
            }
            if (after != null) {
                tracker.holds(table, TextReferences.othersIn(after, textColumns));
            }
            if (after != null && isAwaited) {
                watcher.wrote(after);
            }
            if (isParent && before != null && tracker.cascades().isTriggeredBy(before, after)) {
                if (after == null) {
                    deletes.add(before, tracker.cascades());
                }
                if (!hasLoggedCascades) {
                    cascade(before, after);
                }
            }
        }

        private boolean isGone(Row row) {
            StatementDeletes.Verdict verdict = deletes.of(row, tracker.cascades());
            if (verdict == StatementDeletes.Verdict.UNKNOWN
                    && tracker.known().of(table).trusted()) {
                tracker.doubt(table, "one statement has deleted rows of it, and of a table that cascades to it", out);
            }
            return verdict == StatementDeletes.Verdict.CASCADED_ALREADY;
        }

        private void cascade(Row before, @Nullable Row after) {
            watcher.cascades(table, transaction);
            if (server.logsCascades()) {
                // The event is from before an upgrade, or from an older primary. No consumer of this server expects a
                // cascade notice.
                tracker.doubtCascades(table, out);
                return;
            }
            CascadeGraph graph = tracker.cascades();
            graph.triggeredBy(before, after)
                    .flatMap(first -> graph.byText(first).stream())
                    .forEach(edge -> checkTexts(edge, before, after));
            out.cascade(before, after);
        }

        private void checkTexts(CascadeGraph.Edge edge, Row before, @Nullable Row after) {
            KnownTables.Known child = tracker.known().of(edge.child());
            if (!child.trusted()) {
                return;
            } else if (!references.canBeRepeated(child, edge.cascade(), before)) {
                tracker.doubt(
                        edge.child(),
                        "its foreign key " + edge.cascade().name()
                                + " has cascaded on text values that only the server can compare",
                        out);
                tracker.doubtCascades(edge.child(), out);
            } else if (after != null) {
                // The child's rows get the parent's new text, and no event shows them.
                tracker.holds(edge.child(), TextReferences.othersCascaded(before, after, tracker.cascades()));
            }
        }
    }

    private static void write(@Nullable Row before, @Nullable Row after, ChangeWriter out) {
        if (before == null) {
            out.insert(requireNonNull(after));
        } else if (after == null) {
            out.delete(before);
        } else {
            out.update(before, after);
        }
    }

    private @Nullable RowsDecoder decoder(TableName table, byte[] body, ChangeWriter out) {
        KnownTables.Known known = tracker.known().of(table);
        TableMap map;
        try {
            map = new TableMap(new Wire(body));
        } catch (IllegalArgumentException unknownType) {
            tracker.doubt(table, "the binary log has a column of a type that Wakeline does not know", out);
            tracker.doubtCascades(table, out);
            return null;
        }
        if (known.trusted() && fits(map, known.spec())) {
            return new RowsDecoder(map, known.spec(), charsets, keys.recorderOf(known.spec()));
        } else if (known.trusted()) {
            tracker.doubt(table, "the binary log describes it in a way that no statement explains", out);
        }
        // No map says how long a time in the format of MariaDB 5.3 is.
        boolean unreadable = known.spec().columns().isEmpty()
                && map.columns().stream()
                        .anyMatch(column -> List.of(
                                        WireColumn.OLD_TIME, WireColumn.OLD_DATETIME, WireColumn.OLD_TIMESTAMP)
                                .contains(column.code()));
        if (map.names().isEmpty() || unreadable) {
            tracker.doubtCascades(table, out);
            return null;
        }
        return new RowsDecoder(map, guess(map, known.spec()), charsets, KeyLiterals.Recorder.NONE);
    }

    /** A map from before the server had full metadata has no names, and is read by the definition alone. */
    private static boolean fits(TableMap map, TableSpec table) {
        List<String> names = map.names();
        return map.visibleColumns() == table.columns().size()
                && IntStream.range(0, table.columns().size()).allMatch(index -> {
                    ColumnSpec column = table.columns().get(index);
                    return map.columns().get(index).stores(column.type())
                            && (names.isEmpty() || names.get(index).equalsIgnoreCase(column.name()));
                });
    }

    /**
     * Guesses a stale table's definition, since its changes are still delivered. A column that looks unchanged keeps
     * its id, and any other has an unknown id.
     */
    private TableSpec guess(TableMap map, TableSpec last) {
        TableSpec seen = map.describe(server.flavor(), charsets::ofCollation);
        List<ColumnSpec> columns = new ArrayList<>();
        for (ColumnSpec column : seen.columns()) {
            WireColumn stored = map.columns().get(columns.size());
            columns.add(last.find(column.name())
                    .filter(old -> stored.stores(old.type())
                            && old.type().unsigned() == column.type().unsigned()
                            && old.type().charset().equals(column.type().charset())
                            && (!old.type().name().endsWith("char")
                                    || stored.size()
                                            <= old.type().length()
                                                    * Charsets.widest(old.type().charset())))
                    .map(old -> old.named(column.name()))
                    .orElse(column));
        }
        // With no primary key, the server names a unique one here.
        return new TableSpec(
                seen.name(),
                columns,
                last.key().isEmpty() ? List.of() : seen.key(),
                last.cascades(),
                "",
                last.lastId());
    }
}
