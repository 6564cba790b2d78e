package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One outbox event, as it is sent to Kafka.
 *
 * @param topic the topic's name, without the {@linkplain Outbox#topicPrefix prefix}
 * @param key the message's key, or null. Within a topic, messages with the same key stay in order, and so do messages
 *     with no key
 */
@SuppressWarnings("ArrayRecordComponent") // Only passed on, and never compared.
public record OutboxMessage(
        String topic, @Nullable String key, byte @Nullable [] payload, Map<String, String> headers) {
    public OutboxMessage {
        headers = ImmutableMap.copyOf(headers);
    }

    /** Creates a message with a text payload, encoded as UTF-8, and no headers. */
    public static OutboxMessage of(String topic, @Nullable String key, @Nullable String payload) {
        return new OutboxMessage(topic, key, payload == null ? null : payload.getBytes(UTF_8), Map.of());
    }

    /** Returns a copy with this header, which replaces any header of the same name. */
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
