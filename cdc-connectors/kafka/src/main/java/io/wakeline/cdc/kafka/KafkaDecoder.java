package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.avro.AvroDecoder;
import io.wakeline.cdc.avro.AvroEncoding;
import io.wakeline.cdc.bytes.ByteReader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Decodes the Avro messages of a {@link KafkaSink}, and fetches each schema only once. Not thread-safe. */
public final class KafkaDecoder {
    private static final int WIRE_HEADER = 5;

    private final Clients clients;
    private final @Nullable SchemaRegistry registry;
    private final Map<String, AvroDecoder> decoders = new HashMap<>();

    private KafkaDecoder(Clients clients, @Nullable SchemaRegistry registry) {
        this.clients = clients;
        this.registry = registry;
    }

    /** Returns a decoder that reads schemas from their Kafka topic, using a consumer with these properties. */
    public static KafkaDecoder fromKafka(Map<String, String> properties) {
        return new KafkaDecoder(new Clients(properties), null);
    }

    /** Returns a decoder that reads schemas from the schema registry at this URL. */
    public static KafkaDecoder fromRegistry(String url) {
        return new KafkaDecoder(new Clients(Map.of()), new SchemaRegistry(url));
    }

    /** Decodes a message's value, or returns empty for a tombstone. */
    public Optional<GenericRecord> decode(ConsumerRecord<?, byte[]> record) {
        byte[] value = record.value();
        if (value == null) {
            return Optional.empty();
        }
        Header json = record.headers().lastHeader(AvroMessages.JSON_HEADER);
        Header header = json != null ? json : record.headers().lastHeader(AvroMessages.BINARY_HEADER);
        SchemaRegistry remote = registry;
        if (remote != null && header == null && value.length >= WIRE_HEADER && value[0] == 0) {
            int id = ByteReader.intAt(value, 1);
            return Optional.of(decoders.computeIfAbsent(
                            Integer.toString(id), unused -> AvroDecoder.of(remote.schema(id), AvroEncoding.BINARY))
                    .decode(Arrays.copyOfRange(value, WIRE_HEADER, value.length)));
        }
        if (remote != null || header == null) {
            throw new WakelineException("The message at offset " + record.offset() + " of " + record.topic()
                    + " does not name its schema in the way that this decoder expects");
        }
        String hash = new String(header.value(), UTF_8);
        Header elsewhere = record.headers().lastHeader(AvroMessages.TOPIC_HEADER);
        String topic = elsewhere == null ? Routing.SCHEMA_TOPIC : new String(elsewhere.value(), UTF_8);
        return Optional.of(decoders.computeIfAbsent(
                        header.key() + hash,
                        unused -> AvroDecoder.of(
                                CompactedTopic.last(clients, topic, hash)
                                        .orElseThrow(() -> new WakelineException("Kafka has no schema " + hash)),
                                json != null ? AvroEncoding.JSON : AvroEncoding.BINARY))
                .decode(value));
    }
}
