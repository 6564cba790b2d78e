package io.wakeline.cdc.flink;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.flink.TableSplit.Phase;

/** Decides what each log entry means for a job, which can only add and retract rows. */
final class ChangelogRules {
    private ChangelogRules() {}

    /** Returns the split's phase after the entry. Throws if the job's rows can no longer match the table's. */
    static Phase after(LogEntry entry, TableSplit split) {
        Phase phase = split.phase();
        TableNotice.Kind kind = entry instanceof TableNotice notice ? notice.kind() : null;
        if (kind == TableNotice.Kind.CANCELLED && phase != Phase.LIVE && entry.transaction() > split.loadAfter()) {
            throw broken(entry, "its load was cancelled");
        } else if (phase == Phase.AWAITING_LOAD) {
            return kind == TableNotice.Kind.LOADING
                            && entry.schema().wholeRows()
                            && entry.transaction() > split.loadAfter()
                    ? Phase.OPENING
                    : phase;
        } else if (entry.schema().eventsOnly()) {
            return phase;
        } else if (!entry.schema().wholeRows()) {
            throw broken(
                    entry,
                    "the logger no longer has its whole rows, as after a cancelled load, a lost row store or a changed registration");
        } else if (entry instanceof Change change
                && change.operation() == Operation.TRUNCATE
                && phase != Phase.OPENING) {
            throw broken(entry, "it is being reloaded");
        }
        return kind == TableNotice.Kind.LOADED
                ? Phase.LIVE
                : kind == TableNotice.Kind.LOADING || phase == Phase.OPENING ? Phase.LOADING : phase;
    }

    /**
     * For an events-only table, only inserts are emitted, since the job may lack the row that another change refers to.
     */
    static boolean isEmitted(Change change, TableSplit split) {
        return split.phase() != Phase.AWAITING_LOAD
                && (change.schema().eventsOnly()
                        ? change.operation() == Operation.INSERT
                        : change.operation() != Operation.TRUNCATE && !change.stale());
    }

    private static WakelineException broken(LogEntry entry, String reason) {
        return new WakelineException("The changes of " + entry.table() + " no longer form a correct changelog at "
                + entry.position() + ", because " + reason + ". Start the job again without its state");
    }
}
