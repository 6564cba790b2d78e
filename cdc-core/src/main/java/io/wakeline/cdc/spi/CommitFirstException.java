package io.wakeline.cdc.spi;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;

/**
 * A {@link TableSink}'s DDL cannot run on a table that its open transaction has touched. The calls since
 * the last commit come again, with a commit before this one. That splits a source transaction only if it touched the table itself.
 */
public final class CommitFirstException extends WakelineException {
    private final long transaction;

    /** Takes the last source transaction that touched the table. */
    public CommitFirstException(TableName table, long transaction) {
        super("The target cannot alter " + table + " inside a transaction, so what came before is committed first.");
        this.transaction = transaction;
    }

    /** The last source transaction that touched the table. */
    public long transaction() {
        return transaction;
    }
}
