package io.wakeline.cdc;

import java.util.List;
import java.util.OptionalLong;

/**
 * A load that is under way, or waiting to begin.
 *
 * @param bounds the partition's, or empty for the whole table
 * @param consumers whom it is for; empty if it is for all
 * @param rows how many it has delivered
 * @param estimate about how many there are, once the source has said so
 * @param waiting what holds it up; empty if nothing does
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
