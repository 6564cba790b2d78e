package io.wakeline.cdc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One column of one row. It holds a value, holds NULL, or is not present because the source did not send it.
 *
 * <p>Each typed accessor throws a {@link RowMismatchException} unless the cell holds an ordinary value of a matching
 * kind, so NULL, a missing cell and a {@link SpecialValue} are never mistaken for zero. Accessors that return
 * primitives do not allocate.
 */
public final class Cell {
    private final TableSchema schema;
    private final int index;
    private final int state;
    private final byte[] row;
    private final int start;
    private final int end;

    Cell(TableSchema schema, int index, byte[] row, int start, int end) {
        this.schema = schema;
        this.index = index;
        this.state = RowFormat.state(row, index);
        this.row = row;
        this.start = start;
        this.end = end;
    }

    /** Returns the column that this cell belongs to. */
    public Column column() {
        return schema.columns().get(index);
    }

    /** Returns the value kind of this cell's column, whether or not the cell holds a value. */
    public ValueKind kind() {
        return schema.kind(index);
    }

    /** Whether the source sent this cell, as a value or as NULL. */
    public boolean isPresent() {
        return state != RowFormat.ABSENT;
    }

    /** Whether the source has sent NULL. A cell that was not sent is not NULL. */
    public boolean isNull() {
        return state == RowFormat.NULL;
    }

    /** Returns whether this cell is present and not NULL. */
    public boolean hasValue() {
        return state >= RowFormat.VALUE;
    }

    /** Returns whether this cell holds a {@link SpecialValue}. */
    public boolean isSpecial() {
        return state == RowFormat.SPECIAL;
    }

    /**
     * Returns the value as the Java type of its {@link ValueKind}, as a {@link SpecialValue}, or as null for NULL.
     *
     * @throws WakelineException if the cell is not present
     */
    public @Nullable Object value() {
        if (isNull()) {
            return null;
        }
        if (isSpecial()) {
            return new SpecialValue(utf8());
        }
        return switch (kind()) {
            case BOOLEAN -> asBoolean();
            case INT16, INT32 -> Integer.valueOf((int) asLong());
            case INT64 -> asLong();
            case FLOAT32 -> asFloat();
            case FLOAT64 -> asDouble();
            case DECIMAL -> asDecimal();
            case TEXT, OTHER -> asText();
            case BYTES -> asBytes();
            case UUID -> new UUID(uuidHigh(), uuidLow());
            case DATE -> LocalDate.ofEpochDay(epochDay());
            case TIME -> LocalTime.ofNanoOfDay(nanoOfDay());
            case TIMESTAMP -> LocalDateTime.ofEpochSecond(epochSecond(), nano(), ZoneOffset.UTC);
            case INSTANT -> Instant.ofEpochSecond(epochSecond(), nano());
        };
    }

    /**
     * Returns a value of any kind as exact text: decimals without an exponent, times in ISO 8601, bytes in Base64.
     * Throws if the cell is NULL or not present.
     */
    public String asText() {
        if (isSpecial() || (hasValue() && (kind() == ValueKind.TEXT || kind() == ValueKind.OTHER))) {
            return utf8();
        }
        ByteWriter text = new ByteWriter();
        writeText(text);
        return new String(text.array(), 0, text.size(), ISO_8859_1);
    }

    /** Appends {@link #asText} in UTF-8, without creating a string. */
    public void writeText(ByteWriter out) {
        if (isSpecial()) {
            out.write(utf8().getBytes(UTF_8));
        } else {
            TextForms.write(this, out);
        }
    }

    /** Returns whether this cell's column has a PostgreSQL array type. */
    public boolean isArray() {
        return ArrayColumn.isArray(column().type());
    }

    /**
     * Returns an array's elements, each as a cell of the element kind, which may be NULL. In a multidimensional array,
     * each element is itself an array. Elements of a domain, an enum or any other type without a Java counterpart are
     * text.
     */
    public List<Cell> elements() {
        require(isArray());
        return schema.array(index).elements(utf8());
    }

    /**
     * Returns the value of a {@code BOOLEAN}. Like all typed accessors, throws for another kind, for NULL and for a
     * special value.
     */
    public boolean asBoolean() {
        require(kind() == ValueKind.BOOLEAN);
        return row[start] != 0;
    }

    /** Returns the value of an {@code INT16}, {@code INT32} or {@code INT64}. */
    public long asLong() {
        ValueKind kind = kind();
        require(kind == ValueKind.INT64 || kind == ValueKind.INT32 || kind == ValueKind.INT16);
        return RowFormat.signed(row, start);
    }

    /** The value of a {@code FLOAT32}. */
    public float asFloat() {
        require(kind() == ValueKind.FLOAT32);
        return Float.intBitsToFloat(ByteReader.intAt(row, start));
    }

    /** The value of a {@code FLOAT64}. */
    public double asDouble() {
        require(kind() == ValueKind.FLOAT64);
        return Double.longBitsToDouble(ByteReader.longAt(row, start));
    }

