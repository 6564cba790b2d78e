package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.internal.status.Counts;
import io.wakeline.cdc.internal.status.StageProgress;
import io.wakeline.cdc.internal.status.StageReport;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The state that the capture thread shares with other threads: its status, and callers' requests and waits. */
public final class CaptureProgress extends StageProgress<LoggerStatus.State> {
    private List<String> problems = List.of();

    private Optional<String> pause = Optional.empty();

    private OptionalLong retainedBytes = OptionalLong.empty();
    private List<LoadStatus> loads = List.of();
    private List<TableName> stale = List.of();
    private volatile long contactMillis = System.currentTimeMillis();
    /** The commit time that capture has reached while it is busy; null while there is nothing more to read. */
    private volatile @Nullable Instant reached;

    public CaptureProgress() {
        super(LoggerStatus.State.STARTING, LoggerStatus.State.STOPPED, LoggerStatus.State.FAILED);
    }

    StageReport report(Counts counts) {
        try (Guarded.Held held = lock.enter()) {
            LoggerStatus status = status();
            Instant time = reached;
            boolean knowsLag =
                    status.state() == LoggerStatus.State.STREAMING || status.state() == LoggerStatus.State.LOADING;
            long lag = !knowsLag ? -1 : time == null ? 0 : Math.max(0, contactMillis - time.toEpochMilli());
            List<String> all = Stream.concat(
                            problems.stream(),
                            stale.stream().map(table -> "Table " + table + " is stale until its load has ended"))
                    .toList();
            return StageReport.of(status.state().name(), status.error().orElse(null), counts, status.loads())
                    .withSource(new StageReport.Source(lastContact(), retainedBytes.orElse(-1), lag, all));
        }
    }

    public Instant lastContact() {
        return Instant.ofEpochMilli(contactMillis);
    }

    public OptionalLong retainedBytes() {
        try (Guarded.Held held = lock.enter()) {
            return retainedBytes;
        }
    }

    void busy(Instant commitTime) {
        reached = commitTime;
        contactMillis = System.currentTimeMillis();
    }

    void idle(Instant lastContact) {
        reached = null;
        contactMillis = lastContact.toEpochMilli();
    }

    void surveyed(OptionalLong retained, List<TableName> staleNow) {
        try (Guarded.Held held = lock.enter()) {
            retainedBytes = retained;
            stale = staleNow;
        }
    }

    void loading(List<LoadStatus> loadsNow) {
        try (Guarded.Held held = lock.enter()) {
            loads = loadsNow;
        }
    }

    public LoggerStatus status() {
        try (Guarded.Held held = lock.enter()) {
            return pause.isPresent() && error().isEmpty() && !hasEnded()
                    ? new LoggerStatus(LoggerStatus.State.PAUSED, problems, pause.map(WakelineException::new), loads)
                    : new LoggerStatus(state(), problems, error(), loads);
        }
    }

    public void awaitCaughtUp(Duration timeout) {
        try (Guarded.Held held = lock.enter()) {
            if (!awaitBarrier(timeout)) {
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
    }

    public void throwIfProblems() {
        try (Guarded.Held held = lock.enter()) {
            if (!problems.isEmpty()) {
                throw new WakelineException(String.join("\n", problems));
            }
        }
    }

    void awaitStart() {
        await(Deadline.never(), () -> !isStarting());
    }

    boolean isStarting() {
        try (Guarded.Held held = lock.enter()) {
            return state() == LoggerStatus.State.STARTING;
        }
    }

    void running(LoggerStatus.State now, List<String> problemsNow) {
        try (Guarded.Held held = lock.enter()) {
            problems = problemsNow;
            enter(now, null);
        }
    }

    void pausedBy(Optional<String> reason) {
        try (Guarded.Held held = lock.enter()) {
            pause = reason;
        }
    }
}
