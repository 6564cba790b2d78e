package io.wakeline.cdc.jdbc.internal.dialect;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.spi.Fit;
import java.math.BigDecimal;
import java.util.UUID;

/**
 * Decides from two types' kinds and limits whether a target column holds a value exactly. Databases silently round,
 * truncate and pad.
 */
public final class ValueRange {
    private ValueRange() {}

    /** A pair that is not listed here is refused. */
    public static Fit fit(ColumnType source, ColumnType target) {
        ValueKind kind = source.kind();
        boolean comparable = switch (target.kind()) {
            case INT16, INT32, INT64, DECIMAL, FLOAT32, FLOAT64 -> isNumber(kind) || kind == ValueKind.BOOLEAN;
            case DATE, TIMESTAMP, INSTANT ->
                kind == ValueKind.DATE || kind == ValueKind.TIMESTAMP || kind == ValueKind.INSTANT;
            case TEXT -> kind != ValueKind.BYTES;
            case BOOLEAN, BYTES, UUID, TIME -> kind == target.kind();
            case OTHER -> false;
        };
        if (!comparable) {
            return Fit.Known.NEVER;
        } else if (pads(target)) {
            // Padding is harmless if the source's type has a fixed length too.
            return isFixedLength(source)
                    ? cell -> length(cell) <= target.precision()
                    : cell -> length(cell) == target.precision();
        }
        return always(source, target) ? Fit.Known.ALWAYS : cell -> holds(target, cell);
    }

    public static boolean isNumber(ValueKind kind) {
        return isInteger(kind) || kind == ValueKind.DECIMAL || kind == ValueKind.FLOAT32 || kind == ValueKind.FLOAT64;
    }

    public static boolean isInteger(ValueKind kind) {
        return kind == ValueKind.INT16 || kind == ValueKind.INT32 || kind == ValueKind.INT64;
    }

    public static boolean isText(ValueKind kind) {
        return kind == ValueKind.TEXT || kind == ValueKind.OTHER;
    }

    /** Whether it is SQL's {@code CHAR}, which PostgreSQL gives with its padding and MySQL without. */
    public static boolean isFixedLength(ColumnType type) {
        return type.kind() == ValueKind.TEXT && type.sourceName().matches("char|(char|character)\\(\\d+\\)");
    }

    /** Compares type names. The target omits a type's schema if that is on its search path. */
    public static boolean isNamed(ColumnType has, String name) {
        return name.equalsIgnoreCase(has.sourceName()) || name.endsWith("." + has.sourceName());
    }

    /** Whether every value of the source's type is within the limits of the target's type. */
    public static boolean always(ColumnType source, ColumnType target) {
        return (source.widensTo(target) && !pads(target))
                || target.kind() == ValueKind.OTHER
                || (target.kind() == ValueKind.TEXT && target.precision() == ColumnType.UNLIMITED);
    }

    private static boolean pads(ColumnType target) {
        return target.kind() == ValueKind.TEXT && target.sourceName().startsWith("character(");
    }

    private static long length(Cell cell) {
        return cell.asText().codePoints().count();
    }

    public static boolean holds(ColumnType target, Cell cell) {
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
            case TEXT -> target.precision() == ColumnType.UNLIMITED || length(cell) <= target.precision();
            case DATE ->
                cell.isSpecial()
                        ? !cell.asText().matches(".* .*[1-9].*")
                        : (kind != ValueKind.TIMESTAMP && kind != ValueKind.INSTANT)
                                || (cell.epochSecond() % 86_400 == 0 && cell.nano() == 0);
            case TIME, TIMESTAMP, INSTANT -> {
                long nanos = kind == ValueKind.TIME
                        ? cell.nanoOfDay()
                        : kind == ValueKind.TIMESTAMP || kind == ValueKind.INSTANT ? cell.nano() : 0;
                yield cell.isSpecial()
                        ? cell.asText().replaceFirst("[^.]*\\.?", "").length() <= Math.max(0, target.precision())
                        : nanos % (long) Math.pow(10, 9 - Math.min(9, Math.max(0, target.precision()))) == 0;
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
