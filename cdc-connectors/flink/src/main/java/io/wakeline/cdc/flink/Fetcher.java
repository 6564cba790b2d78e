package io.wakeline.cdc.flink;

import com.google.common.util.concurrent.Uninterruptibles;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.extract.ChangeReader;
import io.wakeline.cdc.logger.ChangeLog;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads tables from a log on its own thread, a few megabytes ahead, since a task's thread must never block. */
final class Fetcher implements AutoCloseable {
    private static final int BATCH_BYTES = 1 << 20;
    private static final int ENTRY_OVERHEAD = 200;
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration GRACE = Duration.ofSeconds(5);

    /**
     * A batch of entries in commit order.
     *
     * @param reached the position after the entries, including any transactions of other tables
     * @param time the log's latest commit time, if the batch reaches the end of the log
     */
    record Batch(List<LogEntry> entries, Position reached, Optional<Instant> time) {}

    private final BlockingQueue<Batch> batches = new ArrayBlockingQueue<>(2);
    private final Thread thread;
    private volatile CompletableFuture<Void> available = new CompletableFuture<>();
    private volatile @Nullable Throwable failure;
    private volatile boolean closed;

    /** Starts reading at the earliest position of the splits. */
    Fetcher(LogLocation log, Collection<TableSplit> splits) {
        TableSplit earliest =
                splits.stream().min(Comparator.comparing(TableSplit::position)).orElseThrow();
        String[] tables = splits.stream().map(TableSplit::splitId).toArray(String[]::new);
        thread = new Thread(() -> run(log, earliest, tables), "wakeline-" + earliest.recipient());
        thread.setDaemon(true);
        thread.start();
    }

    /**
     * Returns the next batch, or null if none is ready. If the thread has failed, throws its failure after the last
     * batch.
     */
    @Nullable
    Batch poll() throws IOException {
        Throwable failed = failure;
        Batch batch = batches.poll();
        if (batch == null && failed != null) {
            throw new IOException(failed.getMessage(), failed);
        }
        return batch;
    }

    /** Completes when {@link #poll} has a batch or a failure to report. */
    CompletableFuture<Void> available() {
        if (available.isDone()) {
            available = new CompletableFuture<>();
        }
        if (!batches.isEmpty() || failure != null) {
            available.complete(null);
        }
        return available;
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
        Uninterruptibles.joinUninterruptibly(thread, GRACE);
    }

    private void run(LogLocation location, TableSplit earliest, String[] tables) {
        try {
            ChangeLog log = location.open();
            location.stateOf(log);
            try (ChangeReader reader = ChangeReader.builder(log)
                    .onBehalfOf(earliest.recipient())
                    .include(tables)
                    .after(earliest.position())
                    .open()) {
                while (!closed) {
                    batches.put(next(reader));
                    available.complete(null);
                }
            }
        } catch (InterruptedException | RuntimeException | Error ended) {
            failure = ended;
            available.complete(null);
        }
    }

    /** An idle log yields empty batches, which let the task advance its clock. */
    private static Batch next(ChangeReader reader) {
        List<LogEntry> entries = new ArrayList<>();
        long bytes = 0;
        for (Optional<LogEntry> entry = reader.poll(POLL); entry.isPresent(); ) {
            entries.add(entry.get());
            bytes += ENTRY_OVERHEAD
                    + (entry.get() instanceof Change change
                            ? change.before().size() + change.after().size()
                            : 0);
            entry = bytes < BATCH_BYTES && reader.timeReached().isEmpty()
                    ? reader.poll(Duration.ZERO)
                    : Optional.empty();
        }
        return new Batch(entries, reader.position().orElseThrow(), reader.timeReached());
    }
}
