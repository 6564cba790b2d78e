package io.wakeline.cdc.kafka;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.SinkContext;
import java.util.Collection;
import java.util.List;
import org.apache.kafka.clients.admin.NewTopic;

/** Turns a sink's changes into Kafka's messages. */
interface Messenger {
    /** Forgets whatever went out with a transaction that was not committed. */
    void open(SinkContext context, Routes routes);

    void write(Change change, ProducerSession session);

    default void notice(TableNotice notice, ProducerSession session) {}

    /** The topics that these tables are known to need. */
    Collection<NewTopic> topics(List<TableSchema> tables);

    /** What would keep these tables from being written. */
    List<String> problems(SinkContext context, List<TableSchema> tables);

    /** As {@link ChangeSink#tables}. */
    default List<String> tables() {
        return List.of();
    }
}
