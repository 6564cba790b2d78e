package io.wakeline.cdc.postgres;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.SpecialValue;
import io.wakeline.cdc.ValueKind;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.UUID;

/**
 * Packs values from the server's text form, under the pinned settings. The stream and a load both come through here,
 * so they cannot disagree. The common forms are read straight from the bytes. For one thread.
 */
final class TextValues {
    private static final int LONG_DIGITS = 18;
    private static final SpecialValue END_OF_DAY = new SpecialValue("24:00:00");

    private byte[] text = new byte[0];
    private int at;
    private int end;
    private int nano;

    /** May overwrite the text. */
    void add(ValueKind kind, byte[] bytes, int offset, int length, RowBuilder row) {
        if (kind == ValueKind.TEXT || kind == ValueKind.OTHER) {
            row.addBytes(bytes, offset, length);
            return;
        }
        text = bytes;
        at = offset;
        end = offset + length;
        switch (kind) {
            case BOOLEAN -> row.addBoolean(bytes[offset] == 't');
            case INT16, INT32, INT64 -> row.addLong(skip('-') ? -digits() : digits());
            case FLOAT32 -> row.addFloat(Float.parseFloat(rest()));
            case FLOAT64 -> row.addDouble(Double.parseDouble(rest()));
            case DECIMAL -> addDecimal(row);
            case BYTES -> addBytes(row);
            case UUID -> row.addUuid(hexLong(), hexLong());
            case TIME -> addTime(row);
            default -> addDated(kind, row);
        }
    }

    private void addDecimal(RowBuilder row) {
        if (text[end - 1] > '9') {
            row.addSpecial(new SpecialValue(rest()));
        } else if (end - at > LONG_DIGITS) {
            row.addDecimal(new BigDecimal(rest()));
        } else {
            boolean negative = skip('-');
            long unscaled = digits();
            int scale = skip('.') ? end - at : 0;
            while (at < end) {
                unscaled = unscaled * 10 + (text[at++] - '0');
            }
            row.addDecimal(negative ? -unscaled : unscaled, scale);
        }
    }

    /** The text is {@code \x} and then pairs of hexadecimal digits. */
    private void addBytes(RowBuilder row) {
        int length = (end - at - 2) / 2;
        for (int index = 0, from = at + 2; index < length; index++, from += 2) {
            text[at + index] = (byte) (hex(text[from]) << 4 | hex(text[from + 1]));
        }
        row.addBytes(text, at, length);
    }

    private void addTime(RowBuilder row) {
        long second = secondOfDay();
        if (second == 86_400) {
            row.addSpecial(END_OF_DAY);
        } else {
            row.addTime(second * 1_000_000_000 + nano);
        }
    }

    /** The text is {@code 2026-01-05[ 10:00:00[.123456][+00]][ BC]}, or {@code [-]infinity}. */
    private void addDated(ValueKind kind, RowBuilder row) {
        if (text[end - 1] == 'y') {
            row.addSpecial(skip('-') ? SpecialValue.NEGATIVE_INFINITY : SpecialValue.INFINITY);
            return;
        }
        int year = (int) digits();
        long day = LocalDate.of(text[end - 1] == 'C' ? 1 - year : year, pair(at + 1), pair(at + 4))
                .toEpochDay();
        at += 7;
        if (kind == ValueKind.DATE) {
            row.addDate(day);
        } else {
            row.addTimestamp(day * 86_400 + secondOfDay(), nano);
        }
    }

    /** Leaves the fraction in {@link #nano}. */
    private int secondOfDay() {
        int second = pair(at) * 3600 + pair(at + 3) * 60 + pair(at + 6);
        at += 8;
        nano = 0;
        if (skip('.')) {
            int start = at;
            nano = (int) digits();
            for (int missing = 9 - (at - start); missing > 0; missing--) {
                nano *= 10;
            }
        }
        return second;
    }

    /** Overflows for the smallest long, to exactly that value. */
    private long digits() {
        long value = 0;
        int index = at;
        for (; index < end && text[index] >= '0' && text[index] <= '9'; index++) {
            value = value * 10 + (text[index] - '0');
        }
        at = index;
        return value;
    }

    private long hexLong() {
        long value = 0;
        int index = at;
        for (int count = 0; count < 16; count++) {
            if (text[index] == '-') {
                index++;
            }
            value = value << 4 | hex(text[index++]);
        }
        at = index;
        return value;
    }

    private int pair(int index) {
        return (text[index] - '0') * 10 + (text[index + 1] - '0');
    }

    private static int hex(byte digit) {
        return (digit & 15) + (digit >> 6) * 9;
    }

    private boolean skip(char expected) {
        boolean found = at < end && text[at] == expected;
        at += found ? 1 : 0;
        return found;
    }

    private String rest() {
        return new String(text, at, end - at, US_ASCII);
    }
}
