package io.wakeline.cdc.logger.internal.capture;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.internal.Monitored;
import io.wakeline.cdc.logger.LoggerStatus;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** All that the capture thread shares with other threads: its status, and the requests and waits of callers. */
public final class CaptureProgress {
    private LoggerStatus.State state = LoggerStatus.State.STARTING;
    private List<String> problems = List.of();
    private @Nullable WakelineException error;
    private Optional<String> pause = Optional.empty();
    private long confirmedBarrier;
    private final AtomicLong requestedBarrier = new AtomicLong();
    private volatile boolean stopping;

    public synchronized LoggerStatus status() {
        return pause.isPresent() && error == null && !hasEnded()
                ? new LoggerStatus(LoggerStatus.State.PAUSED, problems, pause.map(WakelineException::new))
                : new LoggerStatus(state, problems, Optional.ofNullable(error));
    }

    public synchronized void awaitCaughtUp(Duration timeout) {
        long barrier = requestBarrier();
        Monitored.await(this, Deadline.after(timeout), () -> confirmedBarrier >= barrier || hasEnded());
        throwIfFailed();
        if (confirmedBarrier < barrier) {
            throw new WakelineException(
                    hasEnded()
                            ? "The logger was closed before it caught up"
                            : "The logger has not caught up after " + timeout + ". It is "
                                    + status().state().name().toLowerCase(Locale.ROOT)
                                    + status().error()
                                            .map(cause -> ": " + cause.getMessage())
                                            .orElse(""));
        }
        throwIfProblems();
    }

    synchronized void throwIfProblems() {
        if (!problems.isEmpty()) {
            throw new WakelineException(String.join("\n", problems));
        }
    }

    public long requestBarrier() {
        return requestedBarrier.incrementAndGet();
    }

    public synchronized boolean isConfirmed(long barrier) {
        return confirmedBarrier >= barrier;
    }

    public synchronized void awaitEnd() {
        Monitored.await(this, Deadline.never(), this::hasEnded);
        throwIfFailed();
    }

    synchronized void awaitStart() {
        Monitored.await(this, Deadline.never(), () -> state != LoggerStatus.State.STARTING);
        throwIfFailed();
    }

    synchronized boolean isStarting() {
        return state == LoggerStatus.State.STARTING;
    }

    synchronized void running(LoggerStatus.State now, List<String> problemsNow) {
        problems = problemsNow;
        enter(now, null);
    }

    synchronized void enter(LoggerStatus.State now, @Nullable WakelineException cause) {
        state = now;
        error = cause;
        notifyAll();
    }

    synchronized void pausedBy(Optional<String> reason) {
        pause = reason;
    }

    long requestedBarrier() {
        return requestedBarrier.get();
    }

    synchronized void confirmBarrier(long id) {
        confirmedBarrier = id;
        notifyAll();
    }

    boolean isStopping() {
        return stopping;
    }

    synchronized void stop() {
        stopping = true;
        notifyAll();
    }

    /** Waits, unless the logger is being closed. */
    void pause(Duration duration) {
        Monitored.await(this, Deadline.after(duration), () -> stopping);
    }

    private boolean hasEnded() {
        return state == LoggerStatus.State.STOPPED || state == LoggerStatus.State.FAILED;
    }

    private void throwIfFailed() {
        if (state == LoggerStatus.State.FAILED) {
            throw requireNonNull(error);
        }
    }
}
