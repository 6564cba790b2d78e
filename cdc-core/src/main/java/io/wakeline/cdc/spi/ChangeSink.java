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
 * Where a publisher delivers changes. A lambda is a sink that gets each change at least once. A sink that stores the
 * checkpoint atomically with its data, and returns it from {@link #open}, gets each change exactly once.
 *
 * <p>One thread makes all calls, in this order:
 *
 * <pre>
 * open, ( (write | notice | endTransaction)*, commit )*, [abort], close      and again from open, after a {@link RetryableException} or a {@link ReplayException}
 * </pre>
 *
 * A commit may span many source transactions, or none. It falls inside one only if the sink's {@link CommitTiming} asks for
 * that. A sink states that ability, and those of the interfaces nested here, by implementing them. A wrapper has to do the same.
 *
 * <p>To keep a copy of the tables, write a {@link TableSink}.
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

    /** Says that a source transaction has no further entry. The commit may come much later. */
    default void endTransaction() throws IOException {}

    /**
     * Reports that the sink does not get all changes up to the next {@link #endTransaction}: delivery has resumed
     * inside that transaction, or one of its changes is skipped.
     */
    default void markTransactionPartial() {}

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

    /** What the user should know although this table can be delivered. A check shows it, and an instance logs it when it starts or meets the table. */
    default List<String> warnings(TableSchema table) {
        return List.of();
    }

    /**
     * Breaks a call that blocks, which then throws a {@link RetryableException}. Unlike the other methods it is called on
     * another thread, when the publisher is slow to close.
     */
    default void cancel() {}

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

    /**
     * A sink that is done with each change when {@link #write} returns, and has no use for {@link #commit}. So a failure is
     * that one change's, and no earlier change is delivered again. A lambda that is given straight to a builder is one.
     */
    @FunctionalInterface
    interface Callback extends ChangeSink {}

    /**
     * A sink that stores no checkpoint, and acts on changes before its commit in a way that {@link #abort} cannot take back. When
     * it throws a {@link ChangeRefusedException}, it has dealt with every change before that one. None of those is delivered again.
     */
    interface Irrevocable extends ChangeSink {}

    /** A sink that applies changes in batches, and throws a {@link BatchRefusedException} if it cannot tell which one is bad. */
    interface Batching extends ChangeSink {
        /** Applies all earlier changes, and then this one by itself, so that a failure names it. */
        void writeAlone(Change change) throws IOException;
    }

    /** A sink that keeps a copy, and has a table loaded again where it cannot follow a notice. */
    interface Reloading extends ChangeSink {
        /** Asked before each new schema, cascade and load of a partition, in place of {@link #replaces}. */
        boolean canFollow(TableNotice notice) throws IOException;

        /** Whether its target may keep loaded rows that it has not committed. If so, direct mode starts each load under way again. */
        boolean mayKeepUncommitted();

        /** The answer of any sink, for a wrapper to give. */
        static boolean canFollow(ChangeSink sink, TableNotice notice) throws IOException {
            return sink instanceof Reloading copy
                    ? copy.canFollow(notice)
                    : !notice.replacesPartition() || sink.replaces(notice);
        }
    }

    /** A sink that has a use for only some tables. */
    interface Selective extends ChangeSink {
        /** The default table filter, used if the instance has no include list. Empty for all tables. */
        List<String> tables();
    }
}
