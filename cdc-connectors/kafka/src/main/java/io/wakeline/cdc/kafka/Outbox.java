package io.wakeline.cdc.kafka;

import com.google.common.collect.ImmutableMap;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.TablePattern;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says how the rows that are inserted into an outbox become Kafka's messages. Updates, deletes and truncates send nothing.
 * By default it reads the columns that Debezium's outbox router does: {@code aggregatetype} names the topic, after
 * {@code outbox.event.}; {@code aggregateid} is the key, {@code payload} the value, and {@code id} a header.
 */
public final class Outbox {
    private final List<String> tables;
    private final Map<String, String> headers = new LinkedHashMap<>();
    private final Set<String> allowed = new TreeSet<>();
    private String prefix = "outbox.event.";
    private String topicColumn = "aggregatetype";
    private String keyColumn = "aggregateid";
    private String payloadColumn = "payload";
    private @Nullable Function<Change, OutboxMessage> function;

    private Outbox(List<String> tables) {
        this.tables = tables;
    }

    /** Reads these tables or patterns, or with none, those that the instance does. Each must be registered as events only. */
    public static Outbox of(String... tables) {
        Stream.of(tables).forEach(TablePattern::parse);
        return new Outbox(List.of(tables));
    }

    /** The column whose value, after the prefix, names the topic; {@code aggregatetype} by default. */
    public Outbox topicColumn(String column) {
        topicColumn = column;
        return this;
    }

    /** The column whose value is the message's key; {@code aggregateid} by default. */
    public Outbox keyColumn(String column) {
        keyColumn = column;
        return this;
    }

    /** Bytes are sent as they are, and any other value as its text. */
    public Outbox payloadColumn(String column) {
        payloadColumn = column;
        return this;
    }

    /** Sends a column as a header, unless it is NULL. The first call replaces the default. */
    public Outbox header(String name, String column) {
        headers.put(name, column);
        return this;
    }

    /** Makes each insert's message with a function, in place of any columns. It may be called again after a retry. */
    public Outbox message(Function<Change, OutboxMessage> ofInsert) {
        function = ofInsert;
        return this;
    }

    /** Stands before each name that a row gives, so that no row reaches another topic. It may be empty only with {@link #topics}. */
    public Outbox topicPrefix(String text) {
        prefix = text;
        return this;
    }

    /** Refuses a row that gives any other name than these. */
    public Outbox topics(String... names) {
        allowed.addAll(List.of(names));
        return this;
    }

    OutboxMessenger messenger(Routing routing) {
        return new OutboxMessenger(
                tables,
                new OutboxTopics(routing, prefix, Set.copyOf(allowed)),
                new OutboxColumns(
                        routing.topic() == null ? topicColumn : null,
                        keyColumn,
                        payloadColumn,
                        headers.isEmpty() ? Map.of("id", "id") : ImmutableMap.copyOf(headers)),
                function);
    }
}
