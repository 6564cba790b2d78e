import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.kafka.KafkaDecoder;
import io.wakeline.cdc.kafka.KafkaSink;
import io.wakeline.cdc.spi.ChangeSource;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Sends two tables to Kafka as Avro, and reads one of them back. */
public final class KafkaFeed {
    private KafkaFeed() {}

    public static Pipeline start(Path directory, ChangeSource source, Map<String, String> client) {
        KafkaSink.Builder kafka = KafkaSink.builder(requireNonNull(client.get("bootstrap.servers")))
                .topicPrefix("shop.");
        client.forEach(kafka::property);
        return Pipeline.builder(directory)
                .source(source)
                .register("public.orders", "public.customers")
                .publish("kafka", kafka.build())
                .start();
    }

    /** Goes on for as long as the action returns true. */
    public static void read(Map<String, String> client, Predicate<GenericRecord> action) {
        Map<String, Object> settings = new HashMap<>(client);
        settings.putAll(
                Map.of("group.id", "billing", "isolation.level", "read_committed", "auto.offset.reset", "earliest"));
        KafkaDecoder decoder = KafkaDecoder.fromKafka(client);
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.subscribe(List.of("shop.public.orders"));
            for (boolean more = true; more; ) {
                for (ConsumerRecord<byte[], byte[]> message : consumer.poll(Duration.ofSeconds(1))) {
                    more &= action.test(decoder.decode(message).orElseThrow());
                }
            }
        }
    }
}
