package io.wakeline.cdc.spi;

import java.util.List;

/** Keeps the checkpoints of a pipeline that has no directory, for the sinks that store none of their own. */
public interface CheckpointStore {
    /** One instance's checkpoint. */
    interface Entry {
        /** What was stored when this was taken, or {@link Checkpoint#START}. */
        Checkpoint checkpoint();

        /**
         * Durable when it returns.
         *
         * @throws FencedException if the entry has been taken again since, by any process
         * @throws RetryableException if the store is out of reach
         */
        void store(Checkpoint checkpoint);
    }

    /** Takes the entry under this context's {@linkplain SinkContext#key key}, and fences whoever had it before. */
    Entry take(SinkContext context);

    /** Says what would keep it from working, and changes nothing. */
    default List<String> check() {
        return List.of();
    }
}
