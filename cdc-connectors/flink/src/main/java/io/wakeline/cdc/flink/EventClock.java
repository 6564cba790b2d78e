package io.wakeline.cdc.flink;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.Change;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkOutput;

/**
 * A reader's event time. It follows the whole log's commit times, so a quiet table holds no watermark back, and none of its
 * changes comes late. Only once the whole log is quiet is the reader idle.
 */
final class EventClock {
    private final Duration idleTimeout;
    private Instant time = Instant.EPOCH;
    private long watermark;
    private long lastMoved = System.nanoTime();

    EventClock(Duration idleTimeout) {
        this.idleTimeout = idleTimeout;
    }

    /** Never earlier than the one before, though a database's commit times can be. */
    Instant timeOf(Change change) {
        time = Comparators.max(time, change.committedAt());
        return time;
    }

    /** After each batch. More changes may come in the same millisecond, so the watermark stays just before it. */
    void tick(Optional<Instant> ofLog, WatermarkOutput output) {
        time = Comparators.max(time, ofLog.orElse(time));
        if (time.toEpochMilli() - 1 > watermark) {
            watermark = time.toEpochMilli() - 1;
            lastMoved = System.nanoTime();
            output.emitWatermark(new Watermark(watermark));
        } else if (ofLog.isPresent() && System.nanoTime() - lastMoved > idleTimeout.toNanos()) {
            output.markIdle();
        }
    }
}
