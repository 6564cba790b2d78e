package io.wakeline.cdc;

import java.util.UUID;

/**
 * The packed form of a row, which is also its form in the log.
 *
 * <pre>
 * states  2 bits a column, low bits first: 0 not present, 1 NULL, 2 value, 3 special value
 * values  one for each state 2 or 3, in column order
 *
 * BOOLEAN, INT16, INT32, INT64   signed varint
 * DATE, TIME                     signed varint: days since 1970, nanoseconds of the day
 * TIMESTAMP, INSTANT             signed varint seconds since 1970; varint (micros * 2) or (nanos * 2 + 1)
 * FLOAT32, FLOAT64, UUID         4, 8 and 16 bytes, big-endian
 * DECIMAL                        signed varint (scale * 2 + wide); the unscaled value as a signed varint or,
 *                                if wide, as a length and two's complement bytes
 * TEXT, OTHER, BYTES, special    varint length; bytes (text is UTF-8)
 * </pre>
 *
 * A row of no bytes has no cell present.
 */
final class RowFormat {
    static final int ABSENT = 0;
    static final int NULL = 1;
    static final int VALUE = 2;
    static final int SPECIAL = 3;

    private RowFormat() {}

    static int stateBytes(int columns) {
        return (columns + 3) >> 2;
    }

    static int state(byte[] row, int column) {
        return row.length == 0 ? ABSENT : (row[column >> 2] >> ((column & 3) << 1)) & 3;
    }

    /** Where each cell's value starts, and after them where the last one ends. */
    static int[] offsets(TableSchema schema, byte[] row) {
        int columns = schema.size();
        int[] offsets = new int[columns + 1];
        int at = stateBytes(columns);
        for (int column = 0; column < columns; column++) {
            offsets[column] = at;
            at = end(schema, column, row, at);
        }
        offsets[columns] = at;
        return offsets;
    }

    /** Where a cell ends that starts here. */
    static int end(TableSchema schema, int column, byte[] row, int start) {
        int state = state(row, column);
        return state < VALUE ? start : skip(state == SPECIAL ? ValueKind.TEXT : schema.kind(column), row, start);
    }

    private static int skip(ValueKind kind, byte[] row, int at) {
        return switch (kind) {
            case BOOLEAN, INT16, INT32, INT64, DATE, TIME -> afterVarint(row, at);
            case TIMESTAMP, INSTANT -> afterVarint(row, afterVarint(row, at));
            case FLOAT32 -> at + 4;
            case FLOAT64 -> at + 8;
            case UUID -> at + 16;
            case DECIMAL -> {
                int digits = afterVarint(row, at);
                yield (signed(row, at) & 1) == 0 ? afterVarint(row, digits) : afterSized(row, digits);
            }
            case TEXT, OTHER, BYTES -> afterSized(row, at);
        };
    }

    static long varint(byte[] row, int at) {
        long value = 0;
        for (int shift = 0, index = at; ; shift += 7) {
            byte next = row[index++];
            value |= (long) (next & 0x7f) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    static long signed(byte[] row, int at) {
        long value = varint(row, at);
        return (value >>> 1) ^ -(value & 1);
    }

    static int afterVarint(byte[] row, int at) {
        int index = at;
        while (row[index] < 0) {
            index++;
        }
        return index + 1;
    }

    private static int afterSized(byte[] row, int at) {
        return afterVarint(row, at) + (int) varint(row, at);
    }
}
