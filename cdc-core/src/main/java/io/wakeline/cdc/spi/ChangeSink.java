package io.wakeline.cdc.spi;

import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.TableNotice;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Where a publisher delivers changes. A lambda is a sink that gets each change at least once. A sink that stores the
 * checkpoint atomically with its data, and returns it from {@link #open}, gets each change exactly once.
 *
 * <p>One thread makes all calls, in this order:
 *
 * <pre>
 * open, ( (write | notice)*, commit )*, [abort], close      and again from open, after a {@link RetryableException} or a {@link ReplayException}
 * </pre>
 *
 * A commit may span many source transactions, or none. It falls inside one only if {@link #commitNeed} asks for that.
 */
@FunctionalInterface
public interface ChangeSink {
    /**
     * Connects, discards whatever an earlier run left uncommitted, and says where to resume.
     *
     * @return what the last successful {@link #commit} under this {@link SinkContext#key} stored, or {@link
     *     Checkpoint#START} if there was none. Empty if this sink stores no checkpoints
     */
    default Optional<Checkpoint> open(SinkContext context) throws IOException {
        return Optional.empty();
    }

    /** Takes the next change, in commit order. It need not be durable before {@link #commit}. */
    void write(Change change) throws IOException;

    /** Tells of a table's load, new schema or stale mark, in order with the changes. */
    default void notice(TableNotice notice) throws IOException {}

    /** Makes all that was written durable and visible, with the checkpoint, or none of it. */
    default void commit(Checkpoint checkpoint) throws IOException {}

    /**
     * Stores a checkpoint that a user has moved the instance to, as the only call between {@link #open} and {@link #close}. Any
     * load that has begun is given up.
     */
    default void reset(Checkpoint checkpoint) throws IOException {
        commit(checkpoint);
    }

    /** Discards what was written since the last commit. */
    default void abort() throws IOException {}

    /** Called after every {@link #open}, even one that failed. */
    default void close() throws IOException {}

    /** Tries the target without changing it, and says what would keep {@link #open} from working, and how to mend that. */
    default List<String> check() {
        return List.of();
    }

    /**
     * Says what would keep these tables from being delivered under this context, and how to mend that. It is not called
     * while the sink is open, and changes nothing that a reader of the target could see.
     */
    default List<String> check(SinkContext context, List<PlannedTable> tables) {
        return List.of();
    }

    /**
     * Breaks a call that blocks, which then throws a {@link RetryableException}. Unlike the other methods it is called on
     * another thread, when the publisher is slow to close.
     */
    default void cancel() {}

    /**
     * False for a sink that stores no checkpoint, and acts on changes before its commit in a way that {@link #abort} cannot
     * take back. When it throws a {@link ChangeRefusedException}, it must have dealt with every change before that one.
     * None of those is delivered again.
     */
    default boolean canAbort() {
        return true;
    }

    /** The patterns of the only tables that it has a use for, which apply if the instance includes none. Empty for all. */
    default List<String> tables() {
        return List.of();
    }

    /** Whether it keeps a copy of the tables. If so, it gets no {@linkplain Change#stale stale} change. */
    default boolean keepsState() {
        return false;
    }

    /**
     * Whether it will itself remove the rows within the bounds of a notice that {@linkplain TableNotice#replacesPartition
     * replaces a partition}. No truncate follows such a notice. If not, it gets a load of the whole table instead.
     */
    default boolean replaces(TableNotice partition) throws IOException {
        return false;
    }

    /**
     * Whether it applies the notices of {@linkplain TableNotice.Kind#CASCADE cascades}, or can do without. If not, it is
     * refused a table that has those, unless they are {@linkplain Cascade#accepted accepted}.
     */
    default boolean handlesCascades() {
        return false;
    }

    /** Whether it wants a commit before a transaction that starts with this notice. */
    default boolean commitsBefore(TableNotice notice) {
        return false;
    }

    /** How long a change may wait for its commit, unless the publisher is told otherwise. */
    default Duration flushLatency() {
        return Duration.ofMillis(200);
    }

    /** Asked after each write. */
    default CommitNeed commitNeed() {
        return CommitNeed.NONE;
    }

    /** Whether a sink wants its commit early. */
    enum CommitNeed {
        NONE,
        AFTER_TRANSACTION,
        /** Inside a source transaction too, wherever a restart can go on from. */
        SOON,
        /** It cannot hold more, even if that splits a source transaction. */
        NOW
    }
}
