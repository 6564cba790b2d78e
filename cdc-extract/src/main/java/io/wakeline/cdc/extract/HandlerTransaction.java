package io.wakeline.cdc.extract;

import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.ReplayException;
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
     * Does the work, or returns what it threw and leaves nothing of it in the transaction.
     *
     * @throws RetryableException if the transaction is lost
     * @throws ReplayException if the work cannot be taken back alone
     */
    Optional<Exception> attempt(Work work);

    /** Commits the handlers' work together with the checkpoint, or neither. */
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
