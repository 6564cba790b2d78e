package io.wakeline.cdc.extract;

import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.util.List;
import java.util.Optional;

/**
 * The transaction in which {@link Handlers} run. It stores their checkpoint atomically with their work. As with a
 * {@link ChangeSink}, one thread calls every method except {@link #cancel}.
 */
public interface HandlerTransaction {
    /** One call of a handler. */
    @FunctionalInterface
    interface Work {
        void run() throws Exception;

        /** Runs the work, and returns the exception that it threw, if any. */
        default Optional<Exception> failure() {
            try {
                run();
                return Optional.empty();
            } catch (Exception thrown) {
                return Optional.of(thrown);
            }
        }
    }

    /** Returns the checkpoint last committed under this context's key, or {@link Checkpoint#START} if there is none. */
    Checkpoint open(SinkContext context);

    /**
     * Runs the work, and returns the exception that it threw, if any. After a failure, the only further call on this
     * transaction is {@link #close}. The handler calls are then repeated with {@link #runAlone}.
     *
     * @throws RetryableException if the transaction is lost
     */
    Optional<Exception> run(Work work);

    /** Like {@link #run}, but verifies that the work succeeded, and rolls back only that work if it failed. */
    Optional<Exception> runAlone(Work work);

    /**
     * Commits the handlers' work and the checkpoint atomically.
     *
     * @throws io.wakeline.cdc.spi.BatchRefusedException if one of the handler calls may have caused the failure
     */
    void commit(Checkpoint checkpoint);

    /**
     * Returns whether keeping this transaction open is costly. If so, it is committed at the first point that does not
     * split a small source transaction. False by default.
     */
    default boolean wantsCommit() {
        return false;
    }

    /** Rolls back any uncommitted work. */
    void close();

    /** Returns the problems that would prevent this transaction from working, without changing anything. */
    default List<String> check() {
        return List.of();
    }

    /** Aborts a blocked call. Called from another thread. */
    default void cancel() {}
}
