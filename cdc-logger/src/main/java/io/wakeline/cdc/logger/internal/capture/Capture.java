package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.internal.DirectoryLock;
import io.wakeline.cdc.internal.FullDisk;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.internal.status.Counts;
import io.wakeline.cdc.internal.status.Heartbeat;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.internal.direct.DirectJournal;
import io.wakeline.cdc.logger.internal.rows.StoreFollower;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.logger.internal.store.LogWriter;
import io.wakeline.cdc.logger.internal.store.StorageSettings;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.logger.internal.tables.LoadRequests;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The capture thread. It runs until it is closed or fails permanently, and waits if the disk is full. */
public final class Capture {
    private static final Logger LOG = LoggerFactory.getLogger(Capture.class);
    private static final Duration GRACE = Duration.ofSeconds(2);

    /** If a writer ran for longer than this before it failed, the retry backoff is reset. */
    private static final Duration STEADY = Duration.ofMinutes(1);

    private final CaptureProgress progress = new CaptureProgress();
    private final Counts counts = new Counts();
    private final Thread thread;
    private volatile @Nullable Sessions sessions;
    private @Nullable Heartbeat heartbeat;

    private Capture(LogId log, Consumer<Capture> work) {
        this.thread = Threads.create("capture-" + log, () -> run(work));
    }

    /** Creates a capture into a log. Takes ownership of the directory's lock, even if this call fails. */
    public static Capture toLog(
            CaptureSettings settings, LogDirectory directory, DirectoryLock lock, StorageSettings storage)
            throws IOException {
        Supplier<LogWriter> writers =
                () -> LogWriter.open(directory, storage, Predecessors.newId(directory.root(), settings.source()));
        LogWriter first;
        try {
            first = writers.get();
        } catch (RuntimeException | Error failure) {
            lock.close();
            throw failure;
        }
        Capture capture = new Capture(first.log(), running -> {
            try (lock) {
                running.writeLog(settings, first, writers);
            } catch (IOException failure) {
                throw WakelineException.cannot("unlock " + directory.root(), failure);
            }
        });
        capture.heartbeat = new Heartbeat(directory.root(), () -> capture.progress.report(capture.counts));
        return capture;
    }

    public static Capture direct(CaptureSettings settings, DirectJournal journal) {
        return new Capture(journal.log(), running -> {
            try (journal) {
                EntryWriter out = new EntryWriter(journal, Optional.empty(), new Counts());
                CapturedTables tables = new CapturedTables(journal, out, Optional.empty(), settings.groups());
                Upkeep upkeep = journal.upkeep(new LoadRequests(journal, tables));
                running.run(new Sessions(settings, journal, out, tables, upkeep, running.progress));
            }
        });
    }

    public Counts counts() {
        return counts;
    }

    public CaptureProgress progress() {
        return progress;
    }

    /** Returns once the source has a durable position, or throws with the journal closed. */
    public void start() {
        thread.start();
        try {
            progress.awaitStart();
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    public void close() {
        progress.stop();
        while (!Threads.awaitEnd(thread, Deadline.after(GRACE))) {
            Optional.ofNullable(sessions).ifPresent(Sessions::abort);
        }
    }

    private void run(Consumer<Capture> work) {
        WakelineException failure = null;
        try {
            work.accept(this);
        } catch (RuntimeException | Error cause) {
            failure = Threads.failure("Capture", cause);
            // Don't log it twice: in direct mode the consumer reports the failure, and a failed start throws to its
            // caller.
            if (heartbeat != null && !progress.isStarting()) {
                LOG.error("Capture has stopped. {}", failure.getMessage());
            }
        }
        progress.enter(failure == null ? LoggerStatus.State.STOPPED : LoggerStatus.State.FAILED, failure);
        if (heartbeat != null) {
            heartbeat.close();
        }
    }

    private void run(Sessions next) {
        sessions = next;
        next.run();
    }

    /**
     * A writer is never used again after a failed write. So after a full disk, the log is recovered as after a crash.
     */
    private void writeLog(CaptureSettings settings, LogWriter first, Supplier<LogWriter> writers) {
        Backoff backoff = new Backoff();
        for (Supplier<LogWriter> next = () -> first; ; next = writers) {
            Deadline steady = Deadline.after(STEADY);
            try (LogWriter log = next.get();
                    StoreFollower store = new StoreFollower(log, settings.rowStore())) {
                EntryWriter out = new EntryWriter(log, Optional.of(store), counts);
                CapturedTables tables = new CapturedTables(log, out, Optional.of(store), settings.groups());
                run(new Sessions(
                        settings, log, out, tables, new LogUpkeep(log, out, tables, store, progress), progress));
                store.commit();
                return;
            } catch (WakelineException failure) {
                if (!FullDisk.caused(failure) || progress.isStarting()) {
                    throw failure;
                } else if (steady.passed()) {
                    backoff.reset();
                }
                awaitRoom(failure, backoff.next());
            }
            if (progress.isStopping()) {
                return;
            }
        }
    }

    private void awaitRoom(WakelineException full, Duration pause) {
        String reason = "Capture is paused: the disk is full. " + full.getMessage()
                + ". The source now retains the backlog, until there is room again";
        LOG.warn("{}. Trying again in {} ms", reason, pause.toMillis());
        progress.enter(LoggerStatus.State.PAUSED, new WakelineException(reason, full));
        progress.pause(pause);
    }
}
