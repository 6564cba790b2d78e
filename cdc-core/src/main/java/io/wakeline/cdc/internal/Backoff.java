package io.wakeline.cdc.internal;

import java.time.Duration;

/** Pauses that double from 100 ms to 10 s. */
public final class Backoff {
    private static final long FIRST_MILLIS = 100;
    private static final long LAST_MILLIS = 10_000;

    private long millis = FIRST_MILLIS;

    public Duration next() {
        Duration pause = Duration.ofMillis(millis);
        millis = Math.min(2 * millis, LAST_MILLIS);
        return pause;
    }

    public void reset() {
        millis = FIRST_MILLIS;
    }
}
