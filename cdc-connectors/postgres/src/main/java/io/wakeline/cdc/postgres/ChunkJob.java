package io.wakeline.cdc.postgres;

import io.wakeline.cdc.spi.Chunk;
import org.jspecify.annotations.Nullable;

/** One chunk of a reading, with what the session knew of its table when it was asked for. */
final class ChunkJob {
    final Chunk chunk;
    final TableShape surveyed;

    /** The table as the log knew it, and the offset that its columns' ids have now. */
    final SourceState.KnownTable known;

    final int idOffset;

    /** The table as the snapshot shows it. It was locked until the marker, so that is also how it is there. Null if it is
     * as it was for the chunk before. */
    volatile @Nullable CatalogTable found;

    /** How its chunk was read. At first it is how the one before was, if the log's idea of the table has not changed since. */
    volatile ChunkReading.@Nullable Plan plan;

    /** Whether the stream has had a change or a doubt that the chunk cannot account for. The session's thread owns it. */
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
