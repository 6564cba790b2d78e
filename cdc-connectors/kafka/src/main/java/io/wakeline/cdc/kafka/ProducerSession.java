package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.FencedException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableRefusedException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.apache.kafka.common.errors.UnknownProducerIdException;
import org.jspecify.annotations.Nullable;

/** One transactional producer. After any failure it is only closed: the next one settles what this one left open. */
final class ProducerSession implements AutoCloseable {
    private static final int SMALL = 8 << 10;

    private final Clients clients;
    private final SinkContext context;
    private final String checkpointTopic;
    private final long timeoutNanos;
    private final Admin admin;
    private final KafkaProducer<byte[], byte[]> producer;
    private final Map<String, Integer> partitions = new HashMap<>();
    private final AtomicReference<@Nullable RuntimeException> firstFailure = new AtomicReference<>();
    private boolean open;
    private boolean inDoubt;
    private long began;

    ProducerSession(Clients clients, Routing routing, SinkContext context) {
        this.clients = clients;
        this.context = context;
        this.checkpointTopic = routing.checkpointTopic(context);
        this.timeoutNanos = clients.transactionTimeout().toNanos();
        this.producer = clients.producer(context);
        this.admin = clients.admin();
    }

    /** Fences any earlier producer, and only then reads the checkpoint, which that one can no longer change. */
    Checkpoint recover() {
        Clients.ensure(admin, Clients.compacted(checkpointTopic));
        Clients.requireCompacted(admin, checkpointTopic);
        producer.initTransactions();
        return CompactedTopic.lastCommitted(clients, checkpointTopic, context.key())
                .map(Checkpoint::parse)
                .or(this::moveFromUnprefixedTopic)
                .orElse(Checkpoint.START);
    }

    /** The old one is erased in the same transaction, so that it can never be taken for the checkpoint again. */
    private Optional<Checkpoint> moveFromUnprefixedTopic() {
        String former = Routing.unprefixedCheckpointTopic(context);
        if (former.equals(checkpointTopic) || !Clients.isVisible(admin, former)) {
            return Optional.empty();
        }
        Optional<Checkpoint> found =
                CompactedTopic.lastCommitted(clients, former, context.key()).map(Checkpoint::parse);
        found.ifPresent(checkpoint -> {
            send(new ProducerRecord<>(former, 0, context.key().getBytes(UTF_8), null), "the checkpoint");
            commit(checkpoint);
        });
        return found;
    }

    /** Creates the topic if it is missing, and returns how many partitions it has. */
    int ensure(NewTopic topic) {
        return partitions.computeIfAbsent(topic.name(), name -> {
            Clients.ensure(admin, topic);
            return producer.partitionsFor(name).size();
        });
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

    /** Direct mode knows a change by its rows. They are kept only for a message that is large enough to be refused. */
    void send(ProducerRecord<byte[], byte[]> record, Change change) {
        Change bare = record.value() != null && record.value().length > SMALL
                ? change
                : change.withRows(row -> Row.empty(row.schema()));
        send(
                record,
                tooLarge -> new ChangeRefusedException(
                        bare,
                        tooLarge("the change to " + bare.table() + " at position " + bare.position(), tooLarge),
                        tooLarge));
    }

    private void send(ProducerRecord<byte[], byte[]> record, Function<Exception, WakelineException> ifTooLarge) {
        if (!open) {
            producer.beginTransaction();
            open = true;
            began = System.nanoTime();
        }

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
        send(
                new ProducerRecord<>(
                        checkpointTopic,
                        0,
                        context.key().getBytes(UTF_8),
                        checkpoint.toString().getBytes(UTF_8)),
                "the checkpoint");
        producer.flush();
        throwIfFailed();
        inDoubt = true;
        producer.commitTransaction();
        inDoubt = false;
        open = false;
    }

    /** How much of its time limit the open transaction has used. */
    double age() {
        return open ? (double) (System.nanoTime() - began) / timeoutNanos : 0;
    }

    /** Spares consumers the wait for a time-out. Kafka forbids it once a commit's outcome is unknown. */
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
        String message = "Kafka: "
                + Clients.causes(failure).reduce((outer, inner) -> inner).orElse(failure);
        boolean fenced = Clients.causes(failure)
                .anyMatch(cause ->
                        cause instanceof ProducerFencedException || cause instanceof InvalidProducerEpochException);
        // A transaction that timed out is fenced in just the same way as one that has a rival.
        if (fenced && age() < 1) {
            return new FencedException(
                    "Another publisher of instance " + context.instance() + " has taken over, and fenced this one",
                    failure);
        }
        if (Clients.causes(failure).anyMatch(AuthorizationException.class::isInstance)) {
            return new TableRefusedException(message);
        }
        // The broker also forgets a transactional id that has been idle for a week.
        boolean aborted = Clients.causes(failure)
                .anyMatch(cause -> cause instanceof InvalidPidMappingException
                        || cause instanceof UnknownProducerIdException
                        || cause instanceof InvalidTxnStateException
                        || cause instanceof TransactionAbortableException);
        inDoubt |= Clients.isPassing(failure);
        return fenced || aborted || inDoubt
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
