package io.wakeline.cdc;

import io.wakeline.cdc.bytes.ByteWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Builds rows of one schema, one cell at a time in column order. Each method throws if the value does not fit the
 * column's kind. After {@link #build}, the builder is ready for the next row. Not thread-safe.
 */
public final class RowBuilder {
    private static final long NANOS_PER_DAY = 86_400_000_000_000L;

    private final TableSchema schema;
    private final ByteWriter out = new ByteWriter();
    private int column;
    private boolean anyPresent;

    /** Creates a builder, which can be reused for any number of rows. */
    public RowBuilder(TableSchema schema) {
        this.schema = schema;
        start();
    }

    /** Skips a cell that the source did not send. */
    public RowBuilder addAbsent() {
        next();
        column++;
        return this;
    }

    /** Adds NULL, to a column of any kind. */
    public RowBuilder addNull() {
        next();
        return mark(RowFormat.NULL);
    }

    /** Adds the value of a {@code BOOLEAN} column. */
    public RowBuilder addBoolean(boolean value) {
        require(next() == ValueKind.BOOLEAN);
        out.writeSigned(value ? 1 : 0);
        return mark(RowFormat.VALUE);
    }

    /** Adds an integer of any width. */
    public RowBuilder addLong(long value) {
        ValueKind kind = next();
        require(kind == ValueKind.INT64
                || (kind == ValueKind.INT32 && value == (int) value)
                || (kind == ValueKind.INT16 && value == (short) value));
        out.writeSigned(value);
        return mark(RowFormat.VALUE);
    }

    /** Adds the value of a {@code FLOAT32} column. */
    public RowBuilder addFloat(float value) {
        require(next() == ValueKind.FLOAT32);
        out.writeInt(Float.floatToIntBits(value));
        return mark(RowFormat.VALUE);
    }

    /** Adds the value of a {@code FLOAT64} column. */
    public RowBuilder addDouble(double value) {
        require(next() == ValueKind.FLOAT64);
        out.writeLong(Double.doubleToLongBits(value));
        return mark(RowFormat.VALUE);
    }

    /** Adds the decimal {@code unscaled} times ten to the power of minus {@code scale}, without allocating. */
    public RowBuilder addDecimal(long unscaled, int scale) {
        require(next() == ValueKind.DECIMAL);
        out.writeSigned(2L * scale);
        out.writeSigned(unscaled);
        return mark(RowFormat.VALUE);
    }

    /** Adds the value of a {@code DECIMAL} column. The value keeps its scale. */
    public RowBuilder addDecimal(BigDecimal value) {
        BigInteger unscaled = value.unscaledValue();
        if (unscaled.bitLength() < Long.SIZE) {
            return addDecimal(unscaled.longValue(), value.scale());
        }
        require(next() == ValueKind.DECIMAL);
        out.writeSigned(2L * value.scale() + 1);
        out.writeSized(unscaled.toByteArray());
        return mark(RowFormat.VALUE);
    }

    /** Adds the value of a {@code TEXT} or {@code OTHER} column. */
    public RowBuilder addText(String value) {
        require(next() == ValueKind.TEXT || next() == ValueKind.OTHER);
        out.writeText(value);
        return mark(RowFormat.VALUE);
    }

    /** Adds a binary value, or a text that is already valid UTF-8. */
    public RowBuilder addBytes(byte[] bytes, int offset, int length) {
        ValueKind kind = next();
        require(kind == ValueKind.TEXT || kind == ValueKind.OTHER || kind == ValueKind.BYTES);
        out.writeVarint(length);
        out.write(bytes, offset, length);
        return mark(RowFormat.VALUE);
    }

    /** Adds a UUID from its first and last 64 bits. */
    public RowBuilder addUuid(long high, long low) {
        require(next() == ValueKind.UUID);
        out.writeLong(high);
        out.writeLong(low);
        return mark(RowFormat.VALUE);
    }

    /** Adds a date as days since 1970-01-01. */
    public RowBuilder addDate(long epochDay) {
        require(next() == ValueKind.DATE);
        out.writeSigned(epochDay);
        return mark(RowFormat.VALUE);
    }

    /** Adds a time of day as nanoseconds since midnight. */
    public RowBuilder addTime(long nanoOfDay) {
        require(next() == ValueKind.TIME && nanoOfDay >= 0 && nanoOfDay < NANOS_PER_DAY);
        out.writeSigned(nanoOfDay);
        return mark(RowFormat.VALUE);
    }

