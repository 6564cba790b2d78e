package io.wakeline.cdc.mysql;

import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.ValueKind;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/** Packs a cell of the binary log. */
final class StreamCells {
    /** Takes exactly the bytes of one value. */
    interface Reader {
        void add(Wire value, RowBuilder row);
    }

    private StreamCells() {}

    /** Prefers the event's labels, which are exact where the catalog's may not be. */
    static Reader of(WireColumn column, DataType type, List<byte[]> eventLabels, Charsets charsets) {
        ValueKind kind = type.logged().kind();
        int size = column.size();
        return switch (column.code()) {
            case WireColumn.FLOAT -> (in, row) -> Values.addReal(Float.intBitsToFloat((int) in.little(4)), kind, row);
            case WireColumn.DOUBLE -> (in, row) -> Values.addReal(Double.longBitsToDouble(in.little(8)), kind, row);
            case WireColumn.DECIMAL -> (in, row) -> PackedValues.addDecimal(in, size, column.scale(), row);
            case WireColumn.BIT -> (in, row) -> Values.addUnsigned(in.big(in.remaining()), kind, row);
            case WireColumn.YEAR -> (in, row) -> row.addLong(in.peek() == 0 ? 0 : 1900L + in.u8());
            case WireColumn.DATE ->
                (in, row) -> {
                    int fields = (int) in.little(3);
                    Values.addDate(fields >> 9, fields >> 5 & 15, fields & 31, row);
                };
            case WireColumn.TIME -> (in, row) -> Values.addTime(PackedValues.time(in, size), row);
            case WireColumn.DATETIME ->
                (in, row) -> PackedValues.addDateTime(in.big(5) - (1L << 39), PackedValues.fraction(in, size), row);
            case WireColumn.TIMESTAMP ->
                (in, row) -> PackedValues.addTimestamp(in.big(4), PackedValues.fraction(in, size), row);
            case WireColumn.OLD_TIMESTAMP -> (in, row) -> PackedValues.addTimestamp(in.little(4), 0, row);
            case WireColumn.OLD_TIME -> (in, row) -> Values.addTime(clockOfDigits(in.signed(3)), row);
            case WireColumn.OLD_DATETIME ->
                (in, row) -> {
                    long digits = in.little(8);
                    int date = (int) (digits / 1_000_000);
                    Values.addDateTime(
                            date / 10_000, date / 100 % 100, date % 100, clockOfDigits(digits % 1_000_000), row);
                };
            case WireColumn.ENUM, WireColumn.SET ->
                labelled(
                        column,
                        eventLabels.isEmpty()
                                ? type.labels()
                                : eventLabels.stream()
                                        .map(charsets.named(type.charset())::decode)
                                        .toList());
            case WireColumn.JSON -> (in, row) -> row.addText(BinaryJson.print(BinaryJson.read(in)));
            case WireColumn.COMPRESSED_BLOB, WireColumn.COMPRESSED_VARCHAR -> {
                Reader plain = string(type, charsets);
                yield (in, row) -> plain.add(Zlib.expand(in), row);
            }
            // The binlog omits the trailing zeros of a BINARY.
            case WireColumn.STRING ->
                type.holdsText()
                        ? string(type, charsets)
                        : (in, row) -> Values.addFixed(Arrays.copyOf(in.take(in.remaining()), size), type.name(), row);
            case WireColumn.VARCHAR, WireColumn.BLOB, WireColumn.GEOMETRY, WireColumn.VECTOR -> string(type, charsets);
            default ->
                type.unsigned()
                        ? (in, row) -> Values.addUnsigned(in.little(size), kind, row)
                        : (in, row) -> row.addLong(in.signed(size));
        };
    }

    /** Reads a string. Loads use it too, since they get the same bytes. */
    static Reader string(DataType type, Charsets charsets) {
        Charsets.Decoder decoder = charsets.named(type.holdsText() ? type.charset() : Charsets.BINARY);
        return (in, row) -> decoder.add(in.array(), in.skip(0), in.remaining(), row);
    }

    /**
     * An {@code ENUM} counts from 1, and 0 is the empty string that a non-strict server stores for an invalid label.
     */
    private static Reader labelled(WireColumn column, List<String> labels) {
        return (in, row) -> {
            long number = in.little(column.size());
            if (column.code() == WireColumn.ENUM) {
                row.addText(number == 0 ? "" : labels.get((int) number - 1));
                return;
            }
            StringJoiner members = new StringJoiner(",");
            for (long left = number; left != 0; left &= left - 1) {
                members.add(labels.get(Long.numberOfTrailingZeros(left)));
            }
            row.addText(members.toString());
        };
    }

    /** The digits are {@code hhmmss}, with a sign. */
    private static long clockOfDigits(long digits) {
        return Values.micros(digits / 10_000, digits / 100 % 100, digits % 100, 0);
    }
}
