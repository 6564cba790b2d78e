package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Reads compacted topics: the last message of one key or of each, or all keys. */
final class CompactedTopic {
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration READ_TIMEOUT = Duration.ofMinutes(1);
    private static final int MAX_HELD_KEY_BYTES = 1 << 20;

    private CompactedTopic() {}

    /**
     * Returns a key's last committed value. Waits for open transactions before the end, so as not to miss their result.
     */
    static Optional<String> lastCommitted(Clients clients, String topic, String key) {
        TopicPartition partition = new TopicPartition(topic, 0);
        try (KafkaConsumer<byte[], byte[]> all = clients.consumer("read_uncommitted");
                KafkaConsumer<byte[], byte[]> committed = clients.consumer("read_committed")) {
            return last(committed, partition, key, endOf(all, partition));
        }
    }

    /** Returns the last committed value of every key that has no tombstone. */
    static Map<String, String> allCommitted(Clients clients, String topic) {
        TopicPartition partition = new TopicPartition(topic, 0);
        Map<String, String> last = new HashMap<>();
        try (KafkaConsumer<byte[], byte[]> all = clients.consumer("read_uncommitted");
                KafkaConsumer<byte[], byte[]> committed = clients.consumer("read_committed")) {
            committed.assign(List.of(partition));
            readTo(endOf(all, partition), committed, partition, record -> {
                if (record.key() != null) {
                    last.compute(
                            new String(record.key(), UTF_8),
                            (key, earlier) -> record.value() == null ? null : new String(record.value(), UTF_8));
                }
            });
        }
        return last;
    }

    static Optional<String> last(Clients clients, String topic, String key) {
        TopicPartition partition = new TopicPartition(topic, 0);
        try (KafkaConsumer<byte[], byte[]> all = clients.consumer("read_uncommitted")) {
            return last(all, partition, key, endOf(all, partition));
        }
    }

    /**
     * Calls the action for each key that has a value in the partition, including those of open and aborted
     * transactions. Tombstones are ignored, since their transaction may have been aborted. Memory is bounded, so in a
     * large partition a key may be reported twice.
     *
     * @param betweenPolls may throw to stop the scan
     */
    static void forEachKey(
            KafkaConsumer<byte[], byte[]> consumer,
            TopicPartition partition,
            Predicate<ConsumerRecord<byte[], byte[]>> which,
            Runnable betweenPolls,
            Consumer<byte[]> action) {
        long end = endOf(consumer, partition);
        consumer.assign(List.of(partition));
        consumer.seekToBeginning(List.of(partition));
        // ISO 8859-1 maps bytes to characters one to one.
        Set<String> keys = new LinkedHashSet<>();
        long held = 0;
        for (boolean done = false; !done; ) {
            betweenPolls.run();
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
                if (record.key() != null
                        && record.value() != null
                        && record.offset() < end
                        && which.test(record)
                        && keys.add(new String(record.key(), ISO_8859_1))) {
                    held += record.key().length;
                }
            }
            done = consumer.position(partition) >= end;
            if (done || held > MAX_HELD_KEY_BYTES) {
                keys.forEach(key -> action.accept(key.getBytes(ISO_8859_1)));
                keys.clear();
                held = 0;
            }
        }
    }

    private static long endOf(KafkaConsumer<byte[], byte[]> consumer, TopicPartition partition) {
        return requireNonNull(consumer.endOffsets(List.of(partition)).get(partition));
    }

    /** Searches backwards from the end, in growing ranges. */
    private static Optional<String> last(
            KafkaConsumer<byte[], byte[]> consumer, TopicPartition partition, String key, long end) {
        consumer.assign(List.of(partition));
        byte[] wanted = key.getBytes(UTF_8);
        AtomicReference<byte @Nullable []> found = new AtomicReference<>();
        for (long stretch = 8, from = end; found.get() == null && from > 0; stretch *= 8) {
            from = Math.max(0, end - stretch);
            consumer.seek(partition, from);
            readTo(end, consumer, partition, record -> {
                if (Arrays.equals(record.key(), wanted)) {
                    found.set(record.value());
                }
            });
        }
        return Optional.ofNullable(found.get()).map(bytes -> new String(bytes, UTF_8));
    }

    private static void readTo(
            long end,
            KafkaConsumer<byte[], byte[]> consumer,
            TopicPartition partition,
            Consumer<ConsumerRecord<byte[], byte[]>> action) {
        Deadline giveUp = Deadline.after(READ_TIMEOUT);
        while (consumer.position(partition) < end) {
            consumer.poll(POLL).forEach(action);
            if (giveUp.passed()) {
                throw new RetryableException("Timed out reading topic " + partition.topic() + " to its end.");
            }
        }
    }
}
