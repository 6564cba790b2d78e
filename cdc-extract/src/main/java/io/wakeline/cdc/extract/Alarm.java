package io.wakeline.cdc.extract;

/** Something that an operator has to look at. It stands for as long as its kind and subject do. */
public record Alarm(Kind kind, String subject, String message) {
    /** What is the matter. */
    public enum Kind {
        /** The logger was closed, so the source retains all changes. */
        LOGGER_STOPPED,
        /** The logger has failed, or died. */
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
