package io.wakeline.cdc;

import java.time.Instant;

/**
 * Something that happened to a table, other than a change to its rows. Sinks get notices, and so do extractions that
 * ask for them.
 *
 * @param backfill for a new schema, the value that existing rows hold in each new column; a cell that is not present
 *     means NULL
 * @param reason why the table is stale; empty if it is not
 * @param bounds the rows that a load, a stale mark or a cascade is about
 * @param span whether a load continues beyond this transaction
 */
public record TableNotice(
        Position position, Instant committedAt, Kind kind, Row backfill, String reason, Bounds bounds, Span span)
        implements LogEntry {
    /** Creates a notice that concerns the whole table and only this transaction. */
    public TableNotice(Position position, Instant committedAt, Kind kind, Row backfill, String reason) {
        this(position, committedAt, kind, backfill, reason, Bounds.ALL, Span.ONE_TRANSACTION);
    }
    /** The operation name that text formats write for a notice that {@linkplain #fillsRows fills rows}. */
    public static final String BACKFILL = "backfill";

    /** The reason that a source gives when a table no longer exists under its name. */
    public static final String DROPPED = "it was dropped or renamed";

    /**
     * Returns whether this notice reports that the table was dropped or renamed. If another table has since taken the
     * name, that table is loaded.
     */
    public boolean isDrop() {
        return kind == Kind.STALE && reason.equals(DROPPED);
    }

    @Override
    public TableSchema schema() {
        return backfill.schema();
    }

    /**
     * Returns whether this notice sets a value in existing rows, as {@code ADD COLUMN ... DEFAULT} does without logging
     * any row change.
     */
    public boolean fillsRows() {
        return kind != Kind.CASCADE && !backfill.isEmpty();
    }

    /** Returns the kind, table and position. Contains no row values, so it is safe to log. */
    @Override
    public String toString() {
        return kind + " " + table() + " at " + position;
    }

    /** Returns whether this notice starts a load of a single partition. */
    public boolean replacesPartition() {
        return kind == Kind.LOADING && !bounds.isAll();
    }

    /**
     * Returns whether this notice cancels a load that had not started. The table then stays stale only for a consumer
     * that needs that load.
     */
    public boolean withdrawsRequest() {
        return kind == Kind.CANCELLED && span == Span.ONE_TRANSACTION;
    }

    /** The kinds of event that a notice reports. */
    public enum Kind {
        /**
         * A load starts, and replaces all rows within the bounds. If it is of a whole table that was delivered before,
         * a truncate follows. Any earlier load of the table that has not finished is abandoned.
         */
        LOADING,
        /** The table has this schema from here on. */
        SCHEMA,
        /**
         * The logged changes no longer add up to the rows within the bounds, until those rows are reloaded. If the
         * bounds cover the whole table, any load in progress is abandoned.
         */
        STALE,
        /**
         * The load has delivered its last row. A log of format 1 has no such notice, because each of its loads is a
         * single transaction.
         */
        LOADED,
        /** A load for this consumer was cancelled. The table is stale for this consumer until it is reloaded. */
        CANCELLED,
        /**
         * A {@linkplain Cascade foreign key} has deleted the rows within the bounds or, if the backfill has cells, has
         * set those values in the rows.
         */
        CASCADE
    }

    /** Whether a load takes one transaction or several. */
    public enum Span {
        ONE_TRANSACTION,
        /**
         * Each chunk is its own transaction, interleaved with the stream's transactions. {@link Kind#LOADED} also has
         * its own transaction.
         */
        CHUNKS
    }
}
