package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.internal.status.Counts;
import io.wakeline.cdc.internal.status.StageReport;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** All that a publisher's thread shares with other threads: its status, and the requests and waits of callers. */
public final class PublisherProgress {
    private static final Duration GRACE = Duration.ofSeconds(2);

    private static final Duration CANCEL_AFTER = Duration.ofSeconds(5);

    private final Guarded lock = new Guarded();
    private final String name;
    private volatile Deadline cancelAt = Deadline.never();
    private PublisherStatus.State state = PublisherStatus.State.STARTING;
    private Optional<Position> committed = Optional.empty();
    private @Nullable WakelineException error;
    private final AtomicLong requested = new AtomicLong();
    private long confirmed;
    private List<String> problems = List.of();
    private int loadRequests;
    private Optional<Feed> feed = Optional.empty();
    private volatile @Nullable Instant oldestUncommitted;
    private volatile @Nullable Deadline stopBy;

    public PublisherProgress(String name) {
        this.name = name;
    }

    private final Counts counts = new Counts();

    Counts counts() {
        return counts;
    }

    StageReport report() {
        try (Guarded.Held held = lock.enter()) {
            Instant oldest = oldestUncommitted;
            return StageReport.of(state.name(), error, counts, loads())
                    .withSource(new StageReport.Source(
                            feed.flatMap(Feed::lastContact).orElse(Instant.EPOCH),
                            feed.map(Feed::retainedBytes)
                                    .orElse(OptionalLong.empty())
                                    .orElse(-1),
                            oldest == null
                                    ? -1
                                    : Math.max(
                                            0,
                                            Duration.between(oldest, Instant.now())
                                                    .toMillis()),
                            feed.map(Feed::problems).orElse(List.of())));
        }
    }

    public PublisherStatus status() {
        try (Guarded.Held held = lock.enter()) {
            return new PublisherStatus(name, state, committed, Optional.ofNullable(error), loads());
        }
    }

    public void awaitCaughtUp(Duration timeout) {
        try (Guarded.Held held = lock.enter()) {
            long request = requested.incrementAndGet();
            lock.await(Deadline.after(timeout), () -> confirmed >= request || hasEnded());
            throwIfFailed();
            if (confirmed >= request && !problems.isEmpty()) {
                throw new WakelineException(String.join("\n", problems));
            } else if (confirmed < request) {
                throw new WakelineException("Instance " + name + " has not caught up. It is "
                        + (state == PublisherStatus.State.STANDBY
                                ? "standing by, while another process runs it"
                                : state.name().toLowerCase(Locale.ROOT))
                        + (error == null ? "" : ": " + error.getMessage()));
            }
        }
    }

    public void awaitEnd() {
        try (Guarded.Held held = lock.enter()) {
            lock.await(Deadline.never(), this::hasEnded);
            throwIfFailed();
        }
    }

    /** Counts the waits for catching up. */
    long requested() {
        return requested.get();
    }

    void confirm(long request, List<String> problemsNow) {
        try (Guarded.Held held = lock.enter()) {
            confirmed = request;
            problems = problemsNow;
        }
    }

    /** Counts more requests for loads. */
    void loadsRequested(int count) {
        try (Guarded.Held held = lock.enter()) {
            loadRequests += count;
        }
    }

    /** In direct mode, the instance speaks for its own stream. */
    void show(Feed opened) {
        try (Guarded.Held held = lock.enter()) {
            feed = Optional.of(opened);
        }
    }

    void standBy() {
        try (Guarded.Held held = lock.enter()) {
            feed = Optional.empty();
            oldestUncommitted = null;
            enter(PublisherStatus.State.STANDBY, null);
        }
    }

    public int loadRequests() {
        try (Guarded.Held held = lock.enter()) {
            return loadRequests;
        }
    }

    /** Tells of the first entry since the last commit. A notice carries the time of the commit before it, which may be long ago. */
    void begins(LogEntry entry) {
        oldestUncommitted = entry instanceof Change ? entry.committedAt() : Instant.now();
    }

    void committed(Checkpoint checkpoint) {
        try (Guarded.Held held = lock.enter()) {
            oldestUncommitted = null;
            committed = checkpoint.position();
            enter(PublisherStatus.State.RUNNING, null);
        }
    }

    void enter(PublisherStatus.State now, @Nullable WakelineException cause) {
        try (Guarded.Held held = lock.enter()) {
            state = now;
            error = cause;
        }
    }

    public void stop() {
        try (Guarded.Held held = lock.enter()) {
            if (stopBy == null) {
                stopBy = Deadline.after(GRACE);
                cancelAt = Deadline.after(CANCEL_AFTER);
            }
        }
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
    public Deadline cancelAt() {
        return cancelAt;
    }

    boolean isCancelled() {
        return cancelAt.passed();
    }

    /** Waits, unless the publisher is being closed. */
    void pause(Duration duration) {
        lock.await(Deadline.after(duration), this::isStopping);
    }

    private List<LoadStatus> loads() {
        return feed.map(Feed::loads).orElse(List.of());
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
