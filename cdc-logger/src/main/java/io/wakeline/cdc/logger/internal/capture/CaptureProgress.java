package io.wakeline.cdc.logger.internal.capture;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.internal.Monitored;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.internal.status.Counts;
import io.wakeline.cdc.logger.internal.status.StageReport;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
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

    private OptionalLong retainedBytes = OptionalLong.empty();
    private List<TableName> stale = List.of();
    private volatile long contactMillis = System.currentTimeMillis();
    /** The commit time that capture has reached while it is busy; null while there is nothing more to read. */
    private volatile @Nullable Instant reached;

    synchronized StageReport report(Counts counts) {
        LoggerStatus status = status();
        Instant time = reached;
        boolean knowsLag = status.state() == LoggerStatus.State.STREAMING;
        long lag = !knowsLag ? -1 : time == null ? 0 : Math.max(0, contactMillis - time.toEpochMilli());
        List<String> all = Stream.concat(
                        problems.stream(),
                        stale.stream().map(table -> "Table " + table + " is stale until its load has ended"))
                .toList();
        return StageReport.of(status.state().name(), status.error().orElse(null), counts)
                .withSource(new StageReport.Source(
                        Instant.ofEpochMilli(contactMillis), retainedBytes.orElse(-1), lag, all));
    }

    void busy(Instant commitTime) {
        reached = commitTime;
        contactMillis = System.currentTimeMillis();
    }

    void idle(Instant lastContact) {
        reached = null;
        contactMillis = lastContact.toEpochMilli();
    }

    synchronized void surveyed(OptionalLong retained, List<TableName> staleNow) {
        retainedBytes = retained;
        stale = staleNow;
    }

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
