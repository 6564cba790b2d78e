package io.wakeline.cdc.internal.status;

import io.wakeline.cdc.internal.FullDisk;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/**
 * Rewrites a stage's status file every second, on a thread of its own, so that a stage that is blocked does not look
 * dead.
 */
public final class Heartbeat implements AutoCloseable {
    static final Duration INTERVAL = Duration.ofSeconds(1);

    private final Guarded lock = new Guarded();
    private final Path file;
    private final Supplier<StageReport> reports;
    private final Thread thread;
    private final CompletableFuture<Boolean> begun = new CompletableFuture<>();
    private boolean closed;

    /** Returns once the first report is written. */
    public Heartbeat(Path folder, Supplier<StageReport> reports) {
        this.file = folder.resolve(StageReport.FILE);
        this.reports = reports;
        this.thread = Threads.create("status-" + folder.getFileName(), this::run);
        thread.start();
        begun.join();
    }

    /** Writes a last report. */
    @Override
    public void close() {
        try (Guarded.Held held = lock.enter()) {
            closed = true;
        }
        Threads.awaitEnd(thread, Deadline.never());
    }

    private void run() {
        try (FileChannel channel = DurableFiles.openForWriting(file)) {
            long before = 0;
            for (boolean last = false; ; last = lock.await(Deadline.after(INTERVAL), () -> closed)) {
                StageReport report = reports.get();
                byte[] bytes = report.encode(last ? 0 : report.total() - before);
                try {
                    DurableFiles.write(channel, 0, bytes, bytes.length);
                } catch (IOException failure) {
                    if (!FullDisk.caused(failure)) {
                        throw failure;
                    }
                }
                begun.complete(true);
                before = report.total();
                if (last) {
                    return;
                }
            }
        } catch (IOException failure) {
            LoggerFactory.getLogger(Heartbeat.class)
                    .warn("Cannot write {}, so monitors will report this stage as dead: {}", file, failure.toString());
        } finally {
            begun.complete(false);
        }
    }
}
