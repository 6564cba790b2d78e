package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.spi.Checkpoint;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A named consumer's claim on its name, and its durable checkpoint in the log. Retention deletes nothing after that
 * checkpoint. Not thread-safe.
 */
public interface ConsumerHold extends AutoCloseable {
    /**
     * The name of the file that marks a consumer's folder as belonging to a consumer on another machine. The file
     * identifies the run of that consumer that holds the name.
     */
    String REMOTE_OWNER = "remote-owner";

    /** Returns the checkpoint that was last stored under this name, if any. */
    Optional<Checkpoint> checkpoint();

    /** Stores the checkpoint. It is durable when this method returns. */
    void store(Checkpoint checkpoint);

    /**
     * Reports the last transaction that the consumer has read, committed or not, so that loads do not run ahead of the
     * consumer. Pass empty if loads need not wait for it.
     */
    default void reading(OptionalLong transaction) {}

    /** Releases the name for another consumer. The stored checkpoint remains, and still holds back retention. */
    @Override
    void close();
}
