package io.wakeline.cdc.mysql;

import io.wakeline.cdc.RowBuilder;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.stream.LongStream;

/** The server's binary forms of decimals and times, which are big-endian with the sign flipped, so that they sort as bytes. */
final class PackedValues {
    private static final int WORD_DIGITS = 9;
    private static final int LONG_DIGITS = 18;
    private static final int[] BYTES_OF_DIGITS = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

    private static final long[] POWERS =
            LongStream.iterate(1, power -> 10 * power).limit(WORD_DIGITS + 1).toArray();

    private PackedValues() {}

    static int decimalSize(int precision, int scale) {
        int whole = precision - scale;
        return (whole / WORD_DIGITS + scale / WORD_DIGITS) * Integer.BYTES
                + BYTES_OF_DIGITS[whole % WORD_DIGITS]
                + BYTES_OF_DIGITS[scale % WORD_DIGITS];
    }

    static BigDecimal decimal(Wire in, int precision, int scale) {
        long flip = in.peek() < 0x80 ? -1 : 0;
        BigInteger number = BigInteger.ZERO;
        for (int done = 0, digits; done < precision; done += digits) {
            digits = digitsAt(done, precision, scale);
            number = number.multiply(BigInteger.TEN.pow(digits))
                    .add(BigInteger.valueOf(word(in, digits, flip, done == 0)));
        }
        return new BigDecimal(flip == 0 ? number : number.negate(), scale);
    }

    /** Like {@link #decimal}, but allocates nothing if the value fits in a long. */
    static void addDecimal(Wire in, int precision, int scale, RowBuilder row) {
        if (precision > LONG_DIGITS) {
            row.addDecimal(decimal(in, precision, scale));
            return;
        }
        long flip = in.peek() < 0x80 ? -1 : 0;
        long number = 0;
        for (int done = 0, digits; done < precision; done += digits) {
            digits = digitsAt(done, precision, scale);
            number = number * POWERS[digits] + word(in, digits, flip, done == 0);
        }
        row.addDecimal(flip == 0 ? number : -number, scale);
    }

    /** Each nine digits take four bytes, counted from the point outwards. */
    private static int digitsAt(int done, int precision, int scale) {
        int leading = (precision - scale) % WORD_DIGITS;
        return done == 0 && leading > 0 ? leading : Math.min(WORD_DIGITS, precision - done);
    }

    /** A negative number has all its bits flipped. */
    private static long word(Wire in, int digits, long flip, boolean hasSign) {
        int bits = BYTES_OF_DIGITS[digits] * Byte.SIZE;
        return (in.big(BYTES_OF_DIGITS[digits]) ^ flip ^ (hasSign ? 1L << (bits - 1) : 0)) & ((1L << bits) - 1);
    }

    static int fractionSize(int digits) {
        return (digits + 1) / 2;
    }

    static void addTimestamp(long seconds, long micros, RowBuilder row) {
        if (seconds == 0 && micros == 0) {
            Values.addDateTime(0, 0, 0, 0, row);
        } else {
            row.addTimestamp(seconds, (int) micros * 1000);
        }
    }

    static long fraction(Wire in, int digits) {
        return micros(in.big(fractionSize(digits)), digits);
    }

    /** The fields are 17 bits of year * 13 + month, 5 of the day, and a clock. */
    static void addDateTime(long fields, long micros, RowBuilder row) {
        int yearAndMonth = (int) (fields >> 22);
        Values.addDateTime(
                yearAndMonth / 13, yearAndMonth % 13, (int) (fields >> 17) & 31, clock(fields & 0x1ffff, micros), row);
    }

    /** The clock and its fraction are one signed number. */
    static long time(Wire in, int digits) {
        int bits = fractionSize(digits) * Byte.SIZE;
        long signed = in.big(3 + fractionSize(digits)) - (0x800000L << bits);
        long size = Math.abs(signed);
        return Long.signum(signed) * clock(size >> bits, micros(size & ((1L << bits) - 1), digits));
    }

    /** The fields are the hours, and 6 bits each of minutes and seconds. */
    static long clock(long fields, long micros) {
        return Values.micros(fields >> 12, fields >> 6 & 63, fields & 63, micros);
    }

    private static long micros(long fraction, int digits) {
        return fraction * (digits > 4 ? 1 : digits > 2 ? 100 : 10_000);
    }
}
