package io.wakeline.cdc.flink;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.flink.TableSplit.Phase;

/** Says what each entry of a table means for a job, which can add and take back rows, and can do nothing else. */
final class ChangelogRules {
    private ChangelogRules() {}

    /** The split's phase after the entry. Throws if the job's rows can no longer be the table's. */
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
            throw broken(entry, "it is being loaded afresh");
        }
        return kind == TableNotice.Kind.LOADED
                ? Phase.LIVE
                : kind == TableNotice.Kind.LOADING || phase == Phase.OPENING ? Phase.LOADING : phase;
    }

    /** Of a table of events, only the inserts add up. */
    static boolean isEmitted(Change change, TableSplit split) {
        return split.phase() != Phase.AWAITING_LOAD
                && (change.schema().eventsOnly()
                        ? change.operation() == Operation.INSERT
                        : change.operation() != Operation.TRUNCATE && !change.stale());
    }

    private static WakelineException broken(LogEntry entry, String reason) {
        return new WakelineException("The changes of " + entry.table() + " stop adding up at " + entry.position()
                + ", because " + reason + ". Start the job again without its state");
    }
}
