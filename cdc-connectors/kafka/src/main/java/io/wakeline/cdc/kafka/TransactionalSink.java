package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.JsonEncoder;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.ByteWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Turns changes into Kafka's messages, and the publisher's commits into Kafka's transactions. */
final class TransactionalSink implements ChangeSink {
    private record Target(TableSchema table, String topic, int partitions, boolean keyed, MessageFormat.Plan plan) {}

    private final Clients clients;
    private final Routing routing;
    private final MessageFormat format;
    private final JsonEncoder keys = new JsonEncoder();
    private final ByteWriter value = new ByteWriter();
    private final Map<TableName, Target> targets = new HashMap<>();
    private @Nullable ProducerSession session;

    TransactionalSink(Clients clients, Routing routing, MessageFormat format) {
        this.clients = clients;
        this.routing = routing;
        this.format = format;
    }

    @Override
    public Optional<Checkpoint> open(SinkContext context) {
        targets.clear();
        format.open(context);
        try {
            session = new ProducerSession(clients, context);
            return Optional.of(session.recover());
        } catch (KafkaException failure) {
            throw session != null
                    ? session.translate(failure)
                    : new WakelineException(
                            "Kafka's client cannot be set up: "
                                    + Clients.causes(failure)
                                            .map(Throwable::getMessage)
                                            .collect(Collectors.joining(": ")),
                            failure);
        }
    }

    @Override
    public void write(Change change) {
        try {
            Target target = targetOf(change.schema());
            if (change.operation() == Operation.TRUNCATE) {
                // It ends every key, so every partition has to hear of it.
                for (int partition = 0; partition < (target.keyed() ? target.partitions() : 1); partition++) {
                    send(
                            target,
                            target.keyed() ? partition : Routing.partitionOf(change.table(), null, target.partitions()),
                            target.keyed() ? keyOf(target, change.key()) : null,
                            change);
                }
                return;
            }
            Row key = target.keyed() ? change.key() : null;
            if (key != null && change.operation() == Operation.UPDATE && !key.equals(change.oldKey())) {
                send(target, change.oldKey(), change.deleteHalf());
                send(target, key, format.afterKeyChange(change));
            } else {
                send(target, key, change);
            }
        } catch (KafkaException | IllegalStateException failure) {
            throw session().translate(failure);
        }
    }

    @Override
    public void commit(Checkpoint checkpoint) {
        try {
            session().commit(checkpoint);
        } catch (KafkaException | IllegalStateException failure) {
            throw session().translate(failure);
        }
    }

    @Override
    public void abort() {
        // A schema that went out with this transaction has to go out again.
        targets.clear();
        try {
            session().abort();
        } catch (KafkaException | IllegalStateException failure) {
            throw session().translate(failure);
        }
    }

    @Override
    public void close() {
        if (session != null) {
            session.close();
            session = null;
        }
    }

    @Override
    public List<String> check() {
        try (Admin admin = clients.admin()) {
            return admin.describeCluster(new DescribeClusterOptions().timeoutMs(5000))
                    .nodes()
                    .toCompletionStage()
                    .handle((nodes, failure) -> failure == null
                            ? List.<String>of()
                            : List.of("Kafka does not answer: " + failure + ". Check bootstrap.servers, TLS and SASL"))
                    .toCompletableFuture()
                    .join();
        } catch (KafkaException failure) {
            return List.of("Kafka's client cannot be set up: "
                    + Clients.causes(failure).map(Throwable::getMessage).collect(Collectors.joining(": ")));
        }
    }

    @Override
    public CommitNeed commitNeed() {
        double age = session == null ? 0 : session.age();
        return age > 0.6 ? CommitNeed.NOW : age > 0.1 ? CommitNeed.AFTER_TRANSACTION : CommitNeed.NONE;
    }

    private void send(Target target, @Nullable Row key, Change change) {
        int partition = Routing.partitionOf(change.table(), key, target.partitions());
        byte[] keyBytes = key == null ? null : keyOf(target, key);
        send(target, partition, keyBytes, change);
        if (routing.tombstones() && keyBytes != null && change.operation() == Operation.DELETE) {
            session().send(new ProducerRecord<>(target.topic(), partition, keyBytes, null), change);
        }
    }

    private void send(Target target, int partition, byte @Nullable [] key, Change change) {
        value.clear();
        target.plan().value().encode(change, value);
        List<Header> headers = target.plan().headers();
        session().send(new ProducerRecord<>(target.topic(), partition, key, value.toByteArray(), headers), change);
    }

    /** In a shared topic, two tables' equal keys must differ. */
    private byte[] keyOf(Target target, Row key) {
        byte[] object = keys.encode(key);
        if (routing.topic() == null) {
            return object;
        }
        String table = new String(JsonStringEncoder.getInstance()
                .quoteAsString(target.table().table().toString()));
        return ("{\"table\":\"" + table + "\",\"key\":" + new String(object, UTF_8) + "}").getBytes(UTF_8);
    }

    private Target targetOf(TableSchema table) {
        Target target = targets.get(table.table());
        if (target == null || !target.table().equals(table)) {
            String topic = routing.topicOf(table.table());
            MessageFormat.Plan plan = format.plan(table, topic, this::publishSchema);
            target = new Target(
                    table,
                    topic,
                    session().ensure(new NewTopic(topic, routing.partitions(), Optional.empty())),
                    Routing.isKeyed(table),
                    plan);
            targets.put(table.table(), target);
        }
        return target;
    }

    private void publishSchema(String hash, String schema) {
        session().ensure(Clients.compacted(AvroMessages.SCHEMA_TOPIC));
        session()
                .send(
                        new ProducerRecord<>(
                                AvroMessages.SCHEMA_TOPIC, 0, hash.getBytes(UTF_8), schema.getBytes(UTF_8)),
                        "a schema");
    }

    private ProducerSession session() {
        return requireNonNull(session, "The sink is not open");
    }
}
