package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Sets;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CheckpointParts;
import io.wakeline.cdc.spi.FencedException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableRefusedException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.jspecify.annotations.Nullable;

/** One transactional producer. After any failure it must be closed; the next producer resolves its open transaction. */
final class ProducerSession implements AutoCloseable {
    /** The fraction of the transaction timeout after which a transaction must be committed. */
    static final double MAX_AGE = 0.6;

    private static final int SMALL_MESSAGE_BYTES = 8 << 10;

    private final Clients clients;
    private final SinkContext context;
    private final String checkpointTopic;
    private final String stateTopic;
    private final CheckpointParts parts = new CheckpointParts();
    private final long timeoutNanos;
    private final Admin admin;
    private final KafkaProducer<byte[], byte[]> producer;
    private final Map<String, TopicDescription> topics = new HashMap<>();
    private final Set<String> ownTopics = new HashSet<>();
    private final Set<String> writtenTopics = new HashSet<>();
    private final Set<String> topicsSentNoKey = new HashSet<>();
    private final AtomicReference<@Nullable RuntimeException> firstFailure = new AtomicReference<>();
    private boolean open;
    private boolean inDoubt;
    private long began;

    ProducerSession(Clients clients, Routing routing, SinkContext context) {
        this.clients = clients;
        this.context = context;
        this.checkpointTopic = routing.checkpointTopic(context);
        this.stateTopic = routing.stateTopic(context);
        this.timeoutNanos = clients.transactionTimeout().toNanos();
        this.producer = clients.producer(context);
        this.admin = clients.admin();
    }

    /** Fences any earlier producer before reading the checkpoint, so that the checkpoint cannot change afterwards. */
    Optional<Checkpoint> recover() {
        ensureCompacted(checkpointTopic);
        producer.initTransactions();
        return CompactedTopic.lastCommitted(clients, checkpointTopic, context.key())
                .map(head -> parts.read(head, this::storedParts))
                .or(this::moveFromUnprefixedTopic);
    }

    private Map<String, String> storedParts() {
        ensureCompacted(stateTopic);
        return CompactedTopic.allCommitted(clients, stateTopic);
    }

    /** Requires compaction, since time-based retention would eventually delete the checkpoint. */
    private void ensureCompacted(String topic) {
        ensureOwn(topic);
        if (!Topics.cleanupPolicy(admin, topic).map("compact"::equals).orElseGet(() -> refusesNoKey(topic))) {
            throw new WakelineException(
                    "Topic " + topic + " holds a checkpoint, so its cleanup.policy must be compact");
        }
    }

    /**
     * Detects compaction without reading the topic's settings: only a compacted topic refuses a message with no key.
     */
    private boolean refusesNoKey(String topic) {
        try (KafkaProducer<byte[], byte[]> probe = clients.plainProducer()) {
            return Clients.resultUnless(
                            InvalidRecordException.class, probe.send(new ProducerRecord<>(topic, 0, null, new byte[0])))
                    .isEmpty();
        }
    }

    /**
     * Migrates a checkpoint from the old, unprefixed topic. The same transaction erases the old copy, so that it is
     * never used again.
     */
    private Optional<Checkpoint> moveFromUnprefixedTopic() {
        String former = Routing.unprefixedCheckpointTopic(context);
        if (former.equals(checkpointTopic)
                || Topics.describeVisible(admin, List.of(former))
                        .getOrDefault(former, Optional.empty())
                        .isEmpty()) {
            return Optional.empty();
        }
        Optional<Checkpoint> found =
                CompactedTopic.lastCommitted(clients, former, context.key()).map(Checkpoint::parse);
        found.ifPresent(checkpoint -> {
            sendOfCheckpoint(former, context.key(), null);
            commit(checkpoint);
        });
        return found;
    }

    Admin admin() {
        return admin;
    }

    /** Returns the topic's description, cached for this session, or empty if the topic does not exist. */
    Optional<TopicDescription> find(String topic) {
        if (!topics.containsKey(topic)) {
            Topics.describe(admin, topic).ifPresent(found -> topics.put(topic, found));
        }
        return Optional.ofNullable(topics.get(topic));
    }

