package io.wakeline.cdc.internal;

import java.time.Instant;
import java.util.concurrent.TimeUnit;

/** Times as the log stores them: microseconds since 1970. */
public final class Micros {
    private Micros() {}

    /** Rounds down, and saturates at the ends of the range. */
    public static long of(Instant time) {
        long micros = TimeUnit.SECONDS.toMicros(time.getEpochSecond());
        return micros > Long.MAX_VALUE - 1_000_000 ? Long.MAX_VALUE : micros + time.getNano() / 1000;
    }

    public static Instant toInstant(long micros) {
        return Instant.ofEpochSecond(Math.floorDiv(micros, 1_000_000), Math.floorMod(micros, 1_000_000) * 1000L);
    }
}
