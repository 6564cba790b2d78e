package io.wakeline.cdc;

/**
 * A value that is legal at the source and that its column's Java type cannot hold, such as NaN in a decimal, an
 * infinite date, or the time 24:00:00. It is represented as text.
 */
public record SpecialValue(String text) {
    public static final SpecialValue NAN = new SpecialValue("NaN");
    public static final SpecialValue INFINITY = new SpecialValue("Infinity");
    public static final SpecialValue NEGATIVE_INFINITY = new SpecialValue("-Infinity");

    @Override
    public String toString() {
        return text;
    }
}
