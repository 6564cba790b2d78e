package io.wakeline.cdc.kafka;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.Uuid;

/**
 * Records how messages have been sent to a topic so far. Later messages are sent the same way, so that a row keeps its
 * key and its partition.
 *
 * @param table empty for an outbox's topic
 * @param topicId changes if the topic is deleted and created again
 * @param partitions how many partitions the keys are spread over. The topic may have more by now
 * @param keys the key layouts, oldest first
 */
record Route(String topic, Optional<TableName> table, Uuid topicId, int partitions, List<KeyLayout> keys) {
    /**
     * One encoding of a table's keys.
     *
     * @param schema the key's columns when the layout was first used
     * @param prefix see {@link MessageFormat.Keys#prefix}
     * @param since the position token of the first change that used the layout
     * @param until the position token of the truncate that deleted its keys, or empty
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
        /**
         * Whether the layout was first used before this change. If not, this is a replay, and the first use may never
         * have been committed.
         */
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
