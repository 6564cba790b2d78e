package io.wakeline.cdc;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Objects;
import java.util.UUID;

/**
 * Parses values from PostgreSQL's text form into a row. Expects ISO dates, the UTC time zone and hexadecimal bytes.
 * Common forms are parsed directly from the bytes.
 */
public final class PostgresText {
    private static final int LONG_DIGITS = 18;
    private static final int YEAR_DIGITS = 7;
    private static final int SECONDS_PER_DAY = 86_400;
    public static final SpecialValue END_OF_DAY = new SpecialValue("24:00:00");

    /**
     * Parses values of one kind. There is one parser per kind, so that the JIT compiles each once instead of inlining
     * it into every caller. The input is not validated: malformed text may produce an arbitrary value or any runtime
     * exception, whose message may contain that text.
     */
    public interface Parser {

        void add(byte[] text, int start, int end, RowBuilder row);
    }

    private PostgresText() {}

    /** Returns the parser for values of this kind. It is stateless and thread-safe. */
    public static Parser parserOf(ValueKind kind) {
        return switch (kind) {
            case TEXT, OTHER -> (text, start, end, row) -> row.addBytes(text, start, end - start);
            case BOOLEAN -> (text, start, end, row) -> row.addBoolean(text[start] == 't');
            case INT16, INT32, INT64 -> PostgresText::addInteger;
            case FLOAT32 -> (text, start, end, row) -> row.addFloat(Float.parseFloat(ascii(text, start, end)));
            case FLOAT64 -> (text, start, end, row) -> row.addDouble(Double.parseDouble(ascii(text, start, end)));
            case DECIMAL -> PostgresText::addDecimal;
            case BYTES -> PostgresText::addBytes;
            case UUID -> PostgresText::addUuid;
            case TIME -> PostgresText::addTime;
            case DATE, TIMESTAMP, INSTANT -> PostgresText::addDated;
        };
    }

    private static void addInteger(byte[] text, int start, int end, RowBuilder row) {
        row.addLong(text[start] == '-' ? -digits(text, start + 1, end) : digits(text, start, end));
    }

    private static void addDecimal(byte[] text, int start, int end, RowBuilder row) {
        if (text[end - 1] > '9') {
            row.addSpecial(new SpecialValue(ascii(text, start, end)));
        } else if (end - start > LONG_DIGITS) {
            BigDecimal number = new BigDecimal(ascii(text, start, end));
            // Reject an exponent: the server never prints one, and a few bytes of exponent can stand for a billion
            // digits.
            Objects.checkIndex(number.scale(), end - start);
            row.addDecimal(number);
        } else {
            long unscaled = 0;
            int scale = 0;
            for (int at = start; at < end; at++) {
                if (text[at] >= '0') {
                    unscaled = unscaled * 10 + (text[at] - '0');
                } else if (text[at] == '.') {
                    scale = end - at - 1;
                }
            }
            row.addDecimal(text[start] == '-' ? -unscaled : unscaled, scale);
        }
    }

    /** The text is {@code \x} and then pairs of hexadecimal digits. */
    private static void addBytes(byte[] text, int start, int end, RowBuilder row) {
        byte[] bytes = new byte[(end - start - 2) / 2];
        for (int index = 0, from = start + 2; index < bytes.length; index++, from += 2) {
            bytes[index] = (byte) (hex(text[from]) << 4 | hex(text[from + 1]));
        }
        row.addBytes(bytes, 0, bytes.length);
    }

    /** The groups have 8, 4, 4, 4 and 12 digits. */
    private static void addUuid(byte[] text, int start, int end, RowBuilder row) {
        row.addUuid(
                quad(text, start) << 48
                        | quad(text, start + 4) << 32
                        | quad(text, start + 9) << 16
                        | quad(text, start + 14),
                quad(text, start + 19) << 48
                        | quad(text, end - 12) << 32
                        | quad(text, end - 8) << 16
                        | quad(text, end - 4));
    }

    private static void addTime(byte[] text, int start, int end, RowBuilder row) {
        long second = secondOfDay(text, start);
        if (second == SECONDS_PER_DAY) {
            row.addSpecial(END_OF_DAY);
        } else {
            row.addTime(second * 1_000_000_000 + nano(text, start + 8, end));
        }
    }

    /** The text is {@code 2026-01-05[ 10:00:00[.123456][+00]][ BC]}, or {@code [-]infinity}. */
    private static void addDated(byte[] text, int start, int end, RowBuilder row) {
        if (text[end - 1] == 'y') {
            row.addSpecial(text[start] == '-' ? SpecialValue.NEGATIVE_INFINITY : SpecialValue.INFINITY);
            return;
        }
        int dash = start + 4;
        int year = pair(text, start) * 100 + pair(text, start + 2);
        while (text[dash] != '-') {
            Objects.checkIndex(dash - start, YEAR_DIGITS);
            year = year * 10 + (text[dash++] - '0');
        }
        long day = LocalDate.of(text[end - 1] == 'C' ? 1 - year : year, pair(text, dash + 1), pair(text, dash + 4))
                .toEpochDay();
        int time = dash + 7;
        if (end - time < 8) {
            row.addDate(day);
        } else {
            row.addTimestamp(day * SECONDS_PER_DAY + secondOfDay(text, time), nano(text, time + 8, end));
        }
    }

    private static int secondOfDay(byte[] text, int start) {
        return pair(text, start) * 3600 + pair(text, start + 3) * 60 + pair(text, start + 6);
    }

    /** The fraction that starts here with its point, if there is one. */
    private static int nano(byte[] text, int point, int end) {
        int nano = 0;
        if (point < end && text[point] == '.') {
            for (int at = point + 1, unit = 100_000_000; at < end && text[at] >= '0'; at++, unit /= 10) {
                nano += (text[at] - '0') * unit;
            }
        }
        return nano;
    }

    /** Overflows for the smallest long, to exactly that value. */
    private static long digits(byte[] text, int start, int end) {
        long value = 0;
        for (int at = start; at < end; at++) {
            value = value * 10 + (text[at] - '0');
        }
        return value;
    }

    private static int pair(byte[] text, int at) {
        return (text[at] - '0') * 10 + (text[at + 1] - '0');
    }

    private static long quad(byte[] text, int at) {
        return (long) hex(text[at]) << 12 | hex(text[at + 1]) << 8 | hex(text[at + 2]) << 4 | hex(text[at + 3]);
    }

    private static int hex(byte digit) {
        return (digit & 15) + (digit >> 6) * 9;
    }

    private static String ascii(byte[] text, int start, int end) {
        return new String(text, start, end - start, US_ASCII);
    }
}
