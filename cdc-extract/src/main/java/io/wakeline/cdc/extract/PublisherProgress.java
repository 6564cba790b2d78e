package io.wakeline.cdc.extract;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.internal.Monitored;
import io.wakeline.cdc.logger.internal.status.Counts;
import io.wakeline.cdc.logger.internal.status.StageReport;
import io.wakeline.cdc.spi.Checkpoint;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** All that a publisher's thread shares with other threads: its status, and the requests and waits of callers. */
final class PublisherProgress {
    private static final Duration GRACE = Duration.ofSeconds(2);

    private static final Duration CANCEL_AFTER = Duration.ofSeconds(5);

    private final String name;
    private volatile Deadline cancelAt = Deadline.never();
    private PublisherStatus.State state = PublisherStatus.State.STARTING;
    private Optional<Position> committed = Optional.empty();
    private @Nullable WakelineException error;
    private final AtomicLong requested = new AtomicLong();
    private long confirmed;
    private List<String> problems = List.of();
    private int loadRequests;
    private volatile @Nullable Deadline stopBy;

    PublisherProgress(String name) {
        this.name = name;
    }

    private final Counts counts = new Counts();

    Counts counts() {
        return counts;
    }

    synchronized StageReport report() {
        return StageReport.of(state.name(), error, counts);
    }

    synchronized PublisherStatus status() {
        return new PublisherStatus(name, state, committed, Optional.ofNullable(error));
    }

    synchronized void awaitCaughtUp(Duration timeout) {
        long request = requested.incrementAndGet();
        Monitored.await(this, Deadline.after(timeout), () -> confirmed >= request || hasEnded());
        throwIfFailed();
        if (confirmed >= request && !problems.isEmpty()) {
            throw new WakelineException(String.join("\n", problems));
        } else if (confirmed < request) {
            throw new WakelineException("Instance " + name + " has not caught up. It is "
                    + state.name().toLowerCase(Locale.ROOT) + (error == null ? "" : ": " + error.getMessage()));
        }
    }

    synchronized void awaitEnd() {
        Monitored.await(this, Deadline.never(), this::hasEnded);
        throwIfFailed();
    }

    /** Counts the waits for catching up. */
    long requested() {
        return requested.get();
    }

    synchronized void confirm(long request, List<String> problemsNow) {
        confirmed = request;
        problems = problemsNow;
        notifyAll();
    }

    synchronized void loadRequested() {
        loadRequests++;
    }

    synchronized int loadRequests() {
        return loadRequests;
    }

    synchronized void committed(Checkpoint checkpoint) {
        committed = checkpoint.position();
        enter(PublisherStatus.State.RUNNING, null);
    }

    synchronized void enter(PublisherStatus.State now, @Nullable WakelineException cause) {
        state = now;
        error = cause;
        notifyAll();
    }

    synchronized void stop() {
        if (stopBy == null) {
            stopBy = Deadline.after(GRACE);
            cancelAt = Deadline.after(CANCEL_AFTER);
        }
        notifyAll();
    }

    boolean isStopping() {
        return stopBy != null;
    }

    /** Whether it is too late even to finish the transaction at hand. */
    boolean mustStopNow() {
        Deadline deadline = stopBy;
        return deadline != null && deadline.passed();
    }

    /** When closing stops waiting for a sink that blocks. */
    Deadline cancelAt() {
        return cancelAt;
    }

    boolean isCancelled() {
        return cancelAt.passed();
    }

    /** Waits, unless the publisher is being closed. */
    void pause(Duration duration) {
        Monitored.await(this, Deadline.after(duration), this::isStopping);
    }

    private boolean hasEnded() {
        return state == PublisherStatus.State.STOPPED || state == PublisherStatus.State.FAILED;
    }

    private void throwIfFailed() {
        if (state == PublisherStatus.State.FAILED) {
            throw requireNonNull(error);
        }
    }
}
