package io.wakeline.cdc.spi;

import java.time.Duration;

/** A point in time on the monotonic clock ({@link System#nanoTime}), for timeouts and periodic work. */
public record Deadline(long nanoTime) {
    /** Longer than any process lives, and short enough to count in nanoseconds. */
    public static final Duration FOREVER = Duration.ofDays(36_500);

    /** Returns the deadline that lies this duration from now. Safe from overflow, however long the duration is. */
    public static Deadline after(Duration duration) {
        return new Deadline(System.nanoTime() + (duration.compareTo(FOREVER) < 0 ? duration : FOREVER).toNanos());
    }

    /** Returns a deadline that has already passed. */
    public static Deadline now() {
        return new Deadline(System.nanoTime());
    }

    /** Returns a deadline that in practice never passes. */
    public static Deadline never() {
        return after(FOREVER);
    }

    /** Returns the nanoseconds left, which are negative once the deadline has passed. */
    public long nanosLeft() {
        return nanoTime - System.nanoTime();
    }

    /** Returns the time left, or zero once the deadline has passed. */
    public Duration left() {
        return Duration.ofNanos(Math.max(0, nanosLeft()));
    }

    /** Returns whether the deadline has been reached. */
    public boolean passed() {
        return nanosLeft() <= 0;
    }

    /** Returns the earlier of the two deadlines. */
    public Deadline orEarlier(Deadline other) {
        return nanoTime - other.nanoTime <= 0 ? this : other;
    }
}
