package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;

/** The target does not hold what the changes before say that it does. The message has no remedy yet. */
final class DriftException extends WakelineException {
    private final transient TableName source;

    DriftException(String finding, LogEntry entry) {
        super("The target has drifted from " + entry.table() + ": " + finding + ", at position " + entry.position());
        this.source = entry.table();
    }

    TableName source() {
        return source;
    }
}
