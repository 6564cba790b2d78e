package io.wakeline.cdc.extract;

/**
 * A condition that needs an operator's attention. The kind and subject identify an alarm: it stays raised while
 * snapshots report both, even if its message changes.
 *
 * @param subject {@code "logger"}, an instance's name or, for {@link Kind#TABLE}, the text of the problem
 */
public record Alarm(Kind kind, String subject, String message) {
    /** The condition that raised the alarm. */
    public enum Kind {
        /** The logger was closed, so the source retains all changes. */
        LOGGER_STOPPED,
        /** The logger has failed, or its process has died. */
        LOGGER_FAILED,
        LOGGER_PAUSED,
        LOGGER_LAG,
        SOURCE_SILENT,
        SOURCE_RETENTION,
        /** A registered table is stale, or cannot be captured. */
        TABLE,
        INSTANCE_FAILED,
        INSTANCE_LAG
    }
}
