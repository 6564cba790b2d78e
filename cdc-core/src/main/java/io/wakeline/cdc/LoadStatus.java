package io.wakeline.cdc;

import java.util.List;
import java.util.OptionalLong;

/**
 * A load that is under way, or waiting to begin.
 *
 * @param bounds the bounds of the partition being loaded; empty for the whole table
 * @param consumers the consumers that the load is for; empty if it is for all
 * @param cause why the table is being loaded
 * @param rows the number of rows delivered so far
 * @param estimate the estimated total number of rows, once the source has reported it
 * @param waiting what the load is waiting for; empty if it is not waiting
 */
public record LoadStatus(
        TableName table,
        String bounds,
        List<String> consumers,
        String cause,
        long rows,
        OptionalLong estimate,
        String waiting) {
    @Override
    public String toString() {
        return table + (bounds.isEmpty() ? "" : " where " + bounds)
                + (consumers.isEmpty() ? "" : " for " + String.join(", ", consumers))
                + ": " + rows + (estimate.isPresent() ? " of about " + estimate.getAsLong() : "") + " rows, because "
                + cause
                + (waiting.isEmpty() ? "" : ". It waits: " + waiting);
    }
}
