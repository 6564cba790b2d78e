package io.wakeline.cdc.iceberg.internal.schema;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.SpecialValue;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.function.IntSupplier;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/**
 * Maps the source's types to Iceberg's, and its values to Iceberg's internal form: days for a date, microseconds for a timestamp, a
 * {@link CharSequence} for a string and a {@link ByteBuffer} for bytes.
 */
public final class Values {
    private static final int MAX_DIGITS = 38;

    private Values() {}

    /**
     * UUIDs and times of day become strings. Iceberg compares its UUIDs as signed numbers, so filters on them lose rows, and Spark
     * refuses any table that has a time column.
     *
     * @param newId gives the field id of a list's elements
     */
    public static Type typeOf(ColumnType type, IntSupplier newId) {
        return switch (type.kind()) {
            case BOOLEAN -> Types.BooleanType.get();
            case INT16, INT32 -> Types.IntegerType.get();
            case INT64 -> Types.LongType.get();
            case FLOAT32 -> Types.FloatType.get();
            case FLOAT64 -> Types.DoubleType.get();
            case DECIMAL -> decimalTypeOf(type);
            case BYTES -> Types.BinaryType.get();
            case DATE -> Types.DateType.get();
            case TIMESTAMP -> Types.TimestampType.withoutZone();
            case INSTANT -> Types.TimestampType.withZone();
            case TEXT, UUID, TIME -> Types.StringType.get();
            case OTHER ->
                type.element()
                        .<Type>map(element -> Types.ListType.ofOptional(newId.getAsInt(), typeOf(element, newId)))
                        .orElse(Types.StringType.get());
        };
    }

    /**
     * The value of a cell in a field of this type. It is null for NULL, and for a cell that is not present.
     *
     * @throws ValueRefusedException if the type cannot hold it exactly
     */
    public static @Nullable Object of(Cell cell, Type type) {
        if (!cell.hasValue()) {
            return null;
        } else if (type.typeId() == Type.TypeID.STRING) {
            // Parquet's writer takes the bytes of a Utf8 as they are, so the text is never decoded.
            return cell.kind() == ValueKind.TEXT && !cell.isSpecial() ? new Utf8(cell.asBytes()) : cell.asText();
        } else if (cell.isSpecial()) {
            throw new ValueRefusedException();
        }
        try {
            return switch (type.typeId()) {
                case BOOLEAN -> cell.asBoolean();
                case INTEGER -> Math.toIntExact(cell.asLong());
                case LONG -> cell.asLong();
                case FLOAT -> cell.asFloat();
                case DOUBLE -> cell.kind() == ValueKind.FLOAT32 ? cell.asFloat() : cell.asDouble();
                case DECIMAL -> decimalOf(cell, (Types.DecimalType) type);
                case BINARY -> ByteBuffer.wrap(cell.asBytes());
                case DATE -> Math.toIntExact(cell.epochDay());
                case TIMESTAMP -> microsOf(cell);
                case LIST -> listOf(cell, type.asListType().elementType());
                default -> throw new ValueRefusedException();
            };
        } catch (ArithmeticException outOfRange) {
            throw new ValueRefusedException();
        }
    }

    /** A stored value as {@link Cell#value} gives it for a column of this type, so that it can be held against {@link Bounds}. */
    public static @Nullable Object toSource(@Nullable Object stored, ColumnType type) {
        if (stored instanceof Number number && !(stored instanceof BigDecimal)) {
            return switch (type.kind()) {
                case INT16, INT32 -> number.intValue();
                case FLOAT32 -> number.floatValue();
                case DATE -> DateTimeUtil.dateFromDays(number.intValue());
                case TIMESTAMP -> DateTimeUtil.timestampFromMicros(number.longValue());
                case INSTANT ->
                    DateTimeUtil.timestamptzFromMicros(number.longValue()).toInstant();
                default -> number;
            };
        } else if (stored instanceof CharSequence text) {
            return parse(text.toString(), type.kind());
        }
        return stored instanceof ByteBuffer bytes ? ByteBuffers.toByteArray(bytes) : stored;
    }

    /** A text that two stored values of one field share only if they are equal. */
    public static String textOf(@Nullable Object stored, ColumnType type) {
        if (stored instanceof List<?> elements) {
            ColumnType element = type.element().orElse(type);
            return elements.stream().map(each -> textOf(each, element)).toList().toString();
        }
        Object value = stored instanceof CharSequence || stored instanceof BigDecimal ? stored : toSource(stored, type);
        String text = value instanceof byte[] bytes ? Base64.getEncoder().encodeToString(bytes) : String.valueOf(value);
        return value == null ? "NULL" : "'" + text.replace("'", "''") + "'";
    }

    private static Object parse(String text, ValueKind kind) {
        try {
            return switch (kind) {
                case UUID -> UUID.fromString(text);
                case TIME -> LocalTime.parse(text);
                case DECIMAL -> new BigDecimal(text);
                default -> text;
            };
        } catch (IllegalArgumentException | DateTimeException special) {
            return new SpecialValue(text);
        }
    }

    /** Iceberg's scale is never negative, nor above its precision. */
    private static Type decimalTypeOf(ColumnType type) {
        int digits = Math.max(type.precision() - Math.min(type.scale(), 0), type.scale());
        return type.precision() == ColumnType.UNLIMITED || digits > MAX_DIGITS
                ? Types.StringType.get()
                : Types.DecimalType.of(digits, Math.max(type.scale(), 0));
    }

    private static BigDecimal decimalOf(Cell cell, Types.DecimalType type) {
        BigDecimal value = cell.asDecimal().setScale(type.scale(), RoundingMode.UNNECESSARY);
        if (value.precision() > type.precision()) {
            throw new ValueRefusedException();
        }
        return value;
    }

    private static long microsOf(Cell cell) {
        if (cell.nano() % 1000 != 0) {
            throw new ValueRefusedException();
        }
        return Math.addExact(Math.multiplyExact(cell.epochSecond(), 1_000_000L), cell.nano() / 1000);
    }

    /** A list has one dimension, and no lower bound such as that of {@code [0:1]={7,8}}. */
    private static List<@Nullable Object> listOf(Cell array, Type element) {
        List<Cell> cells = array.elements();
        if (array.asText().startsWith("[") || cells.stream().anyMatch(Cell::isArray)) {
            throw new ValueRefusedException();
        }
        List<@Nullable Object> values = new ArrayList<>(cells.size());
        cells.forEach(cell -> values.add(of(cell, element)));
        return values;
    }
}
