package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.spi.Deadline;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The last commit of a logger that runs in this process. Readers here are woken by it, and need not poll the disk. */
final class LiveLog {
    private static final Map<Path, LiveLog> RUNNING = new ConcurrentHashMap<>();

    private final Guarded lock = new Guarded();
    private final Path realRoot;
    private volatile Commit commit;
    private boolean closed;

    private LiveLog(Path realRoot, Commit commit) {
        this.realRoot = realRoot;
        this.commit = commit;
    }

    static LiveLog register(Path realRoot, Commit commit) {
        LiveLog live = new LiveLog(realRoot, commit);
        RUNNING.put(realRoot, live);
        return live;
    }

    static @Nullable LiveLog find(Path realRoot) {
        return RUNNING.get(realRoot);
    }

    Commit commit() {
        return commit;
    }

    void publish(Commit durable) {
        try (Guarded.Held held = lock.enter()) {
            commit = durable;
        }
    }

    void awaitCommit(long seen, Deadline deadline) {
        lock.await(deadline, () -> closed || commit.record().sequence() != seen);
    }

    void close() {
        try (Guarded.Held held = lock.enter()) {
            RUNNING.remove(realRoot, this);
            closed = true;
        }
    }
}
