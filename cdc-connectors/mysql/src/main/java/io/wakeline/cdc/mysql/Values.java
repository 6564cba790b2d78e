package io.wakeline.cdc.mysql;

import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.SpecialValue;
import io.wakeline.cdc.ValueKind;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.LocalDate;
import java.time.Month;
import java.time.Year;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Packs the values that need more than a copy. Loads and the stream both use it, so their values cannot differ. */
final class Values {
    private static final long MICROS_PER_SECOND = 1_000_000;
    private static final long SECONDS_PER_DAY = 86_400;

    private Values() {}

    /** An unsigned integer, or the bits of a {@code BIT}. */
    static void addUnsigned(long value, ValueKind kind, RowBuilder row) {
        if (kind == ValueKind.BOOLEAN) {
            row.addBoolean(value != 0);
        } else if (kind != ValueKind.DECIMAL) {
            row.addLong(value);
        } else if (value >= 0) {
            row.addDecimal(value, 0);
        } else {
            row.addDecimal(new BigDecimal(Long.toUnsignedString(value)));
        }
    }

    /** Turns negative zero into zero, since the server prints both alike. */
    static void addReal(double value, ValueKind kind, RowBuilder row) {
        if (kind == ValueKind.FLOAT32) {
            row.addFloat((float) value + 0f);
        } else {
            row.addDouble(value + 0.0);
        }
    }

    /** A date that the calendar lacks, such as one with a zero in it, is a special value. */
    static void addDate(int year, int month, int day, RowBuilder row) {
        if (exists(year, month, day)) {
            row.addDate(LocalDate.of(year, month, day).toEpochDay());
        } else {
            row.addSpecial(new SpecialValue(date(year, month, day)));
        }
    }

    static void addDateTime(int year, int month, int day, long microOfDay, RowBuilder row) {
        if (exists(year, month, day)) {
            row.addTimestamp(
                    LocalDate.of(year, month, day).toEpochDay() * SECONDS_PER_DAY + microOfDay / MICROS_PER_SECOND,
                    (int) (microOfDay % MICROS_PER_SECOND) * 1000);
        } else {
            row.addSpecial(new SpecialValue(date(year, month, day) + " " + span(microOfDay)));
        }
    }

    /** A {@code TIME} is a duration. If it is not a time of day, it becomes a special value. */
    static void addTime(long micros, RowBuilder row) {
        if (micros >= 0 && micros < SECONDS_PER_DAY * MICROS_PER_SECOND) {
            row.addTime(micros * 1000);
        } else {
            row.addSpecial(new SpecialValue(span(micros)));
        }
    }

    static long micros(long hours, long minutes, long seconds, long micros) {
        return ((hours * 60 + minutes) * 60 + seconds) * MICROS_PER_SECOND + micros;
    }

    static String date(int year, int month, int day) {
        return String.format(Locale.ROOT, "%04d-%02d-%02d", year, month, day);
    }

    /** With all six digits of its fraction. */
    static String clock(long micros) {
        long seconds = Math.abs(micros) / MICROS_PER_SECOND;
        return String.format(
                Locale.ROOT,
                "%s%02d:%02d:%02d.%06d",
                micros < 0 ? "-" : "",
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60,
                Math.abs(micros) % MICROS_PER_SECOND);
    }

    /** A {@code BINARY}, or one of MariaDB's types that are stored as one. */
    static void addFixed(byte[] bytes, String type, RowBuilder row) {
        try {
            switch (type) {
                case "uuid" -> row.addUuid(new Wire(bytes).big(8), new Wire(bytes, 8, 16).big(8));
                case "inet4" -> row.addText(InetAddress.getByAddress(bytes).getHostAddress());
                case "inet6" -> row.addText(inet6(bytes));
                default -> row.addBytes(bytes, 0, bytes.length);
            }
        } catch (UnknownHostException wrongLength) {
            throw new IllegalArgumentException("An address has " + bytes.length + " bytes", wrongLength);
        }
    }

    /** As the server prints it: the first longest run of zeros is left out, however short, and it may end as IPv4. */
    private static String inet6(byte[] bytes) throws UnknownHostException {
        Wire in = new Wire(bytes);
        List<String> words =
                Stream.generate(() -> Long.toHexString(in.big(2))).limit(8).toList();
        for (int zeros = 8; zeros > 0; zeros--) {
            int start = Collections.indexOfSubList(words, Collections.nCopies(zeros, "0"));
            if (start == 0 && (zeros == 6 || (zeros == 5 && words.get(5).equals("ffff")))) {
                return (zeros == 6 ? "::" : "::ffff:")
                        + InetAddress.getByAddress(Arrays.copyOfRange(bytes, 12, 16))
                                .getHostAddress();
            } else if (start >= 0) {
                return String.join(":", words.subList(0, start)) + "::"
                        + String.join(":", words.subList(start + zeros, 8));
            }
        }
        return String.join(":", words);
    }

    private static String span(long micros) {
        return clock(micros).replaceFirst("\\.0*$|(\\.\\d*[1-9])0*$", "$1");
    }

    private static boolean exists(int year, int month, int day) {
        return year > 0
                && month >= 1
                && month <= 12
                && day >= 1
                && day <= Month.of(month).length(Year.isLeap(year));
    }
}
