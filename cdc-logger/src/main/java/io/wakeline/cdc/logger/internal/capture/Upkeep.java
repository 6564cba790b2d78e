package io.wakeline.cdc.logger.internal.capture;

import java.time.Duration;

/** What the capture thread does besides capturing. */
public interface Upkeep {
    Duration INTERVAL = Duration.ofMillis(100);

    /** Between transactions, with no load under way. Returns whether there were any. */
    boolean serveRequests();

    /** Frees what it may, and returns whether capture can go on. */
    boolean makeRoom();
}
