package io.wakeline.cdc.extract;

import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.util.List;
import java.util.Optional;

/**
 * The transaction in which {@link Handlers} run, and which stores their checkpoint with their work. Its methods are
 * called as those of a {@link ChangeSink} are, by one thread.
 */
public interface HandlerTransaction {
    /** One call of a handler. */
    @FunctionalInterface
    interface Work {
        void run() throws Exception;

        /** Runs it, and returns what it threw. */
        default Optional<Exception> failure() {
            try {
                run();
                return Optional.empty();
            } catch (Exception thrown) {
                return Optional.of(thrown);
            }
        }
    }

    /** Returns what the last commit under this context's key stored, or {@link Checkpoint#START}. */
    Checkpoint open(SinkContext context);

    /**
     * Does the work, or returns what it threw. After a failure the transaction is only closed, and its calls are made again with
     * {@link #runAlone}.
     *
     * @throws RetryableException if the transaction is lost
     */
    Optional<Exception> run(Work work);

    /** The same, but it makes sure that the work has succeeded, and leaves nothing of one that has failed in the transaction. */
    Optional<Exception> runAlone(Work work);

    /**
     * Commits the handlers' work together with the checkpoint, or neither.
     *
     * @throws io.wakeline.cdc.spi.BatchRefusedException if one of the calls may be at fault
     */
    void commit(Checkpoint checkpoint);

    /** Whether going on is dear, so that it should be committed at the first place where that splits no small transaction. */
    default boolean wantsCommit() {
        return false;
    }

    /** Rolls back what was not committed. */
    void close();

    /** Says what would keep it from working, and changes nothing. */
    default List<String> check() {
        return List.of();
    }

    /** Breaks a call that blocks. It comes from another thread. */
    default void cancel() {}
}
