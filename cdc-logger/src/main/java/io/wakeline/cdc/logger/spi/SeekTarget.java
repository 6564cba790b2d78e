package io.wakeline.cdc.logger.spi;

/**
 * Where a reader wants to start: at the first entry that is at or after both the position ({@code transaction} and
 * {@code index}) and the time.
 *
 * @param time microseconds since 1970, compared with the log time, which is the latest commit time up to an entry
 */
public record SeekTarget(long transaction, long index, long time) {
    /** Returns whether a reader can start at this entry without missing any entry that it wants. */
    public boolean mayStartAt(long entryTransaction, long entryIndex, long entryTime) {
        return entryTime < time
                || entryTransaction < transaction
                || (entryTransaction == transaction && entryIndex <= index);
    }
}