    /**
     * Creates the topic if it is missing. Checks first, since a role may be allowed to write to it but not to create
     * it.
     */
    TopicDescription ensure(NewTopic topic) {
        return find(topic.name())
                .orElseGet(() -> topics.computeIfAbsent(topic.name(), name -> Topics.create(admin, topic)));
    }

    /** Creates one of the sink's internal topics if it is missing. Every commit then checks that it still exists. */
    void ensureOwn(String topic) {
        ensure(Topics.compacted(topic));
        ownTopics.add(topic);
    }

    /** False also if the role may not read the topic's settings. */
    boolean isCompacted(String topic) {
        return Topics.cleanupPolicy(admin, topic).orElse("").contains("compact");
    }

    /** Sends a tombstone for each of these keys that the topic has, to the partition that has it. */
    void deleteKeys(String topic, Predicate<ConsumerRecord<byte[], byte[]>> which, Change truncate) {
        String cannot =
                "The " + truncate + " needs a tombstone for each key in the compacted topic " + topic + ", but ";
        producer.flush();
        begin();
        try (KafkaConsumer<byte[], byte[]> consumer = clients.consumer("read_uncommitted")) {
            for (int number = 0; number < find(topic).orElseThrow().partitions().size(); number++) {
                int partition = number;
                CompactedTopic.forEachKey(
                        consumer,
                        new TopicPartition(topic, partition),
                        which,
                        () -> {
                            if (age() > MAX_AGE) {
                                throw new ChangeRefusedException(
                                        truncate,
                                        cannot
                                                + "they take too long. Raise transaction.timeout.ms, or register the table with "
                                                + Remedies.wholeRows(truncate.table()),
                                        null);
                            }
                        },
                        key -> send(new ProducerRecord<>(topic, partition, key, null), truncate));
            }
        } catch (TopicAuthorizationException refused) {
            throw new ChangeRefusedException(truncate, cannot + "Kafka's user lacks the ACL [READ] on it", refused);
        }
    }

    /** Whether a topic that exists has never had a message, of this session or of any other. */
    boolean isEmpty(String topic) {
        producer.flush();
        Map<TopicPartition, OffsetSpec> ends = producer.partitionsFor(topic).stream()
                .collect(Collectors.toMap(
                        partition -> new TopicPartition(topic, partition.partition()),
                        partition -> OffsetSpec.latest()));
        KafkaFuture<Map<TopicPartition, ListOffsetsResult.ListOffsetsResultInfo>> found =
                admin.listOffsets(ends).all();
        Clients.failureOf(found).ifPresent(failure -> {
            throw new KafkaException(failure);
        });
        return found.toCompletionStage().toCompletableFuture().join().values().stream()
                .allMatch(end -> end.offset() == 0);
    }

    /** Sends one of the sink's own messages. */
    void send(ProducerRecord<byte[], byte[]> record, String subject) {
        send(record, tooLarge -> new WakelineException(tooLarge(subject, tooLarge), tooLarge));
    }

    /**
     * Sends a change's message. Direct mode identifies a refused change by its rows, so the callback retains the rows,
     * but only if the message is large enough to be refused.
     */
    void send(ProducerRecord<byte[], byte[]> record, Change change) {
        if (record.key() == null && topicsSentNoKey.add(record.topic())) {
            sendFirstWithNoKey(record, change);
            return;
        }
        Change bare = record.value() != null && record.value().length > SMALL_MESSAGE_BYTES
                ? change
                : change.withRows(row -> Row.empty(row.schema()));
        send(
                record,
                tooLarge -> new ChangeRefusedException(
                        bare,
                        tooLarge("the change to " + bare.table() + " at position " + bare.position(), tooLarge),
                        tooLarge));
    }

    /** Sends a topic's first keyless message alone, since a compacted topic would refuse its whole batch. */
    private void sendFirstWithNoKey(ProducerRecord<byte[], byte[]> record, Change change) {
        producer.flush();
        throwIfFailed();
        try {
            send(record, change);
            producer.flush();
            throwIfFailed();
        } catch (KafkaException failure) {
            if (KafkaErrors.has(failure, InvalidRecordException.class)) {
                firstFailure.set(new ChangeRefusedException(
                        change,
                        "The " + change + " has no key, which a compacted topic refuses. "
                                + (change.operation() == Operation.TRUNCATE
                                        ? "To have it sent as tombstones, grant Kafka's user DESCRIBE_CONFIGS and READ on topic "
                                                + record.topic()
                                        : "To have it sent, set its topic's cleanup.policy to delete"),
                        null));
            }
            throw failure;
        }
    }

