package io.wakeline.cdc.spi;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;

/**
 * One connection to a source. One thread makes all calls, in this order:
 *
 * <pre>
 * survey, follow     first; again between transactions, every few seconds and before each barrier
 * chunks             once
 * load               only with no chunks: after follow, if a table needs it; then Load.step until it returns false
 * poll, barrier      when no such load is under way
 * acknowledge        at any time, with positions that only move forward
 * close              last; a transaction that is still open is discarded
 * </pre>
 */
public interface SourceSession extends AutoCloseable {
    /** Describes the wanted tables as they are now. Changes nothing. */
    Survey survey(Predicate<TableName> wanted);

    /**
     * Makes the stream include these tables, which the last survey found safe to capture. On the first start, this
     * method creates the objects that the source needs and commits an initial position, or fails and leaves nothing
     * behind. It also marks a table stale if the survey showed a change to it that the stream does not report.
     */
    void follow(Set<TableName> tables, ChangeWriter out);

    /**
     * Writes some of the data that has arrived from the source. May return in the middle of a transaction.
     *
     * @return false if nothing had arrived, which makes the logger commit at once. The first such call after a write
     *     should not wait; later ones should wait for data, up to about 100 ms
     */
    boolean poll(ChangeWriter out);

    /**
     * Returns the source's chunk reader, if it has one. With a chunk reader, loads run alongside the stream, resume
     * after a crash, and are delivered only to the consumers that need them.
     */
    default Optional<ChunkReader> chunks() {
        return Optional.empty();
    }

    /**
     * Starts loading these tables for every consumer. Used only if the source has no {@linkplain #chunks chunk reader}.
     *
     * <p>The load takes a snapshot and writes the stream up to the snapshot's position. It then writes one transaction
     * that holds a {@link ChangeWriter#startLoad} and the rows for each table. If a table changes during the load, the
     * load may end without writing that transaction, and is then requested again.
     *
     * @throws GapException if this source cannot load these tables while it streams others. Such a source warns of this
     *     in {@link ChangeSource#advise}, and is reopened once a load of all tables has been requested
     */
    default Load load(Set<TableName> tables) {
        throw new WakelineException(
                "This source cannot load tables. Its SourceSession must implement chunks() or load()");
    }

    /** Returns the source's name. Called after each survey. */
    default SourceName name() {
        return SourceName.UNKNOWN;
    }

    /**
     * Returns when the source was last heard from. Called whenever a poll finds nothing, so that a dead connection is
     * not mistaken for an idle database.
     */
    default Instant lastContact() {
        return Instant.now();
    }

    /** The commit time of an {@link UnreadableCommit} that the stream is waiting for. The wait counts as lag. */
    default Optional<Instant> heldBack() {
        return Optional.empty();
    }

    /**
     * Returns how many bytes of its own transaction log the source retains for this stream. Called after each survey.
     */
    default OptionalLong retainedBytes() {
        return OptionalLong.empty();
    }

    /** Estimates how many bytes a load of the table would read. The default is 0. */
    default long size(TableName table) {
        return 0;
    }

    /**
     * Requests a barrier. A later {@link #poll} must call {@link ChangeWriter#barrier} with this id, after writing
     * everything that the source has committed so far.
     */
    void barrier(long id);

    /** Reports that the log is durable up to this committed position, so the source may discard earlier data. */
    void acknowledge(byte[] position);

    /**
     * Called a few times a second in place of {@link #poll} while capture is paused. It is also called from within a
     * long-running call to the {@link ChangeWriter}, such as a truncate that is logged as deletes.
     */
    default void keepAlive() {}

    @Override
    void close();

    /** A load in progress. */
    @FunctionalInterface
    interface Load {
        /** Performs a short step of the load, and returns whether more work remains. */
        boolean step(ChangeWriter out);
    }
}
