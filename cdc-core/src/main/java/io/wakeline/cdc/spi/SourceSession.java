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
     * Makes the stream carry these tables, which the last survey found fit. On a first start it creates what the source
     * needs and commits a first position, or fails and leaves nothing behind. It marks stale any table that the survey
     * showed to have changed in a way that the stream does not carry.
     */
    void follow(Set<TableName> tables, ChangeWriter out);

    /**
     * Writes some of what has arrived. It may return in the middle of a transaction.
     *
     * @return false if nothing had arrived, which makes the logger commit at once. The first such call after a write
     *     should not wait; later ones should wait for data, up to about 100 ms
     */
    boolean poll(ChangeWriter out);

    /** With a reader of chunks, loads run beside the stream, resume after a crash, and reach only who needs them. */
    default Optional<ChunkReader> chunks() {
        return Optional.empty();
    }

    /**
     * For a source that reads no chunks: starts to load these tables, for every consumer. The load takes a snapshot, writes the stream up to the snapshot's point, and then
     * writes one transaction with {@link ChangeWriter#startLoad} and the rows of each table. It may end without that
     * transaction, if a table changed under it; it is then asked again.
     *
     * @throws GapException if this source cannot load these tables while it streams others. It says so beforehand in
     *     {@link ChangeSource#advise}, and is opened afresh once a load of all tables has been asked for
     */
    default Load load(Set<TableName> tables) {
        throw new WakelineException("This source can load no table. It has to implement chunks() or load()");
    }

    /** Asked after each survey. */
    default SourceName name() {
        return SourceName.UNKNOWN;
    }

    /** When the source was last heard from. Asked whenever a poll finds nothing, so that silence never passes for calm. */
    default Instant lastContact() {
        return Instant.now();
    }

    /** The commit time of an {@link UnreadableCommit} that the stream is waiting for. It counts as lag. */
    default Optional<Instant> heldBack() {
        return Optional.empty();
    }

    /** The bytes of its own log that the source keeps for us. Asked after each survey. */
    default OptionalLong retainedBytes() {
        return OptionalLong.empty();
    }

    /** About how many bytes a load of the table would read. */
    default long size(TableName table) {
        return 0;
    }

    /** Has a later {@link #poll} call {@link ChangeWriter#barrier}, after all that the source has committed by now. */
    void barrier(long id);

    /** Says that the log is durable up to a position that was committed, so the source may forget what lies before. */
    void acknowledge(byte[] position);

    /**
     * Called a few times a second in place of {@link #poll} while capture is paused. It is also called from within a call
     * to the {@link ChangeWriter} that takes long, such as a truncate that is logged as deletes.
     */
    default void keepAlive() {}

    @Override
    void close();

    /** A load under way. */
    @FunctionalInterface
    interface Load {
        /** Does a short piece of the work. Returns whether there is more. */
        boolean step(ChangeWriter out);
    }
}
