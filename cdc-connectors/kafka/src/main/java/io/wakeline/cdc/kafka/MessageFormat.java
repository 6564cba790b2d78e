package io.wakeline.cdc.kafka;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.ChangeEncoder;
import io.wakeline.cdc.spi.SinkContext;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** The encoding of a sink's keys and values. */
interface MessageFormat {
    /** How one table's changes are written, while it has one schema. */
    record Plan(ChangeEncoder value, List<Header> headers) {}

    /** Writes the keys of a table's changes. */
    interface Keys {
        byte[] encode(Row key, Change change);

        /** The bytes that every key starts with, such as its schema or that schema's id. */
        byte[] prefix();

        /** Returns the headers with which one half of a key update refers to the other half's "old" or "new" key. */
        default List<Header> pointingTo(String which, Row key, Change change) {
            return List.of();
        }
    }

    default boolean truncatesEmptyTopics() {
        return true;
    }

    default void open(SinkContext context) {}

    /** Returns the problems that would prevent writing these tables. */
    List<String> problems(SinkContext context, List<TableSchema> tables);

    default boolean keepsSchemasInKafka() {
        return false;
    }

    /** Plans a table's encoding. Calls {@code schemas} with the hash and text of each schema to publish in Kafka. */
    Plan plan(TableSchema table, String topic, BiConsumer<String, String> schemas);

    /** Returns a key encoder. {@code earlierPrefix} is the prefix of keys already sent with this schema, or empty. */
    Keys keys(TableSchema key, String topic, byte[] earlierPrefix);

    /** Returns the key for a truncate, or null if consumers could not decode a key that identifies no row. */
    byte @Nullable [] keyOfTruncate(Change truncate);

    /** Returns the change to send under an update's new key, after the old key has been deleted. */
    default Change afterKeyChange(Change update) {
        return update;
    }
}
