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

/** What the messages of a sink look like. */
interface MessageFormat {
    /** How one table's changes are written, while it has one schema. */
    record Plan(ChangeEncoder value, List<Header> headers) {}

    /** Writes the keys of a table's changes. */
    interface Keys {
        byte[] encode(Row key, Change change);

        /** The bytes that every key starts with, such as its schema or that schema's id. */
        byte[] prefix();

        /** The headers by which one half of an update names the "old" or the "new" key of the other. */
        default List<Header> pointingTo(String which, Row key, Change change) {
            return List.of();
        }
    }

    default boolean truncatesEmptyTopics() {
        return true;
    }

    default void open(SinkContext context) {}

    /** What would keep these tables from being written. */
    List<String> problems(SinkContext context, List<TableSchema> tables);

    default boolean keepsSchemasInKafka() {
        return false;
    }

    /** The consumer is given each schema that readers have to find in Kafka itself, after its hash. */
    Plan plan(TableSchema table, String topic, BiConsumer<String, String> schemas);

    /** The prefix is that of the keys which were sent with this schema before, and empty if none were. */
    Keys keys(TableSchema key, String topic, byte[] earlierPrefix);

    /** Null if readers could not decode a key that stands for no row. */
    byte @Nullable [] keyOfTruncate(Change truncate);

    /** What goes under the new key, once the old one of an update has been retired. */
    default Change afterKeyChange(Change update) {
        return update;
    }
}
