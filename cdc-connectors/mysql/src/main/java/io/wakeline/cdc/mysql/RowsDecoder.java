package io.wakeline.cdc.mysql;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decodes the row events that follow one table map. */
final class RowsDecoder {
    private static final int PARTIAL_JSON = 39;
    private static final int ENDS_STATEMENT = 1;
    private static final int NO_FOREIGN_KEY_CHECKS = 2;
    private static final int CASCADES_ARE_LOGGED = 16;

    /** Takes each change. An insert has no old row, and a delete no new one. */
    interface Changes {
        /** Called first if the event omits columns, as under {@code binlog_row_image=MINIMAL}. */
        void lacksColumns();

        void add(@Nullable Row before, @Nullable Row after);
    }

    private final TableSchema schema;
    private final WireColumn[] columns;
    private final StreamCells.Reader[] readers;
    private final RowBuilder builder;
    private final KeyLiterals.Recorder keys;
    private final int jsonColumns;
    private final int[] widths;
    private final Wire value = new Wire(new byte[0]);

    /** The old row's JSON values, since a new row may carry only diffs against them. */
    private final @Nullable Wire[] oldJson;

    RowsDecoder(TableMap map, TableSpec table, Charsets charsets, KeyLiterals.Recorder keys) {
        this.keys = keys;
        this.schema = table.schema();
        this.columns = map.columns().toArray(WireColumn[]::new);
        this.builder = new RowBuilder(schema);
        this.readers = IntStream.range(0, table.columns().size())
                .mapToObj(index -> recorded(
                        index,
                        StreamCells.of(
                                columns[index],
                                table.columns().get(index).type(),
                                columns[index].hasLabels() ? map.labels(index) : List.of(),
                                charsets)))
                .toArray(StreamCells.Reader[]::new);
        this.jsonColumns = (int) map.columns().stream()
                .filter(column -> column.code() == WireColumn.JSON)
                .count();
        this.widths = map.columns().stream().mapToInt(WireColumn::width).toArray();
        this.oldJson = new Wire[columns.length];
    }

    static long tableId(Event event) {
        return event.body().little(6);
    }

    /** A session with foreign key checks off triggers no cascade. */
    static boolean mayCascade(Event event) {
        return event.kind() != Event.Kind.INSERTS && !has(event, NO_FOREIGN_KEY_CHECKS);
    }

    /** Whether the server has logged the rows that this event's cascades change, as MySQL does from version 9.6 on. */
    static boolean hasLoggedCascades(Event event) {
        return has(event, CASCADES_ARE_LOGGED);
    }

    static boolean endsStatement(Event event) {
        return has(event, ENDS_STATEMENT);
    }

    private static boolean has(Event event, int flag) {
        Wire in = event.body();
        in.skip(6);
        return (in.u16() & flag) != 0;
    }

    private StreamCells.Reader recorded(int index, StreamCells.Reader reader) {
        if (!keys.wants(index)) {
            return reader;
        }
        return !columns[index].hasLabels()
                ? keys.ofText(index, reader)
                : (in, row) -> {
                    int start = in.skip(0);
                    keys.number(
                            index,
                            Long.toUnsignedString(
                                    new Wire(in.array(), start, start + in.remaining()).little(in.remaining())));
                    reader.add(in, row);
                };
    }

    TableSchema schema() {
        return schema;
    }

    void decode(Event event, Changes changes) {
        Wire in = event.body();
        in.skip(8);
        boolean secondVersion = (event.type() >= 30 && event.type() <= PARTIAL_JSON) || event.type() >= 169;
        in.skip(secondVersion ? in.u16() - 2 : 0);
        int bitmapSize = (in.packed() + 7) / Byte.SIZE;
        Event.Kind kind = event.kind();
        BitSet first = BitSet.valueOf(in.take(bitmapSize)).get(0, columns.length);
        BitSet second =
                kind == Event.Kind.UPDATES ? BitSet.valueOf(in.take(bitmapSize)).get(0, columns.length) : first;
        if (Math.min(first.nextClearBit(0), second.nextClearBit(0)) < readers.length) {
            changes.lacksColumns();
        }
        Wire rows = event.isCompressed() ? Zlib.expand(in) : in;
        boolean plain = event.type() != PARTIAL_JSON
                && first.cardinality() == readers.length
                && second.equals(first)
                && columns.length == readers.length;
        if (first.isEmpty() && second.isEmpty() && rows.remaining() > 0) {
            throw Wire.malformed("rows of " + schema.table() + " have no columns");
        }
        while (rows.remaining() > 0) {
            Row before;
            Row after;
            try {
                before = kind == Event.Kind.INSERTS ? null : plain ? wholeRow(rows) : row(rows, first, null);
                BitSet diffs = event.type() == PARTIAL_JSON && rows.packed() != 0
                        ? BitSet.valueOf(rows.take((jsonColumns + 7) / Byte.SIZE))
                        : null;
                after = kind == Event.Kind.DELETES ? null : plain ? wholeRow(rows) : row(rows, second, diffs);
            } catch (WakelineException failure) {
                throw failure;
            } catch (RuntimeException misfit) {
                // Its message may show a value.
                throw Wire.malformed("a row of " + schema.table() + " has a value that its column cannot hold");
            }
            changes.add(before, after);
        }
    }

    private Row wholeRow(Wire in) {
        byte[] bytes = in.array();
        int nulls = in.skip((readers.length + 7) / Byte.SIZE);
        for (int index = 0; index < readers.length; index++) {
            if ((bytes[nulls + (index >> 3)] >> (index & 7) & 1) == 0) {
                readers[index].add(in.slice(lengthOf(index, in), value), builder);
            } else {
                builder.addNull();
            }
        }
        return keys.record(builder.build());
    }

    private int lengthOf(int column, Wire in) {
        return widths[column] >= 0 ? widths[column] : (int) in.little(-widths[column]);
    }

    /** For a row with columns that are left out, hidden or patched. The diffs have a bit for each JSON column. */
    private Row row(Wire in, BitSet present, @Nullable BitSet diffs) {
        int nulls = in.skip((present.cardinality() + 7) / Byte.SIZE);
        for (int index = 0, sent = 0, json = 0; index < columns.length; index++) {
            boolean isJson = columns[index].code() == WireColumn.JSON;
            boolean isDiff = isJson && diffs != null && diffs.get(json++);
            boolean isSent = present.get(index);
            Wire cell = isSent && (in.array()[nulls + (sent >> 3)] >> (sent++ & 7) & 1) == 0
                    ? in.slice(lengthOf(index, in))
                    : null;
            if (index >= readers.length) {
                continue;
            }
            if (cell == null) {
                oldJson[index] = null;
                RowBuilder unused = isSent ? builder.addNull() : builder.addAbsent();
            } else if (isDiff) {
                addPatched(oldJson[index], cell);
            } else {
                oldJson[index] = isJson ? new Wire(cell.array(), cell.skip(0), cell.skip(0) + cell.remaining()) : null;
                readers[index].add(cell, builder);
            }
        }
        return keys.record(builder.build());
    }

    private void addPatched(@Nullable Wire old, Wire diffs) {
        if (old == null) {
            builder.addAbsent();
        } else {
            builder.addText(BinaryJson.print(JsonDiffs.apply(BinaryJson.read(old), diffs)));
        }
    }
}
