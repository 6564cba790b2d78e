package io.wakeline.cdc.kafka;

import com.google.common.util.concurrent.Futures;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.SinkContext;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Makes Kafka's clients from one set of properties. */
final class Clients {
    private final Map<String, String> properties;

    Clients(Map<String, String> properties) {
        this.properties = Map.copyOf(properties);
    }

    /**
     * A long timeout keeps source transactions whole. But a publisher that dies blocks consumers until it restarts, or
     * until the timeout expires.
     */
    Duration transactionTimeout() {
        return Duration.ofMillis(Long.parseLong(properties
                .getOrDefault(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, "300000")
                .strip()));
    }

    /** The id must be stable across restarts, since it fences the previous publisher. */
    String transactionalId(SinkContext context) {
        return properties.getOrDefault(ProducerConfig.TRANSACTIONAL_ID_CONFIG, "wakeline-" + context.key());
    }

    KafkaProducer<byte[], byte[]> producer(SinkContext context) {
        Map<String, Object> config = new HashMap<>(Map.of(
                ProducerConfig.BATCH_SIZE_CONFIG,
                "131072",
                ProducerConfig.LINGER_MS_CONFIG,
                "20",
                ProducerConfig.ENABLE_METRICS_PUSH_CONFIG,
                "false"));
        config.putAll(properties);
        config.put(ProducerConfig.TRANSACTIONAL_ID_CONFIG, transactionalId(context));
        config.put(
                ProducerConfig.TRANSACTION_TIMEOUT_CONFIG,
                Long.toString(transactionTimeout().toMillis()));
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }

    KafkaConsumer<byte[], byte[]> consumer(String isolation) {
        Map<String, Object> config = without(ProducerConfig.configNames(), ConsumerConfig.configNames());
        config.remove(ConsumerConfig.GROUP_ID_CONFIG);
        config.putAll(Map.of(
                ConsumerConfig.ISOLATION_LEVEL_CONFIG,
                isolation,
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                "20",
                ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG,
                "false",
                ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG,
                "false",
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                "earliest"));
        return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    Admin admin() {
        return Admin.create(without(ProducerConfig.configNames(), AdminClientConfig.configNames()));
    }

    /** Creates a producer for messages outside any transaction. */
    KafkaProducer<byte[], byte[]> plainProducer() {
        Map<String, Object> config = without(Set.of(ProducerConfig.TRANSACTIONAL_ID_CONFIG), Set.of());
        config.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, "false");
        config.put(ProducerConfig.ENABLE_METRICS_PUSH_CONFIG, "false");
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** Waits for a call's result. Returns empty if the call fails with the expected exception, or has no result. */
    static <T> Optional<T> resultUnless(Class<? extends Exception> expected, Future<T> call) {
        Optional<Throwable> failure = failureOf(call);
        if (failure.isPresent() && !expected.isInstance(failure.get())) {
            throw new KafkaException(failure.get());
        }
        return failure.isPresent() ? Optional.empty() : Optional.ofNullable(Futures.getUnchecked(call));
    }

    static Optional<Throwable> failureOf(Future<?> call) {
        try {
            call.get();
            return Optional.empty();
        } catch (ExecutionException failed) {
            return Optional.ofNullable(failed.getCause());
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new WakelineException("Interrupted while waiting for Kafka", interrupted);
        }
    }

    private Map<String, Object> without(Set<String> foreign, Set<String> own) {
        Map<String, Object> config = new HashMap<>(properties);
        config.keySet()
                .removeIf(
                        name -> (foreign.contains(name) && !own.contains(name)) || name.equals("interceptor.classes"));
        return config;
    }
}
