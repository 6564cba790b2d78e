package io.wakeline.cdc.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.SpecialValue;
import io.wakeline.cdc.ValueKind;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Converts a connector's values to Wakeline's, and throws if that is impossible. */
final class Values {
    private static final ByteBuffer UNAVAILABLE = ByteBuffer.wrap(ConnectorProperties.UNAVAILABLE.getBytes(UTF_8));

    private Values() {}

    static boolean isUnavailable(@Nullable Object value) {
        return ConnectorProperties.UNAVAILABLE.equals(value)
                || UNAVAILABLE.equals(value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value);
    }

    /** Returns what {@link RowBuilder#add} takes. */
    static Object convert(Object value, ValueKind kind) {
        return switch (kind) {
            case BOOLEAN -> (Boolean) value;
            case INT16, INT32, INT64 ->
                value instanceof Integer || value instanceof Long
                        ? value
                        : new BigDecimal(value.toString()).longValueExact();
            case FLOAT32 -> ((Number) value).floatValue();
            case FLOAT64 -> ((Number) value).doubleValue();
            case DECIMAL -> decimal(value.toString());
            case TEXT, OTHER -> (String) value;
            case BYTES -> value instanceof ByteBuffer buffer ? bytesOf(buffer) : (byte[]) value;
            case UUID -> UUID.fromString((String) value);
            case TIME -> LocalTime.parse(local((String) value));
            case DATE, TIMESTAMP, INSTANT -> moment((String) value, kind);
        };
    }

    private static Object decimal(String text) {
        return switch (text) {
            case "NAN" -> SpecialValue.NAN;
            case "POSITIVE_INFINITY" -> SpecialValue.INFINITY;
            case "NEGATIVE_INFINITY" -> SpecialValue.NEGATIVE_INFINITY;
            default -> new BigDecimal(text);
        };
    }

    private static Object moment(String text, ValueKind kind) {
        if (text.endsWith("infinity")) {
            return text.startsWith("-") ? SpecialValue.NEGATIVE_INFINITY : SpecialValue.INFINITY;
        } else if (kind == ValueKind.INSTANT) {
            TemporalAccessor time = DateTimeFormatter.ISO_DATE_TIME.parseBest(text, Instant::from, LocalDateTime::from);
            return time instanceof LocalDateTime inUtc ? inUtc.toInstant(ZoneOffset.UTC) : time;
        }
        return kind == ValueKind.DATE ? LocalDate.parse(local(text)) : LocalDateTime.parse(local(text));
    }

    /** The connectors write a Z after times that have no zone. */
    private static String local(String text) {
        return text.endsWith("Z") ? text.substring(0, text.length() - 1) : text;
    }

    private static byte[] bytesOf(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }
}