    /** The value of a {@code DECIMAL}, with the scale that the source gave it. */
    public BigDecimal asDecimal() {
        if (isCompactDecimal()) {
            return BigDecimal.valueOf(unscaledLong(), scale());
        }
        int digits = RowFormat.afterVarint(row, RowFormat.afterVarint(row, start));
        return new BigDecimal(new BigInteger(row, digits, end - digits), scale());
    }

    /** Whether a decimal's unscaled value fits in a long. */
    public boolean isCompactDecimal() {
        require(kind() == ValueKind.DECIMAL);
        return (RowFormat.signed(row, start) & 1) == 0;
    }

    /** The unscaled value of a {@linkplain #isCompactDecimal compact} decimal. */
    public long unscaledLong() {
        require(isCompactDecimal());
        return RowFormat.signed(row, RowFormat.afterVarint(row, start));
    }

    /**
     * Returns a decimal's scale: the number of digits after the point. Negative if the decimal is rounded to tens or
     * more.
     */
    public int scale() {
        require(kind() == ValueKind.DECIMAL);
        return (int) (RowFormat.signed(row, start) >> 1);
    }

    /** Returns the most significant 64 bits of a UUID, without allocating. */
    public long uuidHigh() {
        require(kind() == ValueKind.UUID);
        return ByteReader.longAt(row, start);
    }

    /** Returns the least significant 64 bits of a UUID. */
    public long uuidLow() {
        require(kind() == ValueKind.UUID);
        return ByteReader.longAt(row, start + 8);
    }

    /** A date as days since 1970-01-01. */
    public long epochDay() {
        require(kind() == ValueKind.DATE);
        return RowFormat.signed(row, start);
    }

    /** A time of day as nanoseconds since midnight. */
    public long nanoOfDay() {
        require(kind() == ValueKind.TIME);
        return RowFormat.signed(row, start);
    }

    /** The seconds since 1970 of an instant, or of a timestamp read as UTC. */
    public long epochSecond() {
        require(kind() == ValueKind.INSTANT || kind() == ValueKind.TIMESTAMP);
        return RowFormat.signed(row, start);
    }

    /** The nanoseconds after {@link #epochSecond}. */
    public int nano() {
        require(kind() == ValueKind.INSTANT || kind() == ValueKind.TIMESTAMP);
        int fraction = (int) RowFormat.varint(row, RowFormat.afterVarint(row, start));
        return (fraction & 1) == 0 ? (fraction >> 1) * 1000 : fraction >> 1;
    }

    /** Returns a copy of a binary value, or the UTF-8 bytes of a text. */
    public byte[] asBytes() {
        return Arrays.copyOfRange(row, end - byteLength(), end);
    }

    /** The length of {@link #asBytes}. */
    public int byteLength() {
        ValueKind kind = kind();
        require(kind == ValueKind.TEXT || kind == ValueKind.OTHER || kind == ValueKind.BYTES);
        return end - RowFormat.afterVarint(row, start);
    }

    /** Appends {@link #asBytes}, without an intermediate copy. */
    public void writeBytes(ByteWriter out) {
        int length = byteLength();
        out.write(row, end - length, length);
    }

    /**
     * Returns whether both cells are in the same state and hold exactly the same value. Decimals must also have the
     * same scale.
     */
    public boolean sameAs(Cell other) {
        return state == other.state
                && (!hasValue()
                        || (kind() == other.kind()
                                && Arrays.equals(row, start, end, other.row, other.start, other.end)));
    }

    /**
     * Returns whether this cell holds the value that a user has typed as text. For a decimal, {@code 1.50} also matches
     * {@code 1.5}.
     */
    public boolean holds(String text) {
        return hasValue() && ValueTexts.parse(column().type(), text).equals(Optional.of(ValueTexts.of(this)));
    }

    /**
     * Returns the value as text, or {@code NULL} or {@code (not present)}. The result exposes row data, so take care
     * when logging it.
     */
    @Override
    public String toString() {
        return hasValue() ? asText() : isNull() ? "NULL" : "(not present)";
    }

    TableName table() {
        return schema.table();
    }

    /** Appends the packed value and returns its state. */
    int copyTo(ByteWriter out) {
        if (hasValue()) {
            out.write(row, start, end - start);
        }
        return state;
    }

    private String utf8() {
        int text = RowFormat.afterVarint(row, start);
        return new String(row, text, end - text, UTF_8);
    }

    private void require(boolean kindFits) {
        if (state != RowFormat.VALUE || !kindFits) {
            throw misread();
        }
    }

    private RowMismatchException misread() {
        String reason = switch (state) {
            case RowFormat.ABSENT -> "is not present: the source did not send it. Check isPresent() first";
            case RowFormat.NULL -> "is NULL. Check hasValue() first";
            case RowFormat.SPECIAL -> "holds a special value. Check isSpecial() first, or use value()";
            default -> "is " + kind() + ", which this accessor does not read";
        };
        return new RowMismatchException("Column " + column().name() + " of " + schema.table() + " " + reason);
    }
}
