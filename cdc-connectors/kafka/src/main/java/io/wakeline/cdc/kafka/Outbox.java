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
 * Defines how the rows inserted into an outbox table become Kafka messages. Updates, deletes and truncates send
 * nothing.
 *
 * <p>The default columns are those of Debezium's outbox router: the topic is {@code outbox.event.} followed by
 * {@code aggregatetype}, the key is {@code aggregateid}, the value is {@code payload}, and {@code id} is a header.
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

    /**
     * Returns an outbox for these tables or patterns. With no arguments, it uses the tables that the instance reads.
     * Each table must be registered as events only.
     */
    public static Outbox of(String... tables) {
        Stream.of(tables).forEach(TablePattern::parse);
        return new Outbox(List.of(tables));
    }

    /** Sets the column that names the topic, after the prefix. The default is {@code aggregatetype}. */
    public Outbox topicColumn(String column) {
        topicColumn = column;
        return this;
    }

    /** Sets the column that holds the message's key. The default is {@code aggregateid}. */
    public Outbox keyColumn(String column) {
        keyColumn = column;
        return this;
    }

    /**
     * Sets the column that holds the message's value. The default is {@code payload}. Bytes are sent unchanged, and any
     * other type as text.
     */
    public Outbox payloadColumn(String column) {
        payloadColumn = column;
        return this;
    }

    /** Sends a column as a header, unless it is NULL. The first call replaces the default header, {@code id}. */
    public Outbox header(String name, String column) {
        headers.put(name, column);
        return this;
    }

    /**
     * Builds each insert's message with a function, instead of from the configured columns. After a retry, the function
     * may be called again for the same change.
     */
    public Outbox message(Function<Change, OutboxMessage> ofInsert) {
        function = ofInsert;
        return this;
    }

    /**
     * Sets the prefix of each topic name that a row gives, which keeps rows from reaching unrelated topics. The default
     * is {@code outbox.event.}. To do without any prefix, list the allowed {@link #topics}.
     */
    public Outbox topicPrefix(String text) {
        prefix = text;
        return this;
    }

    /** Allows only these topic names, given without the prefix. A row that names any other topic is refused. */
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
