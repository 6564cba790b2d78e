package io.wakeline.cdc.logger;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.DirectoryLock;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.internal.capture.Capture;
import io.wakeline.cdc.logger.internal.capture.CaptureSettings;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.logger.internal.store.StorageSettings;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts a capture, either immediately or on a background thread once the directory's lock and the source are free. */
final class Standby {
    private static final Logger LOG = LoggerFactory.getLogger(Standby.class);
    private static final Duration INTERVAL = Duration.ofMillis(250);

    private final Guarded lock = new Guarded();
    private final Thread thread = Threads.create("standby", this::run);
    private final LogDirectory directory;
    private final CaptureSettings settings;
    private final StorageSettings storage;
    private volatile @Nullable Capture capture;
    private volatile @Nullable Capture starting;
    private volatile @Nullable WakelineException obstacle;
    private volatile boolean failed;
    private volatile boolean closed;

    Standby(LogDirectory directory, StorageSettings storage, CaptureSettings settings) {
        this.directory = directory;
        this.storage = storage;
        this.settings = settings;
    }

    void startNow() {
        try {
            start(directory.lock());
        } catch (IOException failure) {
            throw WakelineException.cannot("open the log in " + directory.root(), failure);
        }
    }

    /**
     * Starts now if possible, and otherwise stands by. An immediate start throws for table problems, as
     * {@link #startNow} does.
     */
    void startWhenFree() {
        if (!tryToStart()) {
            LOG.info(
                    "Another logger holds {} or its stream, so this one stands by until it can take over",
                    directory.root());
            thread.start();
        }
    }

    /** Empty while on standby. */
    Optional<Capture> capture() {
        return Optional.ofNullable(capture);
    }

    /** The status until there is a capture. */
    LoggerStatus status() {
        return new LoggerStatus(
                failed ? LoggerStatus.State.FAILED : closed ? LoggerStatus.State.STOPPED : LoggerStatus.State.STANDBY,
                List.of(),
                Optional.ofNullable(obstacle),
                List.of());
    }

    /** Waits until capture has started, the deadline passes or this is closed. Throws if the start failed. */
    Optional<Capture> await(Deadline deadline) {
        lock.await(deadline, () -> capture != null || failed || closed);
        if (failed) {
            throw requireNonNull(obstacle);
        }
        return capture();
    }

    void close() {
        try (Guarded.Held held = lock.enter()) {
            closed = true;
        }
        do {
            Optional.ofNullable(starting).ifPresent(Capture::close);
        } while (!Threads.awaitEnd(thread, Deadline.after(INTERVAL)));
        capture().ifPresent(Capture::close);
    }

    private void run() {
        try {
            while (!lock.await(Deadline.after(INTERVAL), () -> closed) && !tryToStart()) {
                // The condition does the work.
            }
        } catch (RuntimeException | Error failure) {
            try (Guarded.Held held = lock.enter()) {
                obstacle = Threads.failure("Capture", failure);
                failed = !closed;
            }
            LOG.error("Capture could not take over. {}", failure.getMessage());
        }
    }

    /** After a machine has died, the source may take a while to notice that its stream is free. */
    private boolean tryToStart() {
        try {
            Optional<DirectoryLock> free = directory.tryLock();
            if (free.isEmpty()) {
                return false;
            }
            start(free.get());
            return true;
        } catch (RetryableException later) {
            if (obstacle == null) {
                LOG.warn("{} The logger keeps trying", later.getMessage());
            }
            obstacle = later;
            return false;
        } catch (IOException failure) {
            throw WakelineException.cannot("open the log in " + directory.root(), failure);
        }
    }

    private void start(DirectoryLock taken) throws IOException {
        Capture next = Capture.toLog(settings, directory, taken, storage);
        starting = next;
        next.start();
        try (Guarded.Held held = lock.enter()) {
            capture = next;
        }
    }
}
