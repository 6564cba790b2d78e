package io.wakeline.cdc;

import java.time.Instant;

/**
 * Something that happened to a table, other than a change to its rows. Sinks get notices, and so does an extraction that asks for them.
 *
 * @param backfill for a new schema, what the rows that existed before hold in each new column; a cell that is not
 *     present means NULL
 * @param reason why the table is stale; empty if it is not
 * @param bounds the rows that a load, a stale mark or a cascade is about
 * @param span whether a load goes on past this transaction
 */
public record TableNotice(
        Position position, Instant committedAt, Kind kind, Row backfill, String reason, Bounds bounds, Span span)
        implements LogEntry {
    /** A notice about the whole table, and about this transaction alone. */
    public TableNotice(Position position, Instant committedAt, Kind kind, Row backfill, String reason) {
        this(position, committedAt, kind, backfill, reason, Bounds.ALL, Span.ONE_TRANSACTION);
    }
    /** What text formats write in place of an operation, for a notice that {@linkplain #fillsRows fills rows}. */
    public static final String BACKFILL = "backfill";

    /** The reason that a source gives when a table no longer exists under its name. */
    public static final String DROPPED = "it was dropped or renamed";

    /** Whether it says that the table was dropped or renamed. Another may have taken its name since, and is then loaded. */
    public boolean isDrop() {
        return kind == Kind.STALE && reason.equals(DROPPED);
    }

    @Override
    public TableSchema schema() {
        return backfill.schema();
    }

    /** Whether it gives the rows that exist a value, as {@code ADD COLUMN ... DEFAULT} does with no change of its own. */
    public boolean fillsRows() {
        return kind != Kind.CASCADE && !backfill.isEmpty();
    }

    /** Shows no value, so it is safe to log. */
    @Override
    public String toString() {
        return kind + " " + table() + " at " + position;
    }

    /** Whether it starts a load of a partition's rows alone. */
    public boolean replacesPartition() {
        return kind == Kind.LOADING && !bounds.isAll();
    }

    /** Whether it cancels a load that had not begun. Only a consumer that cannot do without that load is left stale. */
    public boolean withdrawsRequest() {
        return kind == Kind.CANCELLED && span == Span.ONE_TRANSACTION;
    }

    /** What happened. */
    public enum Kind {
        /**
         * A load starts, and replaces all rows within the bounds. If it is of a whole table that was delivered before, a
         * truncate follows. Any earlier load of the table that has not ended is given up.
         */
        LOADING,
        /** The table has this schema from here on. */
        SCHEMA,
        /**
         * The changes no longer add up to the rows within the bounds, until those are loaded again. If that is the whole
         * table, any load of it is given up.
         */
        STALE,
        /** The load has delivered its last row. A log of format 1 has no such notice, and only loads of one transaction. */
        LOADED,
        /** A load for this consumer was cancelled. The table is stale for it, until it is loaded again. */
        CANCELLED,
        /**
         * A {@linkplain Cascade foreign key} has deleted the rows within the bounds or, if the backfill has cells, has
         * given them those.
         */
        CASCADE
    }

    /** How far a load reaches. */
    public enum Span {
        ONE_TRANSACTION,
        /** Each chunk is a transaction, with the stream's in between. {@link Kind#LOADED} then has one of its own. */
        CHUNKS
    }
}
