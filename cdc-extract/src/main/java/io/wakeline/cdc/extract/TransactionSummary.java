package io.wakeline.cdc.extract;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableName;
import java.time.Instant;
import java.util.Map;

/**
 * What a transaction did, without its rows.
 *
 * @param number the log's number for it, which {@link Undo} takes
 * @param end the position after its last change
 * @param source the source's own id and position for it
 * @param counts the number of changes, by table and operation, in the order of their first appearance
 */
public record TransactionSummary(
        long number,
        Instant committedAt,
        Position end,
        SourceTransaction source,
        Map<TableName, Map<Operation, Long>> counts) {

    /** The number of changes in all tables. A truncate counts as one. */
    public long rows() {
        return counts.values().stream()
                .flatMap(table -> table.values().stream())
                .mapToLong(Long::longValue)
                .sum();
    }
}
