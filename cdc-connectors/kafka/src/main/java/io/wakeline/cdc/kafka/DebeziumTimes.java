package io.wakeline.cdc.kafka;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.SpecialValue;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.math.BigDecimal;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Debezium's time types, in its default precision mode: a column's precision decides whether the unit is milliseconds,
 * microseconds or nanoseconds.
 */
final class DebeziumTimes {
    private static final long NANOS_PER_SECOND = 1_000_000_000;
    private static final long SECONDS_PER_DAY = 86_400;

    /** A twelfth of 365.25 days. */
    private static final long SECONDS_PER_MONTH = 2_629_800;

    // What Debezium sends for an infinite date, in days, and for an infinite timestamp, in microseconds.
    private static final int LAST_DATE = -2_147_472_692;
    private static final int FIRST_DATE = -2_147_472_691;
    private static final long LAST_TIMESTAMP = 9_223_372_036_825_200_000L;
    private static final long FIRST_TIMESTAMP = -9_223_372_036_832_400_000L;

    private static final String CLOCK = "([+-]?)(\\d+):(\\d\\d):([\\d.]+)";
    private static final Pattern SPAN = Pattern.compile(CLOCK);
    private static final Pattern INTERVAL = Pattern.compile(
            "(?:([+-]?\\d+) years? ?)?(?:([+-]?\\d+) mons? ?)?(?:([+-]?\\d+) days? ?)?(?:" + CLOCK + ")?");
    private static final DateTimeFormatter ZONED_TIME = new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .appendOffset("+HH:mm:ss", "+00")
            .toFormatter(Locale.ROOT);

    private enum Unit {
        MILLIS("", 1_000_000),
        MICROS("Micro", 1000),
        NANOS("Nano", 1);

        final String prefix;
        final long nanos;

        Unit(String prefix, long nanos) {
            this.prefix = prefix;
            this.nanos = nanos;
        }

        static Unit of(ColumnType type) {
            return type.precision() > 6
                    ? NANOS
                    : type.precision() > 3 || type.precision() == ColumnType.UNLIMITED ? MICROS : MILLIS;
        }

        long count(long seconds, long nano) {
            if (nano % nanos != 0) {
                throw new ValueRefusedException();
            }
            return Math.addExact(Math.multiplyExact(seconds, NANOS_PER_SECOND / nanos), nano / nanos);
        }
    }

    private DebeziumTimes() {}

    static DebeziumType date() {
        return new DebeziumType(
                ConnectType.INT32.called("time.Date"),
                cell -> cell.isSpecial() ? (isLast(cell) ? LAST_DATE : FIRST_DATE) : Math.toIntExact(cell.epochDay()));
    }

    /** A special value here is 24:00:00, or a MySQL {@code TIME} that is negative or longer than a day. */
    static DebeziumType time(ColumnType type) {
        Unit unit = Unit.of(type);
        return new DebeziumType(
                (unit == Unit.MILLIS ? ConnectType.INT32 : ConnectType.INT64).called("time." + unit.prefix + "Time"),
                cell -> unit.count(0, cell.isSpecial() ? nanosOf(match(SPAN, cell.asText())) : cell.nanoOfDay()));
    }

    static DebeziumType timestamp(ColumnType type) {
        Unit unit = Unit.of(type);
        return new DebeziumType(
                ConnectType.INT64.called("time." + unit.prefix + "Timestamp"),
                cell -> cell.isSpecial()
                        ? (isLast(cell) ? LAST_TIMESTAMP : FIRST_TIMESTAMP) / (unit == Unit.MILLIS ? 1000 : 1)
                        : unit.count(cell.epochSecond(), cell.nano()));
    }

    static DebeziumType instant(ColumnType type) {
        int digits = type.precision() == ColumnType.UNLIMITED ? 6 : type.precision();
        return new DebeziumType(
                ConnectType.STRING.called("time.ZonedTimestamp"),
                cell -> cell.isSpecial()
                        ? (isLast(cell) ? "infinity" : "-infinity")
                        : withDigits(cell.asText(), digits));
    }

    /** Pads the fraction of an instant's text, which ends in Z. */
    private static String withDigits(String instant, int digits) {
        int end = instant.length() - 1;
        int point = instant.indexOf('.');
        int missing = digits - (point < 0 ? 0 : end - point - 1);
        return missing <= 0 ? instant : instant.substring(0, end) + (point < 0 ? "." : "") + "0".repeat(missing) + "Z";
    }

    static DebeziumType zonedTime() {
        return DebeziumType.parsed(
                ConnectType.STRING.called("time.ZonedTime"),
                text -> text.equals("24:00:00+00")
                        ? "24:00:00Z"
                        : OffsetTime.parse(text.replaceFirst("^24", "00"), ZONED_TIME)
                                .withOffsetSameInstant(ZoneOffset.UTC)
                                .format(DateTimeFormatter.ISO_OFFSET_TIME));
    }

    /** Months have the average length, as in Debezium. The sum is exact, where Debezium's floating point loses microseconds. */
    static DebeziumType interval() {
        return DebeziumType.parsed(ConnectType.INT64.called("time.MicroDuration"), text -> {
            Matcher parts = match(INTERVAL, text);
            long calendar =
                    (12 * number(parts, 1) + number(parts, 2)) * SECONDS_PER_MONTH + number(parts, 3) * SECONDS_PER_DAY;
            BigDecimal clock = BigDecimal.valueOf((number(parts, 5) * 60 + number(parts, 6)) * 60)
                    .add(parts.group(7) == null ? BigDecimal.ZERO : new BigDecimal(parts.group(7)));
            return BigDecimal.valueOf(calendar)
                    .add("-".equals(parts.group(4)) ? clock.negate() : clock)
                    .movePointRight(6)
                    .longValueExact();
        });
    }

    private static boolean isLast(Cell cell) {
        if (!SpecialValue.INFINITY.equals(cell.value()) && !SpecialValue.NEGATIVE_INFINITY.equals(cell.value())) {
            throw new ValueRefusedException();
        }
        return SpecialValue.INFINITY.equals(cell.value());
    }

    private static long nanosOf(Matcher span) {
        long nanos = (Long.parseLong(span.group(2)) * 60 + Long.parseLong(span.group(3))) * 60 * NANOS_PER_SECOND
                + new BigDecimal(span.group(4)).movePointRight(9).longValueExact();
        return span.group(1).equals("-") ? -nanos : nanos;
    }

    private static long number(Matcher parts, int group) {
        return parts.group(group) == null ? 0 : Long.parseLong(parts.group(group));
    }

    private static Matcher match(Pattern pattern, String text) {
        Matcher parts = pattern.matcher(text);
        if (!parts.matches()) {
            throw new ValueRefusedException();
        }
        return parts;
    }
}
