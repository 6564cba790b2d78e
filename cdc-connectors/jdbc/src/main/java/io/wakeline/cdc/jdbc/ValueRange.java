package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.spi.Dialect;
import java.math.BigDecimal;

/** Says whether a target column holds a value exactly. Databases round, cut and pad without a word. */
final class ValueRange {
    private ValueRange() {}

    /** Whether the target would convert values in a way that {@link #holds} cannot foresee. */
    static boolean never(ColumnType source, ColumnType target, Dialect dialect) {
        boolean isText = (source.kind() == ValueKind.TEXT || source.kind() == ValueKind.OTHER)
                && !source.sourceName().equals(target.sourceName());
        return dialect.alters(source, target)
                || switch (target.kind()) {
                    case TEXT, BYTES -> false;
                    case OTHER ->
                        source.kind() == ValueKind.OTHER
                                && target.sourceName().contains("(")
                                && !source.sourceName().equals(target.sourceName())
                                && withoutLimits(source).equals(withoutLimits(target));
                    case TIME -> source.kind() != ValueKind.TIME;
                    default -> isText;
                };
    }

    /** Whether values need no look, because the target's type holds all of the source's. */
    static boolean always(ColumnType source, ColumnType target) {
        return (source.widensTo(target) && !pads(target))
                || target.kind() == ValueKind.OTHER
                || (target.kind() == ValueKind.TEXT && target.precision() == ColumnType.UNLIMITED);
    }

    private static boolean pads(ColumnType target) {
        return target.kind() == ValueKind.TEXT && target.sourceName().startsWith("character(");
    }

    private static String withoutLimits(ColumnType type) {
        return type.sourceName().replaceAll("\\([^)]*\\)", "");
    }

    static boolean holds(ColumnType target, Cell cell) {
        ValueKind kind = cell.isSpecial() ? ValueKind.OTHER : cell.kind();
        return switch (target.kind()) {
            case INT16, INT32, INT64, DECIMAL, FLOAT32, FLOAT64 ->
                switch (kind) {
                    case INT16, INT32, INT64 -> holds(target, BigDecimal.valueOf(cell.asLong()));
                    case DECIMAL -> holds(target, cell.asDecimal());
                    case FLOAT32, FLOAT64 -> {
                        double value = kind == ValueKind.FLOAT32 ? cell.asFloat() : cell.asDouble();
                        yield !Double.isFinite(value)
                                || holds(target, BigDecimal.valueOf(value))
                                || (target.kind() == ValueKind.FLOAT32 && (double) (float) value == value);
                    }
                    default -> true;
                };
            case TEXT -> {
                long spare = target.precision() - cell.asText().codePoints().count();
                yield target.precision() == ColumnType.UNLIMITED || spare == 0 || (spare > 0 && !pads(target));
            }
            case DATE ->
                (kind != ValueKind.TIMESTAMP && kind != ValueKind.INSTANT)
                        || (cell.epochSecond() % 86_400 == 0 && cell.nano() == 0);
            case TIME, TIMESTAMP, INSTANT -> {
                long nanos = kind == ValueKind.TIME
                        ? cell.nanoOfDay()
                        : kind == ValueKind.TIMESTAMP || kind == ValueKind.INSTANT ? cell.nano() : 0;
                yield nanos % (long) Math.pow(10, 9 - Math.min(9, Math.max(0, target.precision()))) == 0;
            }
            default -> true;
        };
    }

    private static boolean holds(ColumnType target, BigDecimal value) {
        BigDecimal plain = value.stripTrailingZeros();
        return switch (target.kind()) {
            case FLOAT32 ->
                Float.isFinite(value.floatValue())
                        && new BigDecimal(Float.toString(value.floatValue())).compareTo(value) == 0;
            case FLOAT64 ->
                Double.isFinite(value.doubleValue())
                        && BigDecimal.valueOf(value.doubleValue()).compareTo(value) == 0;
            case DECIMAL ->
                target.precision() == ColumnType.UNLIMITED
                        || plain.signum() == 0
                        || (plain.scale() <= target.scale()
                                && plain.precision() - plain.scale() <= target.precision() - target.scale());
            default ->
                plain.scale() <= 0
                        && plain.toBigInteger().bitLength()
                                < (target.kind() == ValueKind.INT16 ? 16 : target.kind() == ValueKind.INT32 ? 32 : 64);
        };
    }
}
