package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.logger.Retention;
import java.time.Duration;
import java.time.InstantSource;

/** When segments are switched and deleted. */
public record StorageSettings(long segmentSize, Duration segmentAge, Retention retention, InstantSource clock) {
    public static StorageSettings defaults() {
        return new StorageSettings(64L << 20, Duration.ofHours(1), Retention.defaults(), InstantSource.system());
    }

    /** Under a cap, segments stay small enough that deleting one leaves most of the history. */
    long switchSize() {
        return Math.min(segmentSize, retention.maxSize() / 8);
    }
}
