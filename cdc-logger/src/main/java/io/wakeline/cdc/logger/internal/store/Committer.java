package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.internal.format.LogEnd;
import io.wakeline.cdc.logger.internal.format.Manifest;
import io.wakeline.cdc.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The sync thread. Capture continues while one commit is made durable, and everything submitted in that time forms the
 * next commit. So an idle log commits at once and a busy one batches, with no timer. The thread stops at its first
 * failure.
 */
final class Committer implements Closeable {
    private record Draft(LogEnd end, Manifest manifest, FileWork work) {}

    private final Guarded lock = new Guarded();
    private final LogDirectory directory;
    private final CommitWriter writer;
    private final LiveLog live;
    private final Thread thread;
    private @Nullable Draft pending;
    private boolean closing;
    private volatile boolean busy;
    private volatile @Nullable WakelineException failure;

    Committer(LogDirectory directory, CommitWriter writer, LiveLog live) {
        this.directory = directory;
        this.writer = writer;
        this.live = live;
        this.thread = Threads.create("sync-" + live.commit().record().log(), this::run);
        thread.start();
    }

    void submit(LogEnd end, Manifest manifest, FileWork work) {
        try (Guarded.Held held = lock.enter()) {
            FileWork all = work;
            if (pending != null) {
                all = pending.work();
                all.addAll(work);
            }
            pending = new Draft(end, manifest, all);
            busy = true;
        }
    }

    boolean isBusy() {
        return busy;
    }

    void throwIfFailed() {
        WakelineException known = failure;
        if (known != null) {
            throw known;
        }
    }

    /** Waits until all that was submitted is durable. */
    void drain() {
        lock.await(Deadline.never(), () -> !busy || failure != null);
        throwIfFailed();
    }

    private void run() {
        try {
            for (Draft draft = take(); draft != null; draft = take()) {
                live.publish(writer.commit(draft.end(), draft.manifest(), draft.work()));
                draft.work().finish();
            }
        } catch (IOException broken) {
            fail(WakelineException.cannot("commit the log in " + directory.root(), broken));
        } catch (RuntimeException | Error unexpected) {
            fail(Threads.failure("The log's sync thread", unexpected));
        }
    }

    private @Nullable Draft take() {
        try (Guarded.Held held = lock.enter()) {
            if (pending == null) {
                busy = false;
            }
            lock.await(Deadline.never(), () -> pending != null || closing);
            Draft draft = pending;
            pending = null;
            return draft;
        }
    }

    private void fail(WakelineException cause) {
        try (Guarded.Held held = lock.enter()) {
            failure = cause;
        }
    }

    @Override
    public void close() throws IOException {
        try (Guarded.Held held = lock.enter()) {
            closing = true;
        }
        Threads.awaitEnd(thread, Deadline.never());
        live.close();
        writer.close();
    }
}
