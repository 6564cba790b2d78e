package io.wakeline.cdc.logger.spi;

/**
 * A table's state in the log, which says whether its logged changes add up to its rows at the source. Only the logger
 * changes the state.
 */
public sealed interface TableState {
    /** The table's logged changes add up to its rows. */
    record Live() implements TableState {}

    /**
     * The table is stale: its logged changes do not add up to its rows until it is loaded again. The reason is
     * human-readable text.
     */
    record Doubted(LoadCause cause, String reason) implements TableState {
        /** Uses the cause's description as the reason. */
        public Doubted(LoadCause cause) {
            this(cause, cause.toString());
        }
    }

    /**
     * The table is being loaded. For the load's audience, its changes add up to the rows up to the load's cursor. For
     * all other consumers it is live.
     */
    record Loading(TableLoad load) implements TableState {}

    /** No registration currently captures the table. */
    record Suspended(String reason) implements TableState {}

    /** The table no longer exists at the source. */
    record Dropped() implements TableState {}
}
