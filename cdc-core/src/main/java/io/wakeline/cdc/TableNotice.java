package io.wakeline.cdc;

import java.time.Instant;

/**
 * Something that happened to a table, other than a change to its rows. Sinks get notices, and so does an extraction that asks for them.
 *
 * @param backfill for a new schema, what the rows that existed before hold in each new column; a cell that is not
 *     present means NULL
 * @param reason why the table is stale; empty if it is not
 */
public record TableNotice(Position position, Instant committedAt, Kind kind, Row backfill, String reason)
        implements LogEntry {
    /** What text formats write in place of an operation, for a notice that {@linkplain #fillsRows fills rows}. */
    public static final String BACKFILL = "backfill";

    @Override
    public TableSchema schema() {
        return backfill.schema();
    }

    /** Whether it gives the rows that exist a value, as {@code ADD COLUMN ... DEFAULT} does with no change of its own. */
    public boolean fillsRows() {
        return !backfill.isEmpty();
    }

    /** Shows no value, so it is safe to log. */
    @Override
    public String toString() {
        return kind + " " + table() + " at " + position;
    }

    /** What happened. */
    public enum Kind {
        /**
         * The table is loaded in this transaction, and is not stale. If it was delivered before, a truncate follows;
         * then its rows, if it has any.
         */
        LOADING,
        /** The table has this schema from here on. */
        SCHEMA,
        /** The changes no longer add up to the table's rows, until it is loaded again. */
        STALE
    }
}
