package io.wakeline.cdc.spi;

import java.time.Duration;

/** A moment on the clock that never jumps, for timeouts and for work that is due now and then. */
public record Deadline(long nanoTime) {
    /** Longer than any process lives, and short enough to count in nanoseconds. */
    public static final Duration FOREVER = Duration.ofDays(36_500);

    /** So long from now. A duration of any length is safe. */
    public static Deadline after(Duration duration) {
        return new Deadline(System.nanoTime() + (duration.compareTo(FOREVER) < 0 ? duration : FOREVER).toNanos());
    }

    /** One that has passed already. */
    public static Deadline now() {
        return new Deadline(System.nanoTime());
    }

    /** One that no process lives to see. */
    public static Deadline never() {
        return after(FOREVER);
    }

    /** Negative once it has passed. */
    public long nanosLeft() {
        return nanoTime - System.nanoTime();
    }

    /** Zero once it has passed. */
    public Duration left() {
        return Duration.ofNanos(Math.max(0, nanosLeft()));
    }

    /** Whether the moment has come. */
    public boolean passed() {
        return nanosLeft() <= 0;
    }

    /** Whichever of the two comes first. */
    public Deadline orEarlier(Deadline other) {
        return nanoTime - other.nanoTime <= 0 ? this : other;
    }
}
