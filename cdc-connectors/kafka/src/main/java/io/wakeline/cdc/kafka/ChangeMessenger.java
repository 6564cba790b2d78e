package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.UnfitValueException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** Sends each change as a message in its table's topic, under its row's key. */
final class ChangeMessenger implements Messenger {
    private record Destination(
            TableSchema table, Route route, boolean keyed, MessageFormat.Plan plan, StableKeys keys) {
        String topic() {
            return route.topic();
        }
    }

    /** The header with a merged table's name and a row's tags, as JSON. */
    private static final String TAGS = "wakeline-tags";

    private final Routing routing;
    private final MessageFormat format;
    private final ByteWriter value = new ByteWriter();
    private final Map<TableName, Destination> destinations = new HashMap<>();
    private @Nullable Routes routes;
    private String instance = "";

    ChangeMessenger(Routing routing, MessageFormat format) {
        this.routing = routing;
        this.format = format;
    }

    @Override
    public void open(SinkContext context, Routes opened) {
        destinations.clear();
        routes = opened;
        instance = context.instance();
        format.open(context);
    }

    @Override
    public void write(Change change, ProducerSession session) {
        if (change.operation() == Operation.TRUNCATE || change.deletesTaggedRows()) {
            truncate(change, session);
            return;
        }
        Destination to = destinationOf(change.schema(), change.position(), session);
        to.keys().requireSameColumns(change);
        try {
            Row row = to.keyed() ? change.key() : null;
            StableKeys.Key key = row == null ? null : to.keys().encode(row, change);
            if (key != null
                    && change.operation() == Operation.UPDATE
                    && !change.oldKey().equals(row)) {
                StableKeys.Key old = to.keys().encode(change.oldKey(), change);
                send(to, old, change.deleteHalf(), key.asHeaders("new", change), change, session);
                send(to, key, format.afterKeyChange(change), old.asHeaders("old", change), change, session);
            } else {
                send(to, key, change, List.of(), change, session);
            }
        } catch (UnfitValueException unfit) {
            // The exception may name only one half of an update, but a skip needs the whole change.
            throw new ChangeRefusedException(change, String.valueOf(unfit.getMessage()), null);
        }
    }

    @Override
    public void notice(TableNotice notice, ProducerSession session) {
        if (notice.kind() == TableNotice.Kind.LOADING && notice.bounds().isAll()) {
            routes().forgetIfLost(notice.table(), session);
        }
        // The backfilled value is in the new schema, so publish that even if no change follows.
        if (notice.fillsRows()) {
            destinationOf(notice.schema(), notice.position(), session);
        }
    }

    @Override
    public Collection<NewTopic> topics(List<TableSchema> tables) {
        Map<String, NewTopic> written = new TreeMap<>();
        tables.forEach(table -> written.put(routing.topicOf(table.table()), routing.newTopicOf(table.table())));
        if (format.keepsSchemasInKafka()) {
            written.put(routing.schemaTopic(), Topics.compacted(routing.schemaTopic()));
        }
        return written.values();
    }

    @Override
    public List<String> problems(SinkContext context, List<TableSchema> tables) {
        return Stream.concat(format.problems(context, tables).stream(), collisions(tables))
                .toList();
    }

