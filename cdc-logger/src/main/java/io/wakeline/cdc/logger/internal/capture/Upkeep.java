package io.wakeline.cdc.logger.internal.capture;

import java.time.Duration;

/** The capture thread's maintenance tasks. */
public interface Upkeep {
    Duration INTERVAL = Duration.ofMillis(100);

    /** Whether requests may wait for their next turn. */
    enum Urgency {
        NOW,
        IN_TURN
    }

    /** Serves pending requests. Call it between transactions, while no load is blocking the stream. */
    void serveRequests(Urgency urgency);

    /** Frees space where allowed, and returns whether capture can continue. */
    boolean makeRoom();
}
