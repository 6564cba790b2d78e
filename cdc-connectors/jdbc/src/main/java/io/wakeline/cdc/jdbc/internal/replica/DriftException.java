package io.wakeline.cdc.jdbc.internal.replica;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.WakelineException;
import java.util.List;

/** The target's contents do not match the changes applied so far. The message says how to fix that by hand. */
final class DriftException extends WakelineException {
    private final transient LogEntry entry;
    private final boolean ofOneRow;

    private DriftException(String finding, LogEntry entry, String byHand, boolean ofOneRow) {
        super("The target has drifted from " + entry.table() + ": " + finding + ", at position " + entry.position()
                + ". " + byHand);
        this.entry = entry;
        this.ofOneRow = ofOneRow;
    }

    static DriftException ofTable(String finding, LogEntry entry, String byHand) {
        return new DriftException(finding, entry, byHand, false);
    }

    static DriftException ofRow(String finding, Change change, String byHand) {
        return new DriftException(finding, change, byHand, true);
    }

    static DriftException ofRow(String finding, Change change) {
        return ofRow(finding, change, "Restore the row to its state before that change");
    }

    /** Returns the exception that stops the instance, with the remedies added. */
    WakelineException advised(String instance) {
        String message = getMessage()
                + (entry.schema().eventsOnly()
                        ? ""
                        : ", or have the table loaded again: " + Remedies.reloadFor(instance, List.of(entry.table())))
                + ". Then start the instance";
        return ofOneRow ? new ChangeRefusedException(entry, message, null) : new WakelineException(message);
    }
}
