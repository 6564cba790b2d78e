package io.wakeline.cdc.logger.internal.capture;

import java.time.Duration;

/** What the capture thread does besides capturing. */
interface Chores {
    Duration INTERVAL = Duration.ofMillis(100);

    /** Between transactions, with no load under way. Returns whether there were any. */
    boolean serveRequests();

    /** Whether capture may go on. */
    boolean hasRoom();
}
