package io.wakeline.cdc.flink;

import com.google.common.math.LongMath;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** Maps column types and values to Flink's. A converter throws rather than round or truncate a value. */
final class FlinkTypes {
    /** Flink counts a time of day in milliseconds, whatever its precision. */
    private static final int TIME_DIGITS = 3;

    private static final int NANO_DIGITS = 9;
    private static final Set<ValueKind> INTEGERS = Set.of(ValueKind.INT16, ValueKind.INT32, ValueKind.INT64);

    private FlinkTypes() {}

    /** Returns the closest type that holds the column's ordinary values, or STRING if Flink has none. */
    static DataType of(ColumnType type) {
        int digits = type.precision() == ColumnType.UNLIMITED ? NANO_DIGITS : Math.min(type.precision(), NANO_DIGITS);
        return switch (type.kind()) {
            case BOOLEAN -> DataTypes.BOOLEAN();
            case INT16 -> DataTypes.SMALLINT();
            case INT32 -> DataTypes.INT();
            case INT64 -> DataTypes.BIGINT();
            case FLOAT32 -> DataTypes.FLOAT();
            case FLOAT64 -> DataTypes.DOUBLE();
            case DECIMAL ->
                type.scale() >= 0 && type.scale() <= type.precision() && type.precision() <= DecimalType.MAX_PRECISION
                        ? DataTypes.DECIMAL(type.precision(), type.scale())
                        : DataTypes.STRING();
            case TEXT, UUID -> DataTypes.STRING();
            case BYTES -> DataTypes.BYTES();
            case DATE -> DataTypes.DATE();
            case TIME -> digits <= TIME_DIGITS ? DataTypes.TIME(digits) : DataTypes.STRING();
            case TIMESTAMP -> DataTypes.TIMESTAMP(digits);
            case INSTANT -> DataTypes.TIMESTAMP_LTZ(digits);
            case OTHER ->
                type.element().map(element -> DataTypes.ARRAY(of(element))).orElse(DataTypes.STRING());
        };
    }

    /** Empty if the Flink type cannot hold the column's kind of value. A string type accepts any kind. */
    static Optional<Function<Cell, @Nullable Object>> converter(ColumnType from, LogicalType to) {
        ValueKind kind = from.kind();
        boolean integer = INTEGERS.contains(kind);
        Function<Cell, Object> ofValue = switch (to.getTypeRoot()) {
            case CHAR, VARCHAR ->
                kind == ValueKind.TEXT
                        ? cell -> StringData.fromBytes(cell.asBytes())
                        : cell -> StringData.fromString(cell.asText());
            case BOOLEAN -> kind == ValueKind.BOOLEAN ? Cell::asBoolean : null;
            case SMALLINT -> integer ? cell -> BigDecimal.valueOf(cell.asLong()).shortValueExact() : null;
            case INTEGER -> integer ? cell -> Math.toIntExact(cell.asLong()) : null;
            case BIGINT -> integer ? Cell::asLong : null;
            case FLOAT -> kind == ValueKind.FLOAT32 ? Cell::asFloat : null;
            case DOUBLE ->
                kind == ValueKind.FLOAT64
                        ? Cell::asDouble
                        : kind == ValueKind.FLOAT32 ? cell -> (double) cell.asFloat() : null;
            case DECIMAL ->
                integer || kind == ValueKind.DECIMAL
                        ? cell -> decimal(
                                integer ? BigDecimal.valueOf(cell.asLong()) : cell.asDecimal(), (DecimalType) to)
                        : null;
            case BINARY, VARBINARY -> kind == ValueKind.BYTES ? Cell::asBytes : null;
            case DATE -> kind == ValueKind.DATE ? cell -> Math.toIntExact(cell.epochDay()) : null;
            case TIME_WITHOUT_TIME_ZONE ->
                kind == ValueKind.TIME ? cell -> (int) (exact(cell.nanoOfDay(), TIME_DIGITS) / 1_000_000) : null;
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                kind == ValueKind.TIMESTAMP ? timestamp(LogicalTypeChecks.getPrecision(to)) : null;
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                kind == ValueKind.INSTANT ? timestamp(LogicalTypeChecks.getPrecision(to)) : null;
            case ARRAY ->
                from.element()
                        .flatMap(element -> converter(element, ((ArrayType) to).getElementType()))
                        .map(FlinkTypes::array)
                        .orElse(null);
            default -> null;
        };
        boolean takesSpecial = to.is(LogicalTypeFamily.CHARACTER_STRING);
        return Optional.ofNullable(ofValue).map(convert -> cell -> {
            if (cell.hasValue() ? cell.isSpecial() && !takesSpecial : !to.isNullable()) {
                throw new ValueRefusedException();
            }
            return cell.hasValue() ? convert.apply(cell) : null;
        });
    }

    private static Object decimal(BigDecimal value, DecimalType type) {
        DecimalData decimal =
                DecimalData.fromBigDecimal(value.setScale(type.getScale()), type.getPrecision(), type.getScale());
        if (decimal == null) {
            throw new ValueRefusedException();
        }
        return decimal;
    }

    private static Function<Cell, Object> timestamp(int digits) {
        return cell -> {
            int nano = (int) exact(cell.nano(), digits);
            return TimestampData.fromEpochMillis(
                    Math.addExact(Math.multiplyExact(cell.epochSecond(), 1000), nano / 1_000_000), nano % 1_000_000);
        };
    }

    /** Refuses nested arrays, since the Flink type has only one dimension. */
    private static Function<Cell, Object> array(Function<Cell, @Nullable Object> element) {
        return cell -> {
            List<Cell> elements = cell.elements();
            if (elements.stream().anyMatch(Cell::isArray)) {
                throw new ValueRefusedException();
            }
            return new GenericArrayData(elements.stream().map(element).toArray());
        };
    }

    private static long exact(long nanos, int digits) {
        if (nanos % LongMath.pow(10, NANO_DIGITS - digits) != 0) {
            throw new ValueRefusedException();
        }
        return nanos;
    }
}
