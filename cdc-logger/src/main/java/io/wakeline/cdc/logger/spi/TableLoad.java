package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.Bounds;

/**
 * One load (snapshot) of a table, and its progress.
 *
 * @param reason a human-readable description of the cause
 * @param returning the consumers in the audience that have received the table before. They receive changes to rows
 *     beyond the cursor, marked as stale. The others do not, because a later chunk includes the effect of those changes
 * @param rows the number of rows delivered so far
 * @param estimate the estimated total number of rows; 0 until the source has given an estimate
 */
public record TableLoad(
        LoadCause cause,
        String reason,
        Bounds bounds,
        Audience audience,
        Audience returning,
        long rows,
        long estimate,
        LoadCursor cursor) {
    /** Returns a load that has not started. */
    public static TableLoad of(LoadCause cause, String reason, Bounds bounds, Audience audience, Audience returning) {
        return new TableLoad(cause, reason, bounds, audience, returning, 0, 0, new LoadCursor.Start());
    }

    /** Returns a copy with the cursor at {@code reached}, and {@code moreRows} added to the rows delivered. */
    public TableLoad at(LoadCursor reached, long moreRows) {
        return new TableLoad(cause, reason, bounds, audience, returning, rows + moreRows, estimate, reached);
    }

    /** Returns a copy with the source's estimate of the total number of rows. */
    public TableLoad withEstimate(long total) {
        return new TableLoad(cause, reason, bounds, audience, returning, rows, total, cursor);
    }

    /** Returns a copy that starts over. Its whole audience counts as returning, having received part of the table. */
    public TableLoad restarted() {
        return of(cause, reason, bounds, audience, audience);
    }

    /** Returns a copy with another cause. */
    public TableLoad because(LoadCause other) {
        return new TableLoad(other, reason, bounds, audience, returning, rows, estimate, cursor);
    }

    /** Returns a copy for another audience, in which no consumer counts as returning. */
    public TableLoad to(Audience others) {
        return new TableLoad(cause, reason, bounds, others, Audience.NOBODY, rows, estimate, cursor);
    }

    /**
     * Returns whether only the row store receives the rows, either to fill the store or to compare them with the stored
     * rows.
     */
    public boolean isForStore() {
        return audience.equals(Audience.STORE);
    }

    /** Returns whether the load covers the whole table and is for every consumer. */
    public boolean isTotal() {
        return bounds.isAll() && audience.isEveryone();
    }
}
