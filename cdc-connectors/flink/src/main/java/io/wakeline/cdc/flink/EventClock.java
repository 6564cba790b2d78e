package io.wakeline.cdc.flink;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkOutput;

/**
 * A reader's event time. It follows the commit times of the whole log, so an idle table does not hold back the
 * watermark, and its changes are never late. The reader is idle only when the whole log is. All readers wake at the
 * next commit, and each then delays its watermark briefly, since Flink would not wait for a reader that is still idle.
 */
final class EventClock {
    private static final Duration WAKING = Duration.ofSeconds(1);

    private final Duration idleTimeout;
    private Instant time = Instant.EPOCH;
    private long watermark;
    private Deadline idleFrom;
    private Deadline awake = Deadline.now();
    private boolean idle;

    EventClock(Duration idleTimeout) {
        this.idleTimeout = idleTimeout;
        this.idleFrom = Deadline.after(idleTimeout);
    }

    /** Returns the change's event time, which never decreases even if the database's commit times do. */
    Instant timeOf(Change change) {
        time = Comparators.max(time, change.committedAt());
        return time;
    }

    /**
     * Called after each batch. More changes may arrive in the same millisecond, so the watermark stays just before it.
     */
    void tick(Optional<Instant> ofLog, WatermarkOutput output) {
        time = Comparators.max(time, ofLog.orElse(time));
        boolean moved = time.toEpochMilli() - 1 > watermark;
        if (moved && idle) {
            idle = false;
            awake = Deadline.after(WAKING);
            output.markActive();
        } else if (moved && awake.passed()) {
            watermark = time.toEpochMilli() - 1;
            idleFrom = Deadline.after(idleTimeout);
            output.emitWatermark(new Watermark(watermark));
        } else if (!moved && ofLog.isPresent() && idleFrom.passed()) {
            idle = true;
            output.markIdle();
        }
    }
}
