package io.wakeline.cdc.postgres;

import io.wakeline.cdc.spi.Chunk;
import org.jspecify.annotations.Nullable;

/** One chunk to read, with what the session knew about its table when the chunk was requested. */
final class ChunkJob {
    final Chunk chunk;
    final TableShape surveyed;

    /** The table as the log knew it at the request. {@code idOffset} is the offset that its column ids have now. */
    final SourceState.KnownTable known;

    final int idOffset;

    /**
     * The table as the chunk's snapshot shows it. It stays locked until the marker, so this also holds at the marker.
     * Null if it is unchanged since the previous chunk.
     */
    volatile @Nullable CatalogTable found;

    /**
     * How the chunk was read. Starts as the previous chunk's plan, if the log's definition of the table is unchanged.
     */
    volatile ChunkReading.@Nullable Plan plan;

    /**
     * Whether the stream skipped a change to the table, or marked it stale, in a way that the chunk cannot account for.
     * Only the session's thread uses it.
     */
    boolean overtaken;

    ChunkJob(Chunk chunk, TableShape surveyed, SourceState.KnownTable known, int idOffset) {
        this.chunk = chunk;
        this.surveyed = surveyed;
        this.known = known;
        this.idOffset = idOffset;
    }

    String rows() {
        return CopyReader.rowsOf(surveyed.name(), surveyed.partitioned());
    }
}
