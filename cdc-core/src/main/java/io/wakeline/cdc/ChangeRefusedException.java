package io.wakeline.cdc;

import org.jspecify.annotations.Nullable;

/**
 * A sink cannot take one change, and has nothing against the rest. It may be thrown by a later call than that change's
 * own. The instance stops there, where it can be told to skip the change, or hands it to its dead-letter sink.
 */
public class ChangeRefusedException extends WakelineException {
    private final transient LogEntry entry;

    /** The message names the change, and shows none of its values. A notice is never passed over. */
    public ChangeRefusedException(LogEntry entry, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.entry = entry;
    }

    /** As the sink was given it. */
    public LogEntry entry() {
        return entry;
    }
}
