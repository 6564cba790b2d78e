package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.Preview;
import io.wakeline.cdc.spi.Checkpoint;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Where a consumer's changes come from, and where it keeps its state: a log, a source and a directory, or a source and a name. */
public sealed interface Origin permits LogOrigin, DirectOrigin {
    static Origin of(ChangeLog log) {
        return new LogOrigin(log);
    }

    ConsumerHold hold(String name);

    /** Deletes a stopped consumer, and whatever its source retains for it. Returns false if it never ran. */
    boolean drop(String name);

    ConsumerFolder folder(String name);

    Replay replay();

    /** The log id that the consumer's positions carry. Waits one slice, and is empty if there is none yet. */
    Optional<LogId> awaitIdentity(String name);

    /** The tables that the consumer would read if it started now. */
    Preview preview(String name);

    /** Advice to append to the message of a gap. */
    String afterGap(String name);

    /** Whether each {@link #open} starts a new stream, so that no entry is ever redelivered. */
    default boolean isTemporary() {
        return false;
    }

    /** Resolves a start at "the end" to the current end position. */
    Start pin(Start start);

    /** The start applies only if there is no checkpoint. */
    Feed open(String name, Predicate<TableSchema> wanted, Start start, Optional<Checkpoint> checkpoint);

    /**
     * Returns where to resume if the consumer may have kept loaded rows from after its checkpoint. A log replays those
     * rows exactly, so the checkpoint is unchanged.
     */
    default Checkpoint afterUncommittedRows(String name, Checkpoint checkpoint) {
        return checkpoint;
    }

    /** Throws unless a consumer can be moved to another position. */
    default void requireHistory() {}

    /** Throws unless each consumer runs its own loads. */
    default void requireOwnLoads() {}

    /** The problems that prevent a reader with this name, or with no name, from using this origin. */
    default List<String> problemsOfReader(Optional<String> name) {
        return List.of();
    }

    /** The problems of the checkpoint store, if there is one. */
    default List<String> problemsOfStore() {
        return List.of();
    }

    /** Whether a running consumer can receive requests through its folder. */
    default boolean takesRequests() {
        return true;
    }

    /** Deletes the temporary files of a consumer that has ended. */
    default void deleteScratch(String name) {}
}
