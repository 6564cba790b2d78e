package io.wakeline.cdc;

import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.math.LongMath;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoField;
import java.time.temporal.Temporal;
import java.util.Base64;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses values as users type them, into a canonical form in which equal values are equal objects. */
final class ValueTexts {
    private static final Set<SpecialValue> SPECIAL =
            Set.of(SpecialValue.INFINITY, SpecialValue.NEGATIVE_INFINITY, SpecialValue.NAN);
    private static final Pattern UUID_TEXT = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    private static final int NANO_DIGITS = 9;

    private ValueTexts() {}

    /** Returns empty if the text is not a value of that kind. */
    static Optional<Object> parse(ColumnType type, String text) {
        Optional<Object> special = SPECIAL.stream()
                .filter(value -> hasSpecial(type.kind(), value) && value.text().equalsIgnoreCase(text))
                .findFirst()
                .map(value -> value);
        try {
            return special.or(() -> Optional.ofNullable(parseOrdinary(type, text)));
        } catch (IllegalArgumentException | ArithmeticException | DateTimeParseException otherKind) {
            return Optional.empty();
        }
    }

    /** Returns the cell's value in the form in which values are compared. The cell must have a value. */
    static Object of(Cell cell) {
        if (cell.isSpecial()) {
            return requireNonNull(cell.value());
        }
        return switch (cell.kind()) {
            case INT16, INT32, INT64 -> cell.asLong();
            case FLOAT32 -> normalizeZero(cell.asFloat());
            case FLOAT64 -> normalizeZero(cell.asDouble());
            case DECIMAL -> cell.asDecimal().stripTrailingZeros();
            case TEXT, OTHER, BYTES -> unpadded(cell.column().type(), cell.asText());
            default -> requireNonNull(cell.value());
        };
    }

    /** Whether a column of this type can have a value that {@link #parse} gave. */
    static boolean fits(ColumnType type, Object value) {
        boolean limited = type.precision() != ColumnType.UNLIMITED;
        if (value instanceof Long number) {
            return type.kind() == ValueKind.INT64
                    || number == (type.kind() == ValueKind.INT32 ? number.intValue() : number.shortValue());
        } else if (value instanceof BigDecimal number && limited && number.signum() != 0) {
            return number.scale() <= type.scale()
                    && (long) number.precision() - number.scale() <= type.precision() - type.scale();
        } else if (value instanceof String text && limited && type.kind() == ValueKind.TEXT) {
            return text.codePoints().count() <= type.precision();
        } else if (value instanceof Temporal time && limited && time.isSupported(ChronoField.NANO_OF_SECOND)) {
            return time.get(ChronoField.NANO_OF_SECOND) % LongMath.pow(10, Math.max(0, NANO_DIGITS - type.precision()))
                    == 0;
        }
        return true;
    }

    private static @Nullable Object parseOrdinary(ColumnType type, String text) {
        return switch (type.kind()) {
            case BOOLEAN -> text.matches("(?i)true|false") ? Boolean.valueOf(text) : null;
            case INT16, INT32, INT64 -> new BigDecimal(text).longValueExact();
            case FLOAT32, FLOAT64 -> parseFloating(type.kind(), text);
            case DECIMAL -> new BigDecimal(text).stripTrailingZeros();
            case UUID -> UUID_TEXT.matcher(text).matches() ? UUID.fromString(text) : null;
            case DATE -> LocalDate.parse(text);
            case TIME -> LocalTime.parse(text);
            case TIMESTAMP -> LocalDateTime.parse(isDate(text) ? text + "T00:00" : text.replace(' ', 'T'));
            case INSTANT ->
                OffsetDateTime.parse(isDate(text) ? text + "T00:00Z" : text.replace(' ', 'T'))
                        .toInstant();
            case BYTES -> Base64.getEncoder().encodeToString(Base64.getDecoder().decode(text));
            case TEXT, OTHER -> unpadded(type, text);
        };
    }

    /**
     * Parses through BigDecimal, because Double.parseDouble accepts "1f" and turns a number that is too large into
     * infinity.
     */
    private static @Nullable Double parseFloating(ValueKind kind, String text) {
        if (text.matches("NaN|-?Infinity")) {
            return Double.valueOf(text);
        }
        BigDecimal exact = new BigDecimal(text);
        double number = kind == ValueKind.FLOAT32 ? exact.floatValue() : exact.doubleValue();
        return Double.isInfinite(number) ? null : normalizeZero(number);
    }

    private static boolean hasSpecial(ValueKind kind, SpecialValue value) {
        return kind == ValueKind.DECIMAL
                || (!value.equals(SpecialValue.NAN)
                        && (kind == ValueKind.DATE || kind == ValueKind.TIMESTAMP || kind == ValueKind.INSTANT));
    }

    private static boolean isDate(String text) {
        return text.indexOf(':') < 0;
    }

    /** Turns -0.0 into 0.0. */
    private static double normalizeZero(double number) {
        return number + 0.0;
    }

    /** SQL's {@code char(n)} ignores trailing spaces. */
    private static String unpadded(ColumnType type, String text) {
        return type.sourceName().startsWith("character(") ? CharMatcher.is(' ').trimTrailingFrom(text) : text;
    }
}