    /** Reports tables whose topic names collide, which can only happen with Debezium's naming. */
    private Stream<String> collisions(List<TableSchema> tables) {
        return tables.stream()
                .map(TableSchema::table)
                .distinct()
                .collect(Collectors.groupingBy(
                        table -> routing.nameOf(table).replace('.', '_'), TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .filter(alike -> alike.size() > 1)
                .map(alike -> "The tables " + alike + " would have the topics "
                        + alike.stream().map(routing::topicOf).toList()
                        + ", which are the same to Kafka. Leave all but one out of this instance, and send the others"
                        + " with an instance that has another topicPrefix");
    }

    /**
     * Sends a truncate to every partition, since it deletes every key. A compacted topic would keep the old keys, and
     * refuses a message with no key, so there each key gets a tombstone. So do the rows of one member of a merged table
     * when they are deleted; a header identifies them.
     */
    private void truncate(Change change, ProducerSession session) {
        routes().forgetIfLost(change.table(), session);
        destinations.remove(change.table());
        Destination to = destinationOf(change.schema(), change.position(), session);
        int partitions =
                session.ensure(routing.newTopicOf(change.table())).partitions().size();
        if (format.truncatesEmptyTopics() || !session.isEmpty(to.topic())) {
            byte[] key = to.keyed() ? format.keyOfTruncate(change) : null;
            boolean withTombstones = (key == null || routing.tombstones() || change.deletesTaggedRows())
                    && session.isCompacted(to.topic());
            if (withTombstones) {
                session.deleteKeys(to.topic(), endedBy(change, to), change);
            }
            if (key != null || (!withTombstones && (to.keyed() || to.keys().hadKeysBefore(change)))) {
                for (int partition = 0; partition < partitions; partition++) {
                    session.send(message(to, partition, key, change, List.of()), change);
                }
            } else if (!withTombstones) {
                send(to, null, change, List.of(), change, session);
            }
        }

        // No key is left, so new partitions can be used safely. A table with no key keeps its partition, so that its
        // rows follow the truncate.
        Route route = to.keyed() && !change.schema().eventsOnly() && !change.deletesTaggedRows()
                ? to.route().withPartitions(partitions)
                : to.route();
        routes().store(route.withKeys(to.keys().after(change)));
        destinations.remove(change.table());
    }

    /** Selects the messages whose rows a truncate deletes. */
    private Predicate<ConsumerRecord<byte[], byte[]>> endedBy(Change truncate, Destination to) {
        if (truncate.deletesTaggedRows()) {
            Header tags = tagsOf(truncate);
            return message -> tags.equals(message.headers().lastHeader(TAGS));
        }
        Predicate<byte[]> own =
                routing.topic() == null ? any -> true : to.keys().ownKeys();
        return message -> own.test(message.key());
    }

    private static Header tagsOf(Change change) {
        ObjectNode tags = JsonNodeFactory.instance.objectNode();
        ObjectNode values = tags.putObject(change.table().toString());
        change.schema()
                .placement()
                .tags()
                .keySet()
                .forEach(name -> values.put(name, change.row().cell(name).asText()));
        return new RecordHeader(TAGS, tags.toString().getBytes(UTF_8));
    }

    /** Sends {@code content}, which is the change itself or one half of a key update. */
    private void send(
            Destination to,
            StableKeys.@Nullable Key key,
            Change content,
            List<Header> headers,
            Change change,
            ProducerSession session) {
        byte[] keyBytes = key == null ? null : key.bytes();
        int partition = routing.partitionOf(
                change.table(),
                key == null ? null : key.row(),
                keyBytes,
                to.route().partitions());
        session.send(message(to, partition, keyBytes, content, headers), change);
        if (routing.tombstones() && keyBytes != null && content.operation() == Operation.DELETE) {
            session.send(new ProducerRecord<>(to.topic(), partition, keyBytes, null, headers), change);
        }
    }

    private ProducerRecord<byte[], byte[]> message(
            Destination to, int partition, byte @Nullable [] key, Change change, List<Header> headers) {
        value.clear();
        to.plan().value().encode(change, value);
        ProducerRecord<byte[], byte[]> message = new ProducerRecord<>(
                to.topic(),
                partition,
                key,
                value.toByteArray(),
                headers.isEmpty()
                        ? to.plan().headers()
                        : Iterables.concat(to.plan().headers(), headers));
        if (to.table().placement().isTagged()) {
            message.headers().add(tagsOf(change));
        }
        return message;
    }

    private Destination destinationOf(TableSchema table, Position position, ProducerSession session) {
        Destination to = destinations.get(table.table());
        if (to == null || !to.table().equals(table)) {
            String topic = routing.topicOf(table.table());
            MessageFormat.Plan plan = format.plan(table, topic, (hash, schema) -> {
                session.ensureOwn(routing.schemaTopic());
                session.send(
                        new ProducerRecord<>(routing.schemaTopic(), 0, hash.getBytes(UTF_8), schema.getBytes(UTF_8)),
                        "a schema");
            });
            Route route = routes().ofTable(table, session);
            StableKeys keys = new StableKeys(
                    routing.isKeyed(table)
                            ? table.keySchema()
                            : TableSchema.builder(table.table()).build(),
                    position,
                    instance,
                    route.keys(),
                    (key, prefix) -> format.keys(key, topic, prefix),
                    layouts -> routes().store(route.withKeys(layouts)));
            to = new Destination(table, route, routing.isKeyed(table), plan, keys);
            destinations.put(table.table(), to);
        }
        return to;
    }

    private Routes routes() {
        return requireNonNull(routes, "The sink is not open");
    }
}
