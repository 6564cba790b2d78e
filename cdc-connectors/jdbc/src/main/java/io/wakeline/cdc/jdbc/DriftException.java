package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;

/** The target does not hold what the changes before say that it does. The message says what the user can do by hand. */
final class DriftException extends WakelineException {
    private final transient TableName source;

    DriftException(String finding, LogEntry entry) {
        this(finding, entry, "Put the row right as it was before that change");
    }

    DriftException(String finding, LogEntry entry, String byHand) {
        super("The target has drifted from " + entry.table() + ": " + finding + ", at position " + entry.position()
                + ". " + byHand);
        this.source = entry.table();
    }

    TableName source() {
        return source;
    }
}