    private void begin() {
        if (!open) {
            producer.beginTransaction();
            open = true;
            began = System.nanoTime();
        }
    }

    private void send(ProducerRecord<byte[], byte[]> record, Function<Exception, WakelineException> ifTooLarge) {
        begin();
        writtenTopics.add(record.topic());
        Future<?> unused = producer.send(record, (metadata, failure) -> {
            if (failure != null) {
                firstFailure.compareAndSet(
                        null,
                        failure instanceof RecordTooLargeException
                                ? ifTooLarge.apply(failure)
                                : new KafkaException(failure));
            }
        });
        throwIfFailed();
    }

    void commit(Checkpoint checkpoint) {
        requireSameTopics();
        CheckpointParts.Update update = parts.update(checkpoint, this::storedParts);
        Sets.union(update.removed(), update.written().keySet())
                .forEach(name ->
                        sendOfCheckpoint(stateTopic, name, update.written().get(name)));
        sendOfCheckpoint(checkpointTopic, context.key(), update.head());
        producer.flush();
        throwIfFailed();
        inDoubt = true;
        producer.commitTransaction();
        inDoubt = false;
        open = false;
    }

    private void sendOfCheckpoint(String topic, String key, @Nullable String value) {
        send(
                new ProducerRecord<>(topic, 0, key.getBytes(UTF_8), value == null ? null : value.getBytes(UTF_8)),
                "the checkpoint");
    }

    /**
     * Fails if a topic was deleted, recreated or given more partitions, which the producer would not notice. The next
     * session compares the topic with its route.
     */
    private void requireSameTopics() {
        writtenTopics.addAll(ownTopics);
        Topics.describeVisible(admin, writtenTopics).forEach((topic, now) -> {
            TopicDescription then = topics.get(topic);
            if (then != null
                    && now.filter(found -> found.topicId().equals(then.topicId())
                                    && found.partitions().size()
                                            == then.partitions().size())
                            .isEmpty()) {
                throw new RetryableException("Topic " + topic + " has been deleted or given more partitions.");
            }
        });
        writtenTopics.clear();
    }

    /** Returns the fraction of the transaction timeout that the open transaction has used. */
    double age() {
        return open ? (double) (System.nanoTime() - began) / timeoutNanos : 0;
    }

    /**
     * Aborts, so that consumers need not wait for the timeout. Kafka forbids that once a commit's outcome is unknown.
     */
    void abort() {
        if (open && !inDoubt) {
            open = false;
            producer.abortTransaction();
        }
    }

    WakelineException translate(RuntimeException thrown) {
        RuntimeException failure = Objects.requireNonNullElse(firstFailure.get(), thrown);
        if (failure instanceof WakelineException known) {
            return known;
        }
        String message = "Kafka: " + KafkaErrors.rootCause(failure);
        boolean fenced = KafkaErrors.isFenced(failure);
        // Kafka reports a timed-out transaction as fenced too, so check the age before blaming another publisher.
        if (fenced && age() < 1) {
            return new FencedException(
                    "Another publisher of instance " + context.instance() + " has taken over, and fenced this one",
                    failure);
        }
        if (KafkaErrors.has(failure, AuthorizationException.class)
                || KafkaErrors.has(failure, InvalidTopicException.class)) {
            return new TableRefusedException(message);
        }
        inDoubt |= KafkaErrors.has(failure, RetriableException.class);
        return fenced || inDoubt || KafkaErrors.isTransient(failure)
                ? new RetryableException(message, failure)
                : new WakelineException(message, failure);
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
        admin.close(Duration.ZERO);
    }

    private void throwIfFailed() {
        RuntimeException failure = firstFailure.get();
        if (failure != null) {
            throw failure;
        }
    }

    private static String tooLarge(String what, Exception cause) {
        return "Kafka refused " + what + ": " + cause.getMessage()
                + " Raise max.request.size and the topic's max.message.bytes, or leave the large column out";
    }
}
