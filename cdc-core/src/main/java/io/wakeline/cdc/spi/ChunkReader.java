package io.wakeline.cdc.spi;

import io.wakeline.cdc.Row;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/**
 * Reads tables in chunks while the stream of changes continues. The logger decides what to read and when. The source
 * marks the point in the stream where each chunk belongs; the logger brings the chunk up to date as of that point, and
 * writes it there.
 *
 * <p>A source with a chunk reader must pass each transaction's id to {@link ChangeWriter#begin(Instant, long)}.
 */
public interface ChunkReader {
    /**
     * Prepares a reading of these chunks. Called on the session's thread, between transactions, once the previous
     * reading has ended and its marker has arrived.
     *
     * <p>The reading must take a snapshot that sees every transaction on these tables that this session, or an earlier
     * one, has written so far. It fills the chunks from that snapshot. A later {@link SourceSession#poll} must then
     * call {@link ChangeWriter#marker}, once all transactions that the snapshot sees have been written. The reading
     * must not wait for a lock.
     */
    Reading prepare(long marker, List<Chunk> chunks);

    /**
     * Returns the indexes of the keys that sort at or before {@code limit}, or empty if the table is no longer sorted
     * in this order. Called on the session's thread.
     */
    Optional<BitSet> atOrBefore(KeyOrder order, List<Row> keys, Row limit);

    /** Reads chunks from one snapshot. Runs on its own thread, and {@link SourceSession#close} must cancel it. */
    @FunctionalInterface
    interface Reading {
        /**
         * Fills the chunks, and returns whether the marker will arrive in the stream. After a
         * {@link RetryableException}, the chunks are requested again.
         */
        boolean read();
    }
}
