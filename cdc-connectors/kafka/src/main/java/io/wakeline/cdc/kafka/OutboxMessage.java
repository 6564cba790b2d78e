package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One event, as it goes to Kafka.
 *
 * @param topic its topic's name after the {@linkplain Outbox#topicPrefix prefix}
 * @param key messages with the same key and topic keep their order. So do those with none
 */
@SuppressWarnings("ArrayRecordComponent") // Only passed on, and never compared.
public record OutboxMessage(
        String topic, @Nullable String key, byte @Nullable [] payload, Map<String, String> headers) {
    public OutboxMessage {
        headers = ImmutableMap.copyOf(headers);
    }

    /** One with text for its payload, and no header. */
    public static OutboxMessage of(String topic, @Nullable String key, @Nullable String payload) {
        return new OutboxMessage(topic, key, payload == null ? null : payload.getBytes(UTF_8), Map.of());
    }

    /** The same message with one more header. */
    public OutboxMessage withHeader(String name, String value) {
        return new OutboxMessage(
                topic,
                key,
                payload,
                ImmutableMap.<String, String>builder()
                        .putAll(headers)
                        .put(name, value)
                        .buildKeepingLast());
    }
}
