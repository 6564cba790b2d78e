package io.wakeline.cdc.kafka;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.Uuid;

/**
 * How messages have been sent to a topic so far. Later messages follow it, so that a row keeps its key and its partition.
 *
 * @param table empty for an outbox's topic
 * @param topicId differs once the topic has been deleted and created again
 * @param partitions how many partitions the keys are spread over. The topic may have more by now
 * @param keys oldest first
 */
record Route(String topic, Optional<TableName> table, Uuid topicId, int partitions, List<KeyLayout> keys) {
    /**
     * @param schema the key's columns, as they were when the layout was first used
     * @param prefix as {@link MessageFormat.Keys#prefix}
     * @param since the position of the first change that used it, as a token
     * @param until the position of the truncate that ended its keys; empty if none has
     */
    @SuppressWarnings("ArrayRecordComponent") // A layout is only compared with itself.
    record KeyLayout(TableSchema schema, byte[] prefix, String since, String until) {
        KeyLayout(TableSchema schema, byte[] prefix, Change first) {
            this(schema, prefix, first.position().toString(), "");
        }

        KeyLayout endedBy(Change truncate) {
            return new KeyLayout(schema, prefix, since, truncate.position().toString());
        }

        boolean hasEndedBefore(Position position) {
            return !until.isEmpty() && until.compareTo(position.toString()) < 0;
        }
        /** False in a replay from before its first use, whose transaction may never have been committed. */
        boolean isOlderThan(Change change) {
            return since.compareTo(change.position().toString()) < 0;
        }
    }

    Route withPartitions(int count) {
        return new Route(topic, table, topicId, count, keys);
    }

    Route withKeys(List<KeyLayout> layouts) {
        return new Route(topic, table, topicId, partitions, List.copyOf(layouts));
    }
}