    /** Adds an instant, or a timestamp read as UTC. */
    public RowBuilder addTimestamp(long epochSecond, int nano) {
        ValueKind kind = next();
        require((kind == ValueKind.INSTANT || kind == ValueKind.TIMESTAMP) && nano >= 0 && nano < 1_000_000_000);
        out.writeSigned(epochSecond);
        out.writeVarint(nano % 1000 == 0 ? nano / 1000 * 2L : nano * 2L + 1);
        return mark(RowFormat.VALUE);
    }

    /** Adds a value that the column's Java type cannot hold, such as an infinite date. */
    public RowBuilder addSpecial(SpecialValue value) {
        next();
        out.writeText(value.text());
        return mark(RowFormat.SPECIAL);
    }

    /** Copies a cell of the same kind, in whatever state it is. */
    public RowBuilder addCell(Cell cell) {
        require(next() == cell.kind());
        return cell.isPresent() ? mark(cell.copyTo(out)) : addAbsent();
    }

    /** Copies all cells of a row, whose columns must be of the same kinds as the next ones. */
    void addAll(Row row) {
        byte[] packed = row.packed();
        int count = row.schema().size();
        for (int index = 0; index < count; index++) {
            int state = RowFormat.state(packed, index);
            if (state == RowFormat.ABSENT) {
                column++;
            } else {
                mark(state);
            }
        }
        if (!row.isEmpty()) {
            out.write(packed, RowFormat.stateBytes(count), packed.length - RowFormat.stateBytes(count));
        }
    }

    /** Adds NULL for null, a {@link Cell}, a {@link SpecialValue}, or a value of the Java type of the column's kind. */
    public RowBuilder add(@Nullable Object value) {
        ValueKind kind = next();
        if (value == null) {
            return addNull();
        } else if (value instanceof Cell cell) {
            return addCell(cell);
        } else if (value instanceof SpecialValue special) {
            return addSpecial(special);
        } else if (value instanceof Boolean truth) {
            return addBoolean(truth);
        } else if (value instanceof Long || value instanceof Integer || value instanceof Short) {
            return addLong(((Number) value).longValue());
        } else if (value instanceof Float number) {
            return addFloat(number);
        } else if (value instanceof Double number) {
            return addDouble(number);
        } else if (value instanceof BigDecimal number) {
            return addDecimal(number);
        } else if (value instanceof String text) {
            return addText(text);
        } else if (value instanceof byte[] bytes && kind == ValueKind.BYTES) {
            return addBytes(bytes, 0, bytes.length);
        } else if (value instanceof UUID uuid) {
            return addUuid(uuid.getMostSignificantBits(), uuid.getLeastSignificantBits());
        } else if (value instanceof LocalDate date) {
            return addDate(date.toEpochDay());
        } else if (value instanceof LocalTime time) {
            return addTime(time.toNanoOfDay());
        } else if (value instanceof LocalDateTime time && kind == ValueKind.TIMESTAMP) {
            Instant asUtc = time.toInstant(ZoneOffset.UTC);
            return addTimestamp(asUtc.getEpochSecond(), asUtc.getNano());
        } else if (value instanceof Instant time && kind == ValueKind.INSTANT) {
            return addTimestamp(time.getEpochSecond(), time.getNano());
        }
        throw misfit();
    }

    /** Returns the finished row and starts the next one. Throws unless a cell was added for every column. */
    public Row build() {
        if (column != schema.size()) {
            throw miscount();
        }
        Row row = anyPresent ? new Row(schema, out.toByteArray()) : Row.empty(schema);
        start();
        return row;
    }

    private void start() {
        column = 0;
        anyPresent = false;
        out.clear();
        for (int left = RowFormat.stateBytes(schema.size()); left > 0; left--) {
            out.write(0);
        }
    }

    private ValueKind next() {
        if (column == schema.size()) {
            throw miscount();
        }
        return schema.kind(column);
    }

    private RowBuilder mark(int state) {
        out.array()[column >> 2] |= (byte) (state << ((column & 3) << 1));
        anyPresent = true;
        column++;
        return this;
    }

    private void require(boolean fits) {
        if (!fits) {
            throw misfit();
        }
    }

    private WakelineException misfit() {
        return new WakelineException("The value given for column "
                + schema.columns().get(column).name() + " of " + schema.table() + " does not fit " + next());
    }

    private WakelineException miscount() {
        return new WakelineException("A row of " + schema + " needs exactly " + schema.size() + " cells");
    }
}
