package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.spi.Checkpoint;
import java.util.Optional;
import java.util.OptionalLong;

/** A named consumer's durable place in the log. Retention deletes nothing after it. For one thread. */
public interface ConsumerHold extends AutoCloseable {
    /** The file that marks a consumer's folder as that of one on another machine, and says which run of it holds the name. */
    String REMOTE_OWNER = "remote-owner";

    /** What was last stored under this name, if anything. */
    Optional<Checkpoint> checkpoint();

    /** Durable when it returns. */
    void store(Checkpoint checkpoint);

    /**
     * Says how far the consumer has read, committed or not, so that a load does not run ahead of it. Empty says that no load
     * need wait for it.
     */
    default void reading(OptionalLong transaction) {}

    /** Lets another consumer take the name. The hold itself stays. */
    @Override
    void close();
}
