package io.wakeline.cdc.logger;

import io.wakeline.cdc.ConfigurationException;
import java.time.Duration;
import java.util.Optional;

/**
 * The rules for how long the log keeps changes. Retention deletes whole segments, oldest first, and never deletes a
 * segment that a named consumer has not read.
 *
 * @param age how long a segment is kept after it is sealed; if empty, it is kept only until every named consumer has
 *     read it
 * @param maxSize the log size, in bytes, above which old segments are deleted early; capture pauses if none can be
 *     deleted
 * @param reserve the free space, in bytes, to leave on each group's disk; capture pauses while less is free
 */
public record Retention(Optional<Duration> age, long maxSize, long reserve) {
    private static final long RESERVE = 128L << 20;

    public Retention {
        if (age.filter(Duration::isNegative).isPresent() || maxSize <= 0 || reserve < 0) {
            throw new ConfigurationException(
                    "Retention needs a size above zero, and an age and a reserve that are not negative");
        }
    }

    /** Returns the default rules: keep changes for seven days, with no size cap, and leave 128 MB of the disk free. */
    public static Retention defaults() {
        return byAge(Duration.ofDays(7));
    }

    /** Keeps changes for this long, with no size cap, and leaves 128 MB of the disk free. */
    public static Retention byAge(Duration age) {
        return new Retention(Optional.of(age), Long.MAX_VALUE, RESERVE);
    }

    /**
     * Deletes a segment as soon as every named consumer has read it. If there is no named consumer, nothing is deleted.
     */
    public static Retention untilConsumed() {
        return new Retention(Optional.empty(), Long.MAX_VALUE, RESERVE);
    }

    /**
     * Returns a copy with this cap on the log's size. The cap is checked between transactions, so the log can exceed it
     * by one transaction.
     */
    public Retention withMaxSize(long bytes) {
        return new Retention(age, bytes, reserve);
    }

    /** Returns a copy that pauses capture while the disk has fewer than this many bytes free. */
    public Retention withReserve(long bytes) {
        return new Retention(age, maxSize, bytes);
    }
}
