package io.wakeline.cdc.spi;

import java.util.List;

/** Stores checkpoints for sinks that do not store their own, in a pipeline that has no directory. */
public interface CheckpointStore {
    /** One instance's checkpoint. */
    interface Entry {
        /**
         * Returns the checkpoint that was stored when this entry was taken, or {@link Checkpoint#START} if none was.
         */
        Checkpoint checkpoint();

        /**
         * Stores the checkpoint, which is durable when this method returns.
         *
         * @throws FencedException if the entry has been taken again since, by any process
         * @throws RetryableException if the store is unreachable
         */
        void store(Checkpoint checkpoint);
    }

    /**
     * Takes ownership of the entry under this context's {@linkplain SinkContext#key key}, and fences its previous
     * owner.
     */
    Entry take(SinkContext context);

    /** Returns the problems that would prevent this store from working. Changes nothing. */
    default List<String> check() {
        return List.of();
    }
}
