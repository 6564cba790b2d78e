package io.wakeline.cdc;

import java.util.UUID;

/**
 * Compares values of the kinds that every database sorts the same way. Text is excluded, because its order depends on a
 * collation.
 */
public final class ValueOrder {
    private ValueOrder() {}

    /** Whether values of this kind can be {@linkplain #compare compared} here. */
    public static boolean isKnown(ValueKind kind) {
        return switch (kind) {
            case BOOLEAN, INT16, INT32, INT64, DECIMAL, UUID, DATE, TIME, TIMESTAMP, INSTANT -> true;
            case FLOAT32, FLOAT64, TEXT, BYTES, OTHER -> false;
        };
    }

    /** Compares two values of one such kind. A UUID counts as 16 unsigned bytes, and NaN sorts after infinity. */
    @SuppressWarnings("unchecked")
    public static int compare(Object one, Object other) {
        if (one instanceof SpecialValue || other instanceof SpecialValue) {
            return Integer.compare(rank(one), rank(other));
        } else if (one instanceof UUID first && other instanceof UUID second) {
            int high = Long.compareUnsigned(first.getMostSignificantBits(), second.getMostSignificantBits());
            return high != 0
                    ? high
                    : Long.compareUnsigned(first.getLeastSignificantBits(), second.getLeastSignificantBits());
        }
        return ((Comparable<Object>) one).compareTo(other);
    }

    private static int rank(Object value) {
        return !(value instanceof SpecialValue)
                ? 0
                : value.equals(SpecialValue.NEGATIVE_INFINITY) ? -1 : value.equals(SpecialValue.NAN) ? 2 : 1;
    }
}
