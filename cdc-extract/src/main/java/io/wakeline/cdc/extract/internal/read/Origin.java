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

    /** Forgets a consumer that is not running, with what its source keeps for it. Returns false if it never ran. */
    boolean drop(String name);

    ConsumerFolder folder(String name);

    Replay replay();

    /** The log id that the consumer's positions carry. Waits one slice, and is empty if there is none yet. */
    Optional<LogId> awaitIdentity(String name);

    /** The tables that the consumer would meet now. */
    Preview preview(String name);

    /** Advice for a consumer that has met a gap, beyond what the gap's own message gives. */
    String afterGap(String name);

    /** Whether each opening starts a new stream, so that no entry ever comes again. */
    default boolean isTemporary() {
        return false;
    }

    /** Fixes a start at "the end" at what that is now. */
    Start pin(Start start);

    /** The start applies only if there is no checkpoint. */
    Feed open(String name, Predicate<TableSchema> wanted, Start start, Optional<Checkpoint> checkpoint);

    /** Where a consumer has to resume if it may have kept loaded rows from after its checkpoint. A log repeats those exactly. */
    default Checkpoint afterUncommittedRows(String name, Checkpoint checkpoint) {
        return checkpoint;
    }

    /** Throws unless a consumer can be moved to another position. */
    default void requireHistory() {}

    /** Throws unless each consumer runs its own loads. */
    default void requireOwnLoads() {}

    /** What keeps a reader with this name, or with none, from working here. */
    default List<String> problemsOfReader(Optional<String> name) {
        return List.of();
    }

    /** What keeps checkpoints from being stored, other than in a sink. */
    default List<String> problemsOfStore() {
        return List.of();
    }

    /** Whether a request reaches a consumer that is running, through its folder. */
    default boolean takesRequests() {
        return true;
    }

    /** Deletes the temporary files of a consumer that has ended. */
    default void deleteScratch(String name) {}
}
