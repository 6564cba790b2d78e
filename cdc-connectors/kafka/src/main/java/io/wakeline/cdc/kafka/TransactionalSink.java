package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.JsonEncoder;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.ByteWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Turns changes into Kafka's messages, and the publisher's commits into Kafka's transactions. */
final class TransactionalSink implements ChangeSink {
    private record Destination(
            TableSchema table, String topic, int partitions, boolean keyed, MessageFormat.Plan plan) {}

    private final Clients clients;
    private final Routing routing;
    private final MessageFormat format;
    private final JsonEncoder keys = new JsonEncoder();
    private final ByteWriter value = new ByteWriter();
    private final Map<TableName, Destination> destinations = new HashMap<>();
    private @Nullable ProducerSession session;

    TransactionalSink(Clients clients, Routing routing, MessageFormat format) {
        this.clients = clients;
        this.routing = routing;
        this.format = format;
    }

    @Override
    public Optional<Checkpoint> open(SinkContext context) {
        destinations.clear();
        format.open(context);
        try {
            session = new ProducerSession(clients, routing, context);
            return Optional.of(session.recover());
        } catch (KafkaException failure) {
            throw session != null ? session.translate(failure) : new WakelineException(Clients.cannotSetUp(failure));
        }
    }

    @Override
    public void write(Change change) {
        try {
            Destination to = destinationOf(change.schema());
            if (change.operation() == Operation.TRUNCATE) {
                // It ends every key, so every partition has to hear of it.
                for (int partition = 0; partition < (to.keyed() ? to.partitions() : 1); partition++) {
                    send(
                            to,
                            to.keyed() ? partition : Routing.partitionOf(change.table(), null, to.partitions()),
                            to.keyed() ? keyOf(to, change.key()) : null,
                            change);
                }
                return;
            }
            Row key = to.keyed() ? change.key() : null;
            if (key != null && change.operation() == Operation.UPDATE && !key.equals(change.oldKey())) {
                send(to, change.oldKey(), change.deleteHalf());
                send(to, key, format.afterKeyChange(change));
            } else {
                send(to, key, change);
            }
        } catch (KafkaException | IllegalStateException failure) {
            throw session().translate(failure);
        }
    }

    @Override
    public void notice(TableNotice notice) {
        // The new schema has the value, and readers need it even if no change follows.
        try {
            if (notice.fillsRows()) {
                destinationOf(notice.schema());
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
        destinations.clear();
        try {
            session().abort();
        } catch (KafkaException | IllegalStateException failure) {
            WakelineException translated = session().translate(failure);
            // The next producer settles the transaction, so a lost one needs no abort.
            if (!(translated instanceof RetryableException)) {
                throw translated;
            }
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
            return List.of(Clients.cannotSetUp(failure));
        }
    }

    @Override
    public List<String> check(SinkContext context, List<PlannedTable> planned) {
        List<TableSchema> tables = planned.stream().map(PlannedTable::schema).toList();
        Map<String, NewTopic> written = new TreeMap<>();
        tables.forEach(table -> written.put(routing.topicOf(table.table()), routing.newTopicOf(table.table())));
        if (format.keepsSchemasInKafka()) {
            written.put(routing.schemaTopic(), Clients.compacted(routing.schemaTopic()));
        }
        try (Admin admin = clients.admin()) {
            AccessCheck access = new AccessCheck(clients, admin);
            access.topics(
                    List.of(Clients.compacted(routing.checkpointTopic(context))),
                    Set.of(AclOperation.READ, AclOperation.WRITE));
            access.topics(written.values(), Set.of(AclOperation.WRITE));
            access.transactions(context);
            return Stream.concat(format.problems(context, tables).stream(), access.problems().stream())
                    .toList();
        } catch (KafkaException failure) {
            return List.of(Clients.cannotSetUp(failure));
        }
    }

    @Override
    public CommitNeed commitNeed() {
        double age = session == null ? 0 : session.age();
        return age > 0.6 ? CommitNeed.NOW : age > 0.1 ? CommitNeed.AFTER_TRANSACTION : CommitNeed.NONE;
    }

    private void send(Destination to, @Nullable Row key, Change change) {
        int partition = Routing.partitionOf(change.table(), key, to.partitions());
        byte[] keyBytes = key == null ? null : keyOf(to, key);
        send(to, partition, keyBytes, change);
        if (routing.tombstones() && keyBytes != null && change.operation() == Operation.DELETE) {
            session().send(new ProducerRecord<>(to.topic(), partition, keyBytes, null), change);
        }
    }

    private void send(Destination to, int partition, byte @Nullable [] key, Change change) {
        value.clear();
        to.plan().value().encode(change, value);
        List<Header> headers = to.plan().headers();
        session().send(new ProducerRecord<>(to.topic(), partition, key, value.toByteArray(), headers), change);
    }

    /** In a shared topic, two tables' equal keys must differ. */
    private byte[] keyOf(Destination to, Row key) {
        byte[] object = keys.encode(key);
        if (routing.topic() == null) {
            return object;
        }
        String table = new String(
                JsonStringEncoder.getInstance().quoteAsString(to.table().table().toString()));
        return ("{\"table\":\"" + table + "\",\"key\":" + new String(object, UTF_8) + "}").getBytes(UTF_8);
    }

    private Destination destinationOf(TableSchema table) {
        Destination to = destinations.get(table.table());
        if (to == null || !to.table().equals(table)) {
            String topic = routing.topicOf(table.table());
            MessageFormat.Plan plan = format.plan(table, topic, this::publishSchema);
            to = new Destination(
                    table, topic, session().ensure(routing.newTopicOf(table.table())), Routing.isKeyed(table), plan);
            destinations.put(table.table(), to);
        }
        return to;
    }

    private void publishSchema(String hash, String schema) {
        session().ensure(Clients.compacted(routing.schemaTopic()));
        session()
                .send(
                        new ProducerRecord<>(routing.schemaTopic(), 0, hash.getBytes(UTF_8), schema.getBytes(UTF_8)),
                        "a schema");
    }

    private ProducerSession session() {
        return requireNonNull(session, "The sink is not open");
    }
}
