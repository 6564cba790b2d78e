package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.google.common.collect.Iterables;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.JsonEncoder;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.UnfitValueException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Sends each change as a message in its table's topic, under its row's key. */
final class ChangeMessenger implements Messenger {
    private record Destination(
            TableSchema table,
            String topic,
            int partitions,
            boolean keyed,
            MessageFormat.Plan plan,
            MessageFormat.Keys keys) {}

    private final Routing routing;
    private final MessageFormat format;
    private final JsonEncoder keys = new JsonEncoder();
    private final ByteWriter value = new ByteWriter();
    private final Map<TableName, Destination> destinations = new HashMap<>();

    ChangeMessenger(Routing routing, MessageFormat format) {
        this.routing = routing;
        this.format = format;
    }

    @Override
    public void open(SinkContext context) {
        destinations.clear();
        format.open(context);
    }

    @Override
    public void write(Change change, ProducerSession session) {
        Destination to = destinationOf(change.schema(), session);
        if (change.operation() == Operation.TRUNCATE) {
            if (!format.truncatesEmptyTopics() && session.isEmpty(to.topic())) {
                return;
            }
            // It ends every key, so every partition has to hear of it.
            for (int partition = 0; partition < (to.keyed() ? to.partitions() : 1); partition++) {
                session.send(
                        message(
                                to,
                                to.keyed()
                                        ? partition
                                        : routing.partitionOf(change.table(), null, null, to.partitions()),
                                to.keyed() ? to.keys().encode(change.key(), change) : null,
                                change,
                                List.of()),
                        change);
            }
            return;
        }
        Row key = to.keyed() ? change.key() : null;
        if (key != null && change.operation() == Operation.UPDATE && !key.equals(change.oldKey())) {
            send(to, change.oldKey(), change.deleteHalf(), to.keys().pointingTo("new", key, change), change, session);
            send(
                    to,
                    key,
                    format.afterKeyChange(change),
                    to.keys().pointingTo("old", change.oldKey(), change),
                    change,
                    session);
        } else {
            send(to, key, change, List.of(), change, session);
        }
    }

    /** The new schema has the value, and readers need it even if no change follows. */
    @Override
    public void notice(TableNotice notice, ProducerSession session) {
        if (notice.fillsRows()) {
            destinationOf(notice.schema(), session);
        }
    }

    @Override
    public Collection<NewTopic> topics(List<TableSchema> tables) {
        Map<String, NewTopic> written = new TreeMap<>();
        tables.forEach(table -> written.put(routing.topicOf(table.table()), routing.newTopicOf(table.table())));
        if (format.keepsSchemasInKafka()) {
            written.put(routing.schemaTopic(), Clients.compacted(routing.schemaTopic()));
        }
        return written.values();
    }

    @Override
    public List<String> problems(SinkContext context, List<TableSchema> tables) {
        return format.problems(context, tables);
    }

    /** The content is the change itself, or one half of it. */
    private void send(
            Destination to,
            @Nullable Row key,
            Change content,
            List<Header> headers,
            Change change,
            ProducerSession session) {
        try {
            byte[] keyBytes = key == null ? null : to.keys().encode(key, change);
            int partition = routing.partitionOf(change.table(), key, keyBytes, to.partitions());
            session.send(message(to, partition, keyBytes, content, headers), change);
            if (routing.tombstones() && keyBytes != null && content.operation() == Operation.DELETE) {
                session.send(new ProducerRecord<>(to.topic(), partition, keyBytes, null, headers), change);
            }
        } catch (UnfitValueException unfit) {
            throw new ChangeRefusedException(change, String.valueOf(unfit.getMessage()), null);
        }
    }

    private ProducerRecord<byte[], byte[]> message(
            Destination to, int partition, byte @Nullable [] key, Change change, List<Header> headers) {
        value.clear();
        to.plan().value().encode(change, value);
        return new ProducerRecord<>(
                to.topic(),
                partition,
                key,
                value.toByteArray(),
                Iterables.concat(to.plan().headers(), headers));
    }

    /** In a shared topic, two tables' equal keys must differ. */
    private byte[] keyOf(Row key, Change change) {
        byte[] object = keys.encode(key);
        if (routing.topic() == null) {
            return object;
        }
        String table = new String(
                JsonStringEncoder.getInstance().quoteAsString(change.table().toString()));
        return ("{\"table\":\"" + table + "\",\"key\":" + new String(object, UTF_8) + "}").getBytes(UTF_8);
    }

    private Destination destinationOf(TableSchema table, ProducerSession session) {
        Destination to = destinations.get(table.table());
        if (to == null || !to.table().equals(table)) {
            String topic = routing.topicOf(table.table());
            MessageFormat.Plan plan = format.plan(table, topic, (hash, schema) -> {
                session.ensure(Clients.compacted(routing.schemaTopic()));
                session.send(
                        new ProducerRecord<>(routing.schemaTopic(), 0, hash.getBytes(UTF_8), schema.getBytes(UTF_8)),
                        "a schema");
            });
            to = new Destination(
                    table,
                    topic,
                    session.ensure(routing.newTopicOf(table.table())),
                    routing.isKeyed(table),
                    plan,
                    plan.keys().orElse(this::keyOf));
            destinations.put(table.table(), to);
        }
        return to;
    }
}
