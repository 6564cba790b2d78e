package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CheckpointStore;
import io.wakeline.cdc.spi.SinkContext;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps checkpoints in memory, so they are lost when the process ends. */
final class MemoryCheckpoints implements CheckpointStore {
    private final Map<String, Checkpoint> stored = new ConcurrentHashMap<>();

    @Override
    public Entry take(SinkContext context) {
        return new Entry() {
            @Override
            public Checkpoint checkpoint() {
                return stored.getOrDefault(context.key(), Checkpoint.START);
            }

            @Override
            public void store(Checkpoint checkpoint) {
                stored.put(context.key(), checkpoint);
            }
        };
    }
}
