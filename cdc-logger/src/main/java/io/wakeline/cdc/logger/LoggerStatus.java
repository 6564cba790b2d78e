package io.wakeline.cdc.logger;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.WakelineException;
import java.util.List;
import java.util.Optional;

/**
 * What a logger is doing.
 *
 * @param problems each registered table that is not being captured: why not, and what mends it
 * @param error what it failed of, or why it is paused or reconnecting
 * @param loads those that have begun, and the first twenty that wait
 */
public record LoggerStatus(
        State state, List<String> problems, Optional<WakelineException> error, List<LoadStatus> loads) {
    /** The stages of a logger's life. */
    public enum State {
        STARTING,
        /** Another logger has the directory, and this one waits to take over. */
        STANDBY,
        /** It streams, and has loads to finish beside that. */
        LOADING,
        STREAMING,
        /** There is no room, so the source retains the backlog. */
        PAUSED,
        RECONNECTING,
        STOPPED,
        FAILED
    }
}
