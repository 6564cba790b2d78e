package io.wakeline.cdc.postgres;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.PostgresText;
import io.wakeline.cdc.ValueKind;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.regex.Pattern;
import org.postgresql.core.Oid;

/**
 * The server stores money as a count of the currency's smallest unit, and under our pinned locale prints it as dollars and
 * cents. That is the amount only if the currency has two decimals. For any other, the count is read back out of the text.
 */
final class Money {
    private static final int PRINTED_DIGITS = 2;
    private static final int PRECISION = 19;
    private static final Pattern AMOUNT = Pattern.compile("\"?-?\\$[\\d,]+\\.\\d\\d\"?");

    /** A number that is not one of an array's bounds, as in {@code [0:1]={1.234,5.678}}. */
    private static final Pattern NUMBER = Pattern.compile("-?[\\d.]++(?![:\\]])");

    private Money() {}

    static boolean isMisprinted(int digits) {
        return digits != PRINTED_DIGITS;
    }

    /**
     * The type that carries the true amounts. Empty unless the oid is money or money[] and the currency is misprinted.
     */
    static Optional<ColumnType> typeOf(long oid, int digits) {
        if (!isMisprinted(digits) || (oid != Oid.MONEY && oid != Oid.MONEY_ARRAY)) {
            return Optional.empty();
        }
        return Optional.of(
                oid == Oid.MONEY
                        ? new ColumnType(ValueKind.DECIMAL, PRECISION, digits, "money")
                        : new ColumnType(ValueKind.OTHER, PRECISION, digits, "numeric[]"));
    }

    /** Empty unless the type came from {@link #typeOf}. */
    static Optional<PostgresText.Parser> parserOf(ColumnType type) {
        if (type.equals(typeOf(Oid.MONEY, type.scale()).orElse(null))) {
            return Optional.of((text, start, end, row) ->
                    row.addDecimal(amount(new String(text, start, end - start, US_ASCII), type)));
        } else if (type.equals(typeOf(Oid.MONEY_ARRAY, type.scale()).orElse(null))) {
            return Optional.of((text, start, end, row) ->
                    row.addText(AMOUNT.matcher(new String(text, start, end - start, US_ASCII))
                            .replaceAll(element -> amount(element.group(), type).toPlainString())));
        }
        return Optional.empty();
    }

    /** Converts each true amount in a text to the amount that the C locale reads as the same count of smallest units. */
    static String inHundredths(String amounts) {
        return NUMBER.matcher(amounts)
                .replaceAll(number ->
                        new BigDecimal(new BigDecimal(number.group()).unscaledValue(), PRINTED_DIGITS).toPlainString());
    }

    private static BigDecimal amount(String printed, ColumnType type) {
        return BigDecimal.valueOf(Long.parseLong(printed.replaceAll("[^-\\d]", "")), type.scale());
    }
}
