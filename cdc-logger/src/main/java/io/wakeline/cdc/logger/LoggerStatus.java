package io.wakeline.cdc.logger;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.WakelineException;
import java.util.List;
import java.util.Optional;

/**
 * A logger's status at one moment.
 *
 * @param problems for each registered table that is not being captured, the reason and the fix
 * @param error why the logger has failed, is paused or is reconnecting
 * @param loads the loads that have started, and the first twenty that are queued
 */
public record LoggerStatus(
        State state, List<String> problems, Optional<WakelineException> error, List<LoadStatus> loads) {
    /** The states that a logger goes through. */
    public enum State {
        STARTING,
        /**
         * Another logger holds the directory, or the source is unavailable, and this logger is waiting to take over.
         */
        STANDBY,
        /** The logger is streaming changes, and also has loads to finish. */
        LOADING,
        /** The logger is streaming changes. */
        STREAMING,
        /**
         * The disk is too full or the log has reached its size cap. The source retains the backlog until there is room.
         */
        PAUSED,
        /** The connection to the source was lost, and the logger is retrying. */
        RECONNECTING,
        STOPPED,
        /** The logger has stopped because of the failure in {@link LoggerStatus#error}. */
        FAILED
    }
}
