package io.wakeline.cdc.logger.internal.load;

import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.TableLoad;
import java.time.Duration;
import java.util.List;

/**
 * How tables are loaded.
 *
 * @param chunkRows the maximum rows in a chunk, which also ends at {@link #CHUNK_BYTES}
 * @param rate the maximum rows per second, for all loads together
 * @param reloadLimit the size in bytes above which a stale table is reloaded only on request
 * @param onlyOnRequest whether a load that no user requested delivers no rows, and so only tells consumers to forget
 *     the table's rows
 */
public record LoadSettings(int chunkRows, long rate, long reloadLimit, boolean onlyOnRequest) {
    public static final LoadSettings DEFAULTS = new LoadSettings(50_000, Long.MAX_VALUE, Long.MAX_VALUE, false);

    static final long CHUNK_BYTES = 4 << 20;

    /** How often a waiting load checks whether it can continue. */
    static final Duration LOOK_INTERVAL = Duration.ofMillis(10);

    /** What holding a row costs besides its packed bytes. */
    static final int ROW_OVERHEAD = 64;

    public LoadSettings withChunkRows(int rows) {
        return new LoadSettings(rows, rate, reloadLimit, onlyOnRequest);
    }

    public LoadSettings withRate(long rowsPerSecond) {
        return new LoadSettings(chunkRows, rowsPerSecond, reloadLimit, onlyOnRequest);
    }

    public LoadSettings withReloadLimit(long bytes) {
        return new LoadSettings(chunkRows, rate, bytes, onlyOnRequest);
    }

    public LoadSettings withRowsOnlyOnRequest() {
        return new LoadSettings(chunkRows, rate, reloadLimit, true);
    }

    boolean leavesOutRows(TableLoad load) {
        return onlyOnRequest && load.cause() != LoadCause.ASKED_FOR && load.cause() != LoadCause.ALL_ASKED_FOR;
    }

    public List<String> problems() {
        return chunkRows > 0 && rate > 0
                ? List.of()
                : List.of("A load's rate and the rows of a chunk must be above zero");
    }

    /** The rows in a chunk, capped at one second's worth of the rate. */
    int rowsPerChunk() {
        return (int) Math.min(Math.min(chunkRows, CHUNK_BYTES / ROW_OVERHEAD), rate);
    }
}
