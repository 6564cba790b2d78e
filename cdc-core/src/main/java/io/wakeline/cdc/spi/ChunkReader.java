package io.wakeline.cdc.spi;

import io.wakeline.cdc.Row;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/**
 * Reads tables a piece at a time, beside the stream. The logger decides what is read and when. It brings each chunk up to
 * the point of the stream where the source says that the chunk belongs, and writes it there.
 *
 * <p>A source that has one gives each transaction's id to {@link ChangeWriter#begin(Instant, long)}.
 */
public interface ChunkReader {
    /**
     * Called on the session's thread, between transactions, when the reading before has ended and its marker has come.
     *
     * <p>The reading takes a snapshot that sees every transaction on these tables that the session, or an earlier one, has
     * written by now. It fills the chunks from that, and has a later {@link SourceSession#poll} call {@link
     * ChangeWriter#marker} after every transaction that the snapshot sees. It must not wait for a lock.
     */
    Reading prepare(long marker, List<Chunk> chunks);

    /**
     * Says which keys lie at or before another, on the session's thread. Empty if the table is no longer sorted that way.
     */
    Optional<BitSet> atOrBefore(KeyOrder order, List<Row> keys, Row limit);

    /** The work of one snapshot. It runs on a thread of its own, and {@link SourceSession#close} has to break it off. */
    @FunctionalInterface
    interface Reading {
        /** Returns whether the marker will come. After a {@link RetryableException} the chunks are asked for again. */
        boolean read();
    }
}
