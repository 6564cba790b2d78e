package io.wakeline.cdc.logger.spi;

/**
 * Where a reader wants to begin: at the first entry that is at or after both the place and the time.
 *
 * @param time microseconds since 1970, on the log's own clock: the latest commit time so far
 */
public record SeekTarget(long transaction, long index, long time) {
    /** Whether a reader that begins at this entry misses nothing that it wants. */
    public boolean mayStartAt(long entryTransaction, long entryIndex, long entryTime) {
        return entryTime < time
                || entryTransaction < transaction
                || (entryTransaction == transaction && entryIndex <= index);
    }
}
