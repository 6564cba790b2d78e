package io.wakeline.cdc;

import org.jspecify.annotations.Nullable;

/**
 * Thrown when a sink cannot accept one particular change, but could accept the rest. It may be thrown by a later call
 * than the one that delivered the change. The instance either sends the change to its dead-letter sink, or stops at the
 * change, and can then be told to skip it.
 */
public class ChangeRefusedException extends WakelineException {
    private final transient LogEntry entry;

    /**
     * Creates an exception whose message should identify the change without including its values. If the entry is a
     * notice, it is never skipped.
     */
    public ChangeRefusedException(LogEntry entry, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.entry = entry;
    }

    /** Returns the refused entry, as the sink received it. */
    public LogEntry entry() {
        return entry;
    }
}
