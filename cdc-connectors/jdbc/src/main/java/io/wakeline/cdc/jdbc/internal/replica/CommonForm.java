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

    /** Takes away what a target's type prints differently for the same value. It is applied to both sides, before {@link #of}. */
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

    /** Takes away the ways in which databases print one value differently. */
    public static String of(ValueKind kind, String text) {
        try {
            return switch (kind) {
                case BOOLEAN -> text.matches("t|true|1") ? "true" : text.matches("f|false|0") ? "false" : text;
                case FLOAT32 -> Float.toString(Float.parseFloat(text) + 0f);
                case FLOAT64 -> Double.toString(Double.parseDouble(text) + 0d);
                case INT16, INT32, INT64, DECIMAL ->
                    new BigDecimal(text).stripTrailingZeros().toPlainString();
                case DATE, TIME, TIMESTAMP, INSTANT ->
                    text.toLowerCase(Locale.ROOT)
                            .replaceAll("(?<=\\d)t", " ")
                            .replaceAll("(?<=:\\d\\d|\\.\\d{1,9})(z|\\+00)", "")
                            .replaceAll("(\\.\\d*?)0+\\b", "$1")
                            .replaceAll("\\.(?!\\d)", "");
                default -> "'" + text + "'";
            };
        } catch (NumberFormatException special) {
            return text;
        }
    }
}
