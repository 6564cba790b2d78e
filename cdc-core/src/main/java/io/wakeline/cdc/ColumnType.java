package io.wakeline.cdc;

import java.util.Optional;

/**
 * A column's type.
 *
 * @param precision a decimal's digits, a text's characters or a time's fractional digits; {@link #UNLIMITED} if the
 *     source declares none
 * @param scale a decimal's digits after the point, which may be negative; 0 where the precision is unlimited
 * @param sourceName the type as the source spells it, or empty
 */
public record ColumnType(ValueKind kind, int precision, int scale, String sourceName) {
    public static final int UNLIMITED = -1;

    /** The type of a column that an extraction map delivers as text. */
    public static final ColumnType MAPPED_TEXT = new ColumnType(ValueKind.TEXT, UNLIMITED, 0, "mapped as text");

    static final String MASKED = "masked";

    private static final String ZERO_DATES_AS_NULL = " with zero dates as NULL";

    /** Returns a type of this kind with unlimited precision and no source name. */
    public static ColumnType of(ValueKind kind) {
        return new ColumnType(kind, UNLIMITED, 0, "");
    }

    /** Returns a decimal type with {@code precision} digits, of which {@code scale} follow the point. */
    public static ColumnType decimal(int precision, int scale) {
        return new ColumnType(ValueKind.DECIMAL, precision, scale, "");
    }

    /**
     * Returns the type of the {@linkplain Cell#elements elements} if this is a PostgreSQL array type, and otherwise
     * empty.
     */
    public Optional<ColumnType> element() {
        return ArrayColumn.isArray(this) ? Optional.of(ArrayColumn.elementOf(this)) : Optional.empty();
    }

    /** Returns whether text typed by a user can be parsed as a value of this kind. */
    public boolean accepts(String text) {
        return ValueTexts.parse(this, text).isPresent();
    }

    /** Whether a {@link Mask} has replaced the column's values. */
    public boolean isMasked() {
        return kind == ValueKind.TEXT && sourceName.equals(MASKED);
    }

    /** Whether a map has {@linkplain ExtractionMap#zeroDatesAsNull put NULL} in place of its zero dates. */
    public boolean hasZeroDatesAsNull() {
        return sourceName.endsWith(ZERO_DATES_AS_NULL);
    }

    /**
     * Whether a cell holds MySQL's {@code 0000-00-00}, with a zero time of day or none. A date that is only partly zero
     * does not count.
     */
    public static boolean isZeroDate(Cell cell) {
        return cell.isSpecial() && cell.asText().matches("0000-00-00( 00:00:00)?");
    }

    ColumnType withZeroDatesAsNull() {
        return new ColumnType(kind, precision, scale, sourceName + ZERO_DATES_AS_NULL);
    }

    /**
     * Whether the other type holds every value of this one, with the same meaning. These are the only type changes that
     * can be applied in place; any other causes a reload of the table.
     */
    public boolean widensTo(ColumnType other) {
        if (isMasked() != other.isMasked()) {
            return false;
        }
        boolean asPrecise = other.precision == UNLIMITED || (precision != UNLIMITED && other.precision >= precision);
        return switch (kind) {
            case INT16 -> other.kind == kind || other.kind == ValueKind.INT32 || other.kind == ValueKind.INT64;
            case INT32 -> other.kind == kind || other.kind == ValueKind.INT64;
            case DECIMAL -> other.kind == kind && asPrecise && (other.precision == UNLIMITED || other.scale == scale);
            case OTHER -> equals(other);
            default -> other.kind == kind && asPrecise;
        };
    }

    @Override
    public String toString() {
        return sourceName.isEmpty() ? kind.name() : sourceName;
    }
}
