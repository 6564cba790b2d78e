package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableRefusedException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Sends each insert into an outbox as the message that it describes. */
final class OutboxMessenger implements Messenger {
    private final List<String> tables;
    private final OutboxTopics topics;
    private final OutboxColumns columns;
    private final @Nullable Function<Change, OutboxMessage> function;
    private final Map<TableName, TableSchema> checked = new HashMap<>();
    private final Map<String, Integer> partitionCounts = new HashMap<>();
    private @Nullable Routes routes;

    OutboxMessenger(
            List<String> tables,
            OutboxTopics topics,
            OutboxColumns columns,
            @Nullable Function<Change, OutboxMessage> function) {
        this.tables = tables;
        this.topics = topics;
        this.columns = columns;
        this.function = function;
    }

    List<String> mistakes() {
        return topics.problems();
    }

    @Override
    public void open(SinkContext context, Routes opened) {
        partitionCounts.clear();
        routes = opened;
    }

    @Override
    public void write(Change change, ProducerSession session) {
        if (!change.schema().equals(checked.get(change.table()))) {
            problem(change.schema()).ifPresent(problem -> {
                throw new TableRefusedException(problem);
            });
            checked.put(change.table(), change.schema());
        }
        if (change.operation() != Operation.INSERT) {
            return;
        }
        OutboxMessage message = messageOf(change);
        topics.objection(message.topic()).ifPresent(reason -> {
            throw new ChangeRefusedException(change, "The topic that the " + change + " names " + reason, null);
        });
        NewTopic topic = topics.topicOf(message.topic());
        int partitions = partitionsOf(topic, change, session);
        byte[] key = message.key() == null ? null : message.key().getBytes(UTF_8);
        // The partition is the one that Kafka's own producer picks for a key, whatever partitioner is set.
        ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(
                topic.name(),
                key == null ? 0 : Utils.toPositive(Utils.murmur2(key)) % partitions,
                key,
                message.payload());
        message.headers().forEach((name, value) -> record.headers().add(name, value.getBytes(UTF_8)));
        session.send(record, change);
    }

    @Override
    public Collection<NewTopic> topics(List<TableSchema> planned) {
        return topics.known();
    }

    @Override
    public List<String> problems(SinkContext context, List<TableSchema> planned) {
        return planned.stream().flatMap(table -> problem(table).stream()).toList();
    }

    @Override
    public List<String> tables() {
        return tables;
    }

    private Optional<String> problem(TableSchema table) {
        if (!table.eventsOnly()) {
            return Optional.of(
                    "Table " + table.table()
                            + " is not registered with eventsOnly, so a load could replace its events. "
                            + "If it is an outbox, register it with eventsOnly; changes that were logged before that need a reset. If not, leave it out of this instance");
        }
        return function == null ? columns.problem(table) : Optional.empty();
    }

    private OutboxMessage messageOf(Change change) {
        try {
            return function == null
                    ? columns.messageOf(change.after())
                    : Optional.ofNullable(function.apply(change))
                            .orElseThrow(() -> new WakelineException("the function returned null"));
        } catch (RetryableException lost) {
            throw lost;
        } catch (RuntimeException failure) {
            // The text of a user's exception may quote the row.
            String reason = failure instanceof WakelineException
                    ? failure.getMessage()
                    : failure.getClass().getName();
            throw new ChangeRefusedException(
                    change, "No message can be made of the " + change + ": " + reason, failure);
        }
    }

    private int partitionsOf(NewTopic topic, Change change, ProducerSession session) {
        try {
            return partitionCounts.computeIfAbsent(
                    topic.name(),
                    name -> requireNonNull(routes)
                            .ofEvents(topic, Optional.empty(), session)
                            .partitions());
        } catch (KafkaException failure) {
            if (KafkaErrors.has(failure, InvalidTopicException.class)) {
                throw new ChangeRefusedException(
                        change,
                        "Kafka refuses the topic that the " + change
                                + " names. An existing topic may differ from it only in '.' and '_'",
                        null);
            }
            throw failure;
        }
    }
}
