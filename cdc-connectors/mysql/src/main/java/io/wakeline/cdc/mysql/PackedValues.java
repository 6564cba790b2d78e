package io.wakeline.cdc.mysql;

import com.google.common.math.LongMath;
import io.wakeline.cdc.RowBuilder;
import java.math.BigDecimal;
import java.math.BigInteger;

/** The server's binary forms of decimals and times, which are big-endian with the sign flipped, so that they sort as bytes. */
final class PackedValues {
    private static final int WORD_DIGITS = 9;
    private static final int LONG_DIGITS = 18;
    private static final int[] BYTES_OF_DIGITS = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

    private PackedValues() {}

    static int decimalSize(int precision, int scale) {
        int whole = precision - scale;
        return (whole / WORD_DIGITS + scale / WORD_DIGITS) * Integer.BYTES
                + BYTES_OF_DIGITS[whole % WORD_DIGITS]
                + BYTES_OF_DIGITS[scale % WORD_DIGITS];
    }

    /** Each nine digits take four bytes, counted from the point outwards. A negative number has all its bits flipped. */
    static BigDecimal decimal(Wire in, int precision, int scale) {
        long flip = in.peek() < 0x80 ? -1 : 0;
        long small = 0;
        BigInteger large = BigInteger.ZERO;
        for (int done = 0, whole = precision - scale; done < precision; ) {
            int digits = done == 0 && whole % WORD_DIGITS > 0
                    ? whole % WORD_DIGITS
                    : Math.min(WORD_DIGITS, precision - done);
            int bits = BYTES_OF_DIGITS[digits] * Byte.SIZE;
            long word =
                    (in.big(BYTES_OF_DIGITS[digits]) ^ flip ^ (done == 0 ? 1L << (bits - 1) : 0)) & ((1L << bits) - 1);
            if (precision <= LONG_DIGITS) {
                small = small * LongMath.pow(10, digits) + word;
            } else {
                large = large.multiply(BigInteger.TEN.pow(digits)).add(BigInteger.valueOf(word));
            }
            done += digits;
        }
        return precision <= LONG_DIGITS
                ? BigDecimal.valueOf(flip == 0 ? small : -small, scale)
                : new BigDecimal(flip == 0 ? large : large.negate(), scale);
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
