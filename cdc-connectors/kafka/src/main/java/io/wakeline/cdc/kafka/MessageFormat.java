package io.wakeline.cdc.kafka;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.ChangeEncoder;
import io.wakeline.cdc.spi.SinkContext;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.kafka.common.header.Header;

/** What the messages of a sink look like. */
interface MessageFormat {
    /** How one table's changes are written, while it has one schema. */
    record Plan(ChangeEncoder value, List<Header> headers) {}

    default void open(SinkContext context) {}

    /** What would keep these tables from being written. */
    List<String> problems(SinkContext context, List<TableSchema> tables);

    default boolean keepsSchemasInKafka() {
        return false;
    }

    /** The consumer is given each schema that readers have to find in Kafka itself, after its hash. */
    Plan plan(TableSchema table, String topic, BiConsumer<String, String> schemas);

    /** What goes under the new key, once the old one of an update has been retired. */
    default Change afterKeyChange(Change update) {
        return update;
    }
}
