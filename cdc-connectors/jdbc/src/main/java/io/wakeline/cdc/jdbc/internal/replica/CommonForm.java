package io.wakeline.cdc.jdbc.internal.replica;

import com.google.common.base.CharMatcher;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.internal.dialect.JsonText;
import io.wakeline.cdc.jdbc.internal.dialect.MySqlType;
import io.wakeline.cdc.jdbc.internal.dialect.ValueRange;
import io.wakeline.cdc.jdbc.internal.mariadb.MariaDbDialect;
import io.wakeline.cdc.jdbc.spi.Dialect;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;
import java.util.function.UnaryOperator;

/** The text by which a source's value and a target's are compared. */
public final class CommonForm {

    /** As many digits as survive the server's rounding of a {@code DOUBLE(M,D)}. */
    private static final MathContext DOUBLE_DIGITS = new MathContext(15);

    private CommonForm() {}

    /**
     * Removes differences in how this pair of types prints the same value. It is applied to both sides, before
     * {@link #of}.
     */
    static UnaryOperator<String> forPair(Dialect dialect, ColumnType source, ColumnType target) {
        String name = target.sourceName();
        if (dialect instanceof MariaDbDialect
                ? name.equals("json")
                : name.equals("jsonb") && !source.sourceName().equals(name)) {
            return JsonText::canonical;
        } else if (ValueRange.isFixedLength(source) && ValueRange.isFixedLength(target)) {
            return CharMatcher.is(' ')::trimTrailingFrom;
        } else if (ValueRange.isInteger(source.kind()) && name.equals("boolean")) {
            return text -> text.equals("t") ? "1" : text.equals("f") ? "0" : text;
        } else if (source.kind() == ValueKind.FLOAT64 && MySqlType.of(name).roundsFloats()) {
            return text -> text.matches("-?\\d.*") ? new BigDecimal(text, DOUBLE_DIGITS).toString() : text;
        }
        return UnaryOperator.identity();
    }

    /** Normalizes a value's text, which databases print in different ways. */
    public static String of(ValueKind kind, String text) {
        try {
            return switch (kind) {
                case BOOLEAN ->
                    switch (text) {
                        case "t", "1" -> "true";
                        case "f", "0" -> "false";
                        default -> text;
                    };
                case FLOAT32 -> Float.toString(Float.parseFloat(text) + 0f);
                case FLOAT64 -> Double.toString(Double.parseDouble(text) + 0d);
                case INT16, INT32, INT64, DECIMAL ->
                    isPlainInteger(text)
                            ? text
                            : new BigDecimal(text).stripTrailingZeros().toPlainString();
                case DATE, TIME, TIMESTAMP, INSTANT -> ofTime(text);
                default -> "'" + text + "'";
            };
        } catch (NumberFormatException special) {
            return text;
        }
    }

    private static boolean isPlainInteger(String text) {
        return !text.startsWith("0") && afterDigits(text, 0) == text.length();
    }

    /** In lower case, with a space before the time, no zone for UTC, and no trailing zeros in the fraction. */
    private static String ofTime(String text) {
        int colon = text.lastIndexOf(':', text.indexOf(':') + 3);
        if (colon < 0) {
            return text.toLowerCase(Locale.ROOT);
        }
        int seconds = afterDigits(text, colon + 1);
        int zone = text.startsWith(".", seconds) ? afterDigits(text, seconds + 1) : seconds;
        int end = zone;
        while (end > seconds && (text.charAt(end - 1) == '0' || text.charAt(end - 1) == '.')) {
            end--;
        }
        int rest = zone + (text.startsWith("Z", zone) ? 1 : text.startsWith("+00", zone) ? 3 : 0);
        return text.substring(0, end)
                .replace('T', ' ')
                .concat(text.substring(rest).toLowerCase(Locale.ROOT));
    }

    private static int afterDigits(String text, int start) {
        int end = start;
        while (end < text.length() && text.charAt(end) >= '0' && text.charAt(end) <= '9') {
            end++;
        }
        return end;
    }
}
