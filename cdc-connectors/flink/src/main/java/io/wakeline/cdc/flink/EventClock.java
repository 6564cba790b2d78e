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
 * A reader's event time. It follows the whole log's commit times, so a quiet table holds no watermark back, and none of its
 * changes comes late. Only once the whole log is quiet is the reader idle. All readers wake at the next commit, and each holds its watermark
 * for a while then, since Flink would not wait for one that is still idle.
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

    /** Never earlier than the one before, though a database's commit times can be. */
    Instant timeOf(Change change) {
        time = Comparators.max(time, change.committedAt());
        return time;
    }

    /** After each batch. More changes may come in the same millisecond, so the watermark stays just before it. */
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
