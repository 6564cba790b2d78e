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
    /** Starts a session, and discards cached state that may come from an uncommitted transaction. */
    void open(SinkContext context, Routes routes);

    void write(Change change, ProducerSession session);

    default void notice(TableNotice notice, ProducerSession session) {}

    /** The topics that these tables are known to need. */
    Collection<NewTopic> topics(List<TableSchema> tables);

    /** Returns the problems that would prevent writing these tables. */
    List<String> problems(SinkContext context, List<TableSchema> tables);

    /** See {@code ChangeSink.Selective.tables()}. */
    default List<String> tables() {
        return List.of();
    }
}
