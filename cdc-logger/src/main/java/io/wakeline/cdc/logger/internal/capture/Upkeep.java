package io.wakeline.cdc.logger.internal.capture;

import java.time.Duration;

/** What the capture thread does besides capturing. */
public interface Upkeep {
    Duration INTERVAL = Duration.ofMillis(100);

    /** Whether requests may wait for their next turn. */
    enum Urgency {
        NOW,
        IN_TURN
    }

    /** Between transactions, with no load holding the stream. */
    void serveRequests(Urgency urgency);

    /** Frees what it may, and returns whether capture can go on. */
    boolean makeRoom();
}
