package io.wakeline.cdc.postgres;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.PostgresText;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.SpecialValue;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteReader;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Parses values in the server's binary format, which costs both sides less than text. Each parser must produce exactly
 * the bytes that {@link PostgresText} produces for the same value in the stream.
 */
final class BinaryForms {
    /** The server counts from 2000-01-01. */
    private static final long EPOCH_DAY = 10_957;

    private static final long MICROS = 1_000_000;
    private static final long SECONDS_PER_DAY = 86_400;
    private static final int NEGATIVE = 0x4000;
    private static final int[] POWERS = {1, 10, 100, 1000};

    private BinaryForms() {}

    /** Empty for a type that is carried as its text. */
    static Optional<PostgresText.Parser> parserOf(ColumnType type) {
        return Money.parserOf(type).isPresent() ? Optional.empty() : Optional.ofNullable(parserOf(type.kind()));
    }

    private static PostgresText.@Nullable Parser parserOf(ValueKind kind) {
        return switch (kind) {
            case OTHER -> null;
            case TEXT, BYTES -> (bytes, start, end, row) -> row.addBytes(bytes, start, end - start);
            case BOOLEAN -> (bytes, start, end, row) -> row.addBoolean(bytes[start] != 0);
            case INT16 -> (bytes, start, end, row) -> row.addLong(shortAt(bytes, start));
            case INT32 -> (bytes, start, end, row) -> row.addLong(ByteReader.intAt(bytes, start));
            case INT64 -> (bytes, start, end, row) -> row.addLong(longAt(bytes, start));
            case FLOAT32 ->
                (bytes, start, end, row) -> row.addFloat(Float.intBitsToFloat(ByteReader.intAt(bytes, start)));
            case FLOAT64 -> (bytes, start, end, row) -> row.addDouble(Double.longBitsToDouble(longAt(bytes, start)));
            case DECIMAL -> BinaryForms::addDecimal;
            case UUID -> (bytes, start, end, row) -> row.addUuid(longAt(bytes, start), longAt(bytes, start + 8));
            case DATE -> BinaryForms::addDate;
            case TIME -> BinaryForms::addTime;
            case TIMESTAMP, INSTANT -> BinaryForms::addTimestamp;
        };
    }

    /** The count of digits, the first one's weight, the sign and the scale, and then the digits in base 10,000. */
    private static void addDecimal(byte[] bytes, int start, int end, RowBuilder row) {
        int count = (end - start - 8) / 2;
        int weight = shortAt(bytes, start + 2);
        int sign = shortAt(bytes, start + 4) & 0xffff;
        int scale = shortAt(bytes, start + 6);
        int groups = weight + 1 + (scale + 3) / 4;
        if (sign > NEGATIVE) {
            row.addSpecial(new SpecialValue(sign == 0xc000 ? "NaN" : sign == 0xd000 ? "Infinity" : "-Infinity"));
        } else if (groups <= 4) {
            long unscaled = 0;
            for (int index = 0; index < groups; index++) {
                unscaled = unscaled * 10_000 + (index < count ? shortAt(bytes, start + 8 + 2 * index) : 0);
            }
            unscaled /= POWERS[-scale & 3];
            row.addDecimal(sign == NEGATIVE ? -unscaled : unscaled, scale);
        } else {
            StringBuilder digits = new StringBuilder(sign == NEGATIVE ? "-0" : "0");
            for (int at = start + 8; at < end; at += 2) {
                digits.append(Integer.toString(10_000 + shortAt(bytes, at)), 1, 5);
            }
            row.addDecimal(new BigDecimal(new BigInteger(digits.toString()), 4 * (count - weight - 1))
                    .setScale(scale, RoundingMode.UNNECESSARY));
        }
    }

    private static void addDate(byte[] bytes, int start, int end, RowBuilder row) {
        int day = ByteReader.intAt(bytes, start);
        if (day == Integer.MAX_VALUE || day == Integer.MIN_VALUE) {
            row.addSpecial(day > 0 ? SpecialValue.INFINITY : SpecialValue.NEGATIVE_INFINITY);
        } else {
            row.addDate(EPOCH_DAY + day);
        }
    }

    private static void addTime(byte[] bytes, int start, int end, RowBuilder row) {
        long micros = longAt(bytes, start);
        if (micros == SECONDS_PER_DAY * MICROS) {
            row.addSpecial(PostgresText.END_OF_DAY);
        } else {
            row.addTime(micros * 1000);
        }
    }

    private static void addTimestamp(byte[] bytes, int start, int end, RowBuilder row) {
        long micros = longAt(bytes, start);
        if (micros == Long.MAX_VALUE || micros == Long.MIN_VALUE) {
            row.addSpecial(micros > 0 ? SpecialValue.INFINITY : SpecialValue.NEGATIVE_INFINITY);
        } else {
            row.addTimestamp(
                    EPOCH_DAY * SECONDS_PER_DAY + Math.floorDiv(micros, MICROS),
                    (int) Math.floorMod(micros, MICROS) * 1000);
        }
    }

    static int shortAt(byte[] bytes, int at) {
        return bytes[at] << 8 | (bytes[at + 1] & 0xff);
    }

    private static long longAt(byte[] bytes, int at) {
        return (long) ByteReader.intAt(bytes, at) << 32 | Integer.toUnsignedLong(ByteReader.intAt(bytes, at + 4));
    }
}
