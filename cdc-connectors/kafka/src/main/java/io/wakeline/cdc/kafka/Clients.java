package io.wakeline.cdc.kafka;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.SinkContext;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Makes Kafka's clients from one set of properties. */
final class Clients {
    private final Map<String, String> properties;

    Clients(Map<String, String> properties) {
        this.properties = Map.copyOf(properties);
    }

    /** A long limit keeps source transactions whole. But a publisher that dies holds up consumers until it is back, or that long. */
    Duration transactionTimeout() {
        return Duration.ofMillis(Long.parseLong(properties
                .getOrDefault(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, "300000")
                .strip()));
    }

    /** It must stay the same, since it is what fences an earlier publisher. */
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

    /** Looks first, since a role that may write to a topic need not be allowed to create it. */
    static void ensure(Admin admin, NewTopic topic) {
        if (failsWith(
                admin.describeTopics(List.of(topic.name())).allTopicNames(), UnknownTopicOrPartitionException.class)) {
            failsWith(admin.createTopics(List.of(topic)).all(), TopicExistsException.class);
        }
    }

    /** Whether a topic is there for this role to see. */
    static boolean isVisible(Admin admin, String topic) {
        Throwable failure =
                failureOf(admin.describeTopics(List.of(topic)).allTopicNames()).orElse(null);
        if (failure != null
                && !(failure instanceof UnknownTopicOrPartitionException
                        || failure instanceof TopicAuthorizationException)) {
            throw new KafkaException(failure);
        }
        return failure == null;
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

    /** The parser of {@code sasl.jaas.config} quotes what it cannot read, which may be the password. */
    static String cannotSetUp(KafkaException failure) {
        boolean ofLogin = causes(failure)
                .anyMatch(cause -> Stream.of(cause.getStackTrace())
                        .anyMatch(frame -> frame.getClassName().endsWith(".JaasConfig")));
        return "Kafka's client cannot be set up: "
                + (ofLogin
                        ? "sasl.jaas.config cannot be read. Put double quotes around each value, and a semicolon at its end"
                        : causes(failure).map(Throwable::getMessage).collect(Collectors.joining(": ")));
    }

    /** A topic that deletes by age would one day lose the checkpoint. A role that may not look is taken at its word. */
    static void requireCompacted(Admin admin, String topic) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        String policy = requireNonNull(
                        admin.describeConfigs(List.of(resource)).values().get(resource))
                .toCompletionStage()
                .handle((config, unreadable) -> config == null
                        ? "compact"
                        : config.get("cleanup.policy").value())
                .toCompletableFuture()
                .join();
        if (!policy.equals("compact")) {
            throw new WakelineException(
                    "Topic " + topic + " holds a checkpoint, so its cleanup.policy must be compact");
        }
    }

    /** One partition, of which only each key's last message matters. Its segments are the smallest that Confluent Cloud allows. */
    static NewTopic compacted(String name) {
        return new NewTopic(name, Optional.of(1), Optional.empty())
                .configs(Map.of("cleanup.policy", "compact", "segment.bytes", "52428800"));
    }

    static boolean isPassing(Throwable failure) {
        return causes(failure).anyMatch(RetriableException.class::isInstance);
    }

    static Stream<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(10);
    }

    private static boolean failsWith(Future<?> call, Class<? extends Exception> expected) {
        Optional<Throwable> failure = failureOf(call);
        if (failure.isPresent() && !expected.isInstance(failure.get())) {
            throw new KafkaException(failure.get());
        }
        return failure.isPresent();
    }

    private Map<String, Object> without(Set<String> foreign, Set<String> own) {
        Map<String, Object> config = new HashMap<>(properties);
        config.keySet()
                .removeIf(
                        name -> (foreign.contains(name) && !own.contains(name)) || name.equals("interceptor.classes"));
        return config;
    }
}
