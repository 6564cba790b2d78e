package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.SourceName;
import io.wakeline.cdc.spi.Survey;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/**
 * The state of a log at one commit.
 *
 * @param commit the sequence number of the log's commit; one commit covers any number of transactions
 * @param newest the latest commit time of any transaction in the log
 * @param tables every table that was ever delivered
 * @param groups every group that the log has ever had; a group's number is its index in this list
 * @param sourceFingerprint the source's {@linkplain Survey#fingerprint fingerprint} when it was last seen
 */
public record LogState(
        LogId id,
        long commit,
        long lastTransaction,
        Instant newest,
        List<Epoch> epochs,
        List<LoggedTable> tables,
        List<LoggedGroup> groups,
        List<String> sourceFingerprint,
        SourceName sourceName) {

    /** Returns a state for another commit, with the same epochs, tables, groups and source. */
    public LogState at(LogId log, long otherCommit, long otherTransaction, Instant otherTime) {
        return new LogState(
                log, otherCommit, otherTransaction, otherTime, epochs, tables, groups, sourceFingerprint, sourceName);
    }

    /** Returns the position after the last transaction. */
    public Position end() {
        return endOf(lastTransaction);
    }

    /** Returns the position after this transaction, in the epoch that wrote it. */
    public Position endOf(long transaction) {
        return Position.endOf(id, epochOf(transaction), transaction);
    }

    /** Returns the id of the epoch in which a transaction was written, or 0 for the start of the log. */
    public int epochOf(long transaction) {
        int low = 0;
        int high = epochs.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (epochs.get(middle).firstTransaction() <= transaction) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low == 0 ? 0 : epochs.get(low - 1).id();
    }

    /** Returns whether the database with this fingerprint is the log's source, and this table is captured from it. */
    public boolean captures(List<String> fingerprint, TableName table) {
        return !Collections.disjoint(fingerprint, sourceFingerprint)
                && tables.stream()
                        .anyMatch(logged ->
                                logged.name().equals(table) && !(logged.state() instanceof TableState.Suspended));
    }

    /** Throws a {@link GapException} unless the position is part of this log's history. */
    public void check(Position position) {
        if (!position.log().equals(id)) {
            throw new GapException("Position " + position + " belongs to log " + position.log() + ", but this is log "
                    + id + ". Check the directory");
        }
        if (position.transaction() > lastTransaction || position.epoch() != epochOf(position.transaction())) {
            throw new GapException("Position " + position + " is not in the history of log " + id + ", as happens "
                    + "with a restored backup. The consumer holds changes that the log lacks");
        }
    }
}
