package io.wakeline.cdc.extract;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableName;
import java.time.Instant;
import java.util.Map;

/**
 * The change counts of a transaction, without its rows.
 *
 * @param number the transaction's number in the log, which {@link Undo} takes
 * @param end the position after the transaction's last change
 * @param source the source's own id and position for the transaction
 * @param counts the number of changes, by table and operation, in the order of their first appearance
 */
public record TransactionSummary(
        long number,
        Instant committedAt,
        Position end,
        SourceTransaction source,
        Map<TableName, Map<Operation, Long>> counts) {

    /** Returns the number of changes in all tables. A truncate counts as one. */
    public long rows() {
        return counts.values().stream()
                .flatMap(table -> table.values().stream())
                .mapToLong(Long::longValue)
                .sum();
    }
}
