package io.wakeline.cdc.logger.internal.format;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a log ends, between two transactions.
 *
 * @param sourcePosition null until the source has committed one
 * @param extents for each group of the manifest, where its files end
 */
@SuppressWarnings("ArrayRecordComponent") // Never changed once it is here, and never compared.
public record LogEnd(long transaction, long logTime, byte @Nullable [] sourcePosition, List<Extent> extents) {
    /** A group's newest segment, and how many of its bytes count. */
    public record Extent(long segment, long length) {}

    public static LogEnd empty() {
        return new LogEnd(0, 0, null, List.of());
    }
}
