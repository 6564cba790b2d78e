package io.wakeline.cdc.spi;

import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * The destination to which a publisher delivers changes. A sink can be a lambda, which receives each change at least
 * once. A sink that stores the checkpoint atomically with its data, and returns it from {@link #open}, receives each
 * change exactly once.
 *
 * <p>One thread makes all calls, in this order:
 *
 * <pre>
 * open, ( (write | notice | endTransaction)*, commit )*, [abort], close
 * </pre>
 *
 * The sequence starts again from {@code open} after a {@link RetryableException} or a {@link ReplayException}.
 *
 * <p>A commit may span many source transactions, or none. It splits a source transaction only if the sink asks for that
 * through {@link CommitTiming}. A sink declares an optional capability by implementing {@code CommitTiming} or one of
 * the interfaces nested here. A sink that wraps another must implement the same interfaces as the wrapped sink.
 *
 * <p>To keep a copy of the tables, write a {@link TableSink}.
 */
@FunctionalInterface
public interface ChangeSink {
    /**
     * Connects, discards whatever an earlier run left uncommitted, and returns the checkpoint to resume from.
     *
     * @return the checkpoint stored by the last successful {@link #commit} under this {@link SinkContext#key}, or
     *     {@link Checkpoint#START} if there was no commit. Empty (the default) if this sink stores no checkpoints
     */
    default Optional<Checkpoint> open(SinkContext context) throws IOException {
        return Optional.empty();
    }

    /** Receives the next change, in commit order. The change need not be durable until {@link #commit}. */
    void write(Change change) throws IOException;

    /** Receives a notice about a table, such as a load, a new schema or a stale mark, in order with the changes. */
    default void notice(TableNotice notice) throws IOException {}

    /** Marks the end of a source transaction. The call to {@link #commit} may come much later. */
    default void endTransaction() throws IOException {}

    /**
     * Reports that the sink does not get all changes up to the next {@link #endTransaction}: delivery has resumed
     * inside that transaction, or one of its changes is skipped.
     */
    default void markTransactionPartial() {}

    /** Atomically makes the checkpoint and everything written since the last commit durable and visible. */
    default void commit(Checkpoint checkpoint) throws IOException {}

    /**
     * Stores the checkpoint to which a user has reset the instance. This is the only call between {@link #open} and
     * {@link #close}. Any load in progress is abandoned. By default, calls {@link #commit}.
     */
    default void reset(Checkpoint checkpoint) throws IOException {
        commit(checkpoint);
    }

    /** Discards what was written since the last commit. */
    default void abort() throws IOException {}

    /** Called after every {@link #open}, even one that failed. */
    default void close() throws IOException {}

    /** Tests the target without changing it. Returns each problem that would make {@link #open} fail, with its fix. */
    default List<String> check() {
        return List.of();
    }

    /**
     * Returns each problem that would prevent these tables from being delivered under this context, with its fix. Never
     * called while the sink is open. Must not change anything that a reader of the target could see.
     */
    default List<String> check(SinkContext context, List<PlannedTable> tables) {
        return List.of();
    }

    /**
     * Returns warnings about a table that do not prevent its delivery. A check shows them, and an instance logs them
     * when it starts or first sees the table.
     */
    default List<String> warnings(TableSchema table) {
        return List.of();
    }

    /**
     * Cancels a blocked call, which then throws a {@link RetryableException}. Unlike the other methods, this one is
     * called from another thread, when the publisher is slow to close.
     */
    default void cancel() {}

    /**
     * Returns whether this sink keeps a copy of the tables. If so, it receives no {@linkplain Change#stale stale}
     * changes. False by default.
     */
    default boolean keepsState() {
        return false;
    }

    /**
     * Returns whether this sink itself deletes the rows within the bounds of a notice that
     * {@linkplain TableNotice#replacesPartition replaces a partition}. No truncate follows such a notice. If false (the
     * default), the sink receives a load of the whole table instead.
     */
    default boolean replaces(TableNotice partition) throws IOException {
        return false;
    }

    /**
     * Returns whether this sink applies {@linkplain TableNotice.Kind#CASCADE cascade} notices, or does not need them.
     * If false (the default), a table with cascades is refused for this sink, unless the user has
     * {@linkplain Cascade#accepted accepted} its cascades.
     */
    default boolean handlesCascades() {
        return false;
    }

    /**
     * A sink that has fully processed each change when {@link #write} returns, and does not need {@link #commit}. A
     * failure therefore concerns only the current change, and earlier changes are not delivered again. A lambda passed
     * directly to a builder is treated as a {@code Callback}.
     */
    @FunctionalInterface
    interface Callback extends ChangeSink {}

    /**
     * A sink that stores no checkpoint, and acts on changes before its commit in a way that {@link #abort} cannot undo.
     * When it throws a {@link ChangeRefusedException}, it must have processed every change before the refused one,
     * because those changes are not delivered again.
     */
    interface Irrevocable extends ChangeSink {}

    /**
     * A sink that applies changes in batches, and throws a {@link BatchRefusedException} if it cannot tell which one is
     * bad.
     */
    interface Batching extends ChangeSink {
        /** Applies all earlier changes, and then this change on its own, so that a failure can be traced to it. */
        void writeAlone(Change change) throws IOException;
    }

    /** A sink that keeps a copy of tables, and has a table reloaded when it cannot apply a notice to that copy. */
    interface Reloading extends ChangeSink {
        /**
         * Returns whether the sink can apply this notice without a reload of the table. Called instead of
         * {@link #replaces}, before each schema change, cascade and partition load.
         */
        boolean canFollow(TableNotice notice) throws IOException;

        /**
         * Returns whether loaded rows that the sink has not committed may remain in the target. If so, direct mode
         * restarts each load that was in progress.
         */
        boolean mayKeepUncommitted();

        /** Returns whether any given sink, {@code Reloading} or not, can apply the notice. For use by wrappers. */
        static boolean canFollow(ChangeSink sink, TableNotice notice) throws IOException {
            return sink instanceof Reloading copy
                    ? copy.canFollow(notice)
                    : !notice.replacesPartition() || sink.replaces(notice);
        }
    }

    /** A sink that needs only some tables. */
    interface Selective extends ChangeSink {
        /** The default table filter, used if the instance has no include list. Empty for all tables. */
        List<String> tables();
    }
}
