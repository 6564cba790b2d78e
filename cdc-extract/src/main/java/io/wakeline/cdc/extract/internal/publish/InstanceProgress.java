package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.internal.status.Counts;
import io.wakeline.cdc.internal.status.StageProgress;
import io.wakeline.cdc.internal.status.StageReport;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** All that an instance's thread shares with other threads: its status, and the requests and waits of callers. */
public final class InstanceProgress extends StageProgress<PublisherStatus.State> {
    private static final Duration GRACE = Duration.ofSeconds(2);

    private static final Duration CANCEL_AFTER = Duration.ofSeconds(5);

    private final String name;
    private final Set<String> warned = new HashSet<>();
    private volatile Deadline cancelAt = Deadline.never();

    private Optional<Position> committed = Optional.empty();

    private List<String> problems = List.of();
    private List<String> cancelledLoads = List.of();
    private int loadRequests;
    private Optional<Feed> feed = Optional.empty();
    private volatile @Nullable Instant oldestUncommitted;
    private volatile Deadline stopBy = Deadline.never();
    private final Counts counts = new Counts();

    public InstanceProgress(String name) {
        super(PublisherStatus.State.STARTING, PublisherStatus.State.STOPPED, PublisherStatus.State.FAILED);
        this.name = name;
    }

    Counts counts() {
        return counts;
    }

    StageReport report() {
        try (Guarded.Held held = lock.enter()) {
            Instant oldest = oldestUncommitted;
            return StageReport.of(state().name(), error().orElse(null), counts, loads())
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
                            Stream.concat(
                                            feed.stream()
                                                    .flatMap(open -> open.problems().stream())
                                                    .map(problem -> "Instance " + name + ": " + problem),
                                            cancelledLoads.stream())
                                    .toList()));
        }
    }

    public PublisherStatus status() {
        try (Guarded.Held held = lock.enter()) {
            return new PublisherStatus(name, state(), committed, error(), loads());
        }
    }

    public void awaitCaughtUp(Duration timeout) {
        try (Guarded.Held held = lock.enter()) {
            if (!awaitBarrier(timeout)) {
                throw new WakelineException("Instance " + name + " has not caught up. It is "
                        + (state() == PublisherStatus.State.STANDBY
                                ? "standing by, while another process runs it"
                                : state().name().toLowerCase(Locale.ROOT))
                        + error().map(cause -> ": " + cause.getMessage()).orElse(""));
            } else if (!problems.isEmpty()) {
                throw new WakelineException(String.join("\n", problems));
            }
        }
    }

    void confirm(long barrier, List<String> problemsNow) {
        try (Guarded.Held held = lock.enter()) {
            confirmBarrier(barrier);
            problems = problemsNow;
        }
    }

    /** Logs the warnings that this run of the instance has not logged yet. */
    void warnOnce(List<String> warnings) {
        warnings.stream()
                .filter(warned::add)
                .forEach(warning -> LoggerFactory.getLogger(Delivery.class).warn("Instance {}: {}", name, warning));
    }

    /** Adds to the count of load requests. */
    void loadsRequested(int count) {
        try (Guarded.Held held = lock.enter()) {
            loadRequests += count;
        }
    }

    /** Sets the feed whose status the instance reports. In direct mode, that is the instance's own stream. */
    void show(Feed opened) {
        try (Guarded.Held held = lock.enter()) {
            feed = Optional.of(opened);
        }
    }

    void standBy() {
        try (Guarded.Held held = lock.enter()) {
            feed = Optional.empty();
            cancelledLoads = List.of();
            oldestUncommitted = null;
            enter(PublisherStatus.State.STANDBY, null);
        }
    }

    public int loadRequests() {
        try (Guarded.Held held = lock.enter()) {
            return loadRequests;
        }
    }

    /**
     * Records the first entry since the last commit. A notice's time is ignored: it is that of the previous commit,
     * which may be long ago.
     */
    void begins(LogEntry entry) {
        oldestUncommitted = entry instanceof Change ? entry.committedAt() : Instant.now();
    }

    void committed(Checkpoint checkpoint, List<String> cancelled) {
        try (Guarded.Held held = lock.enter()) {
            cancelledLoads = cancelled;
            oldestUncommitted = null;
            committed = checkpoint.position();
            enter(PublisherStatus.State.RUNNING, null);
        }
    }

    @Override
    public void stop() {
        try (Guarded.Held held = lock.enter()) {
            if (!isStopping()) {
                stopBy = Deadline.after(GRACE);
                cancelAt = Deadline.after(CANCEL_AFTER);
                super.stop();
            }
        }
    }

    /** Whether the grace period for finishing the current transaction has expired. */
    boolean mustStopNow() {
        return stopBy.passed();
    }

    /** The deadline after which closing cancels a blocked sink. */
    public Deadline cancelAt() {
        return cancelAt;
    }

    boolean isCancelled() {
        return cancelAt.passed();
    }

    private List<LoadStatus> loads() {
        return feed.map(Feed::loads).orElse(List.of());
    }
}
