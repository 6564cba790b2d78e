package io.wakeline.cdc.spi;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;

/**
 * Thrown by a {@link TableSink} that cannot run DDL on a table which its open transaction has already touched. The
 * calls since the last commit are replayed, with a commit before the call that threw. That commit splits a source
 * transaction only if that transaction itself touched the table.
 */
public final class CommitFirstException extends WakelineException {
    private final long transaction;

    /** Creates an exception for the table, given the number of the last source transaction that touched it. */
    public CommitFirstException(TableName table, long transaction) {
        super("The target cannot alter " + table
                + " inside a transaction, so the earlier changes are committed first.");
        this.transaction = transaction;
    }

    /** The last source transaction that touched the table. */
    public long transaction() {
        return transaction;
    }
}
