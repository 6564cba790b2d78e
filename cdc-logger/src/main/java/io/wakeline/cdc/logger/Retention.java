package io.wakeline.cdc.logger;

import io.wakeline.cdc.ConfigurationException;
import java.time.Duration;
import java.util.Optional;

/**
 * How long the log keeps its changes. Whole segments are deleted, oldest first, and never one that a named consumer has
 * yet to read.
 *
 * @param age how long a segment is kept once it is sealed; empty to keep it just until every named consumer has passed
 * @param maxSize the log's size at which older segments go early, and capture pauses if none may
 * @param reserve the free space on a group's disk below which capture pauses
 */
public record Retention(Optional<Duration> age, long maxSize, long reserve) {
    private static final long RESERVE = 128L << 20;

    public Retention {
        if (age.filter(Duration::isNegative).isPresent() || maxSize <= 0 || reserve < 0) {
            throw new ConfigurationException(
                    "Retention needs a size above zero, and an age and a reserve that are not negative");
        }
    }

    /** Seven days, no size cap, and 128 MB of the disk left free. */
    public static Retention defaults() {
        return byAge(Duration.ofDays(7));
    }

    /** Keeps changes for this long, with no size cap, and leaves 128 MB of the disk free. */
    public static Retention byAge(Duration age) {
        return new Retention(Optional.of(age), Long.MAX_VALUE, RESERVE);
    }

    /** Deletes as soon as every named consumer has passed. With no named consumer, it deletes nothing. */
    public static Retention untilConsumed() {
        return new Retention(Optional.empty(), Long.MAX_VALUE, RESERVE);
    }

    /** The cap is looked at between transactions, so the log can pass it by one. */
    public Retention withMaxSize(long bytes) {
        return new Retention(age, bytes, reserve);
    }

    /** Capture pauses while the disk has less than this free. */
    public Retention withReserve(long bytes) {
        return new Retention(age, maxSize, bytes);
    }
}
