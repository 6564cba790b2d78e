package io.wakeline.cdc.extract.internal.publish;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.internal.FullDisk;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.internal.status.Heartbeat;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.FencedException;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The body of a publisher's thread: acquires the instance, delivers, and restarts from the checkpoint after a transient
 * failure.
 */
public final class Delivery implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Delivery.class);

    private static final Duration STANDBY_INTERVAL = Duration.ofMillis(250);

    private final InstanceSettings settings;
    private final String name;
    private final ChangeSink sink;
    private final Ownership ownership;
    private final InstanceProgress progress;
    private final SinkSessions sessions;
    private final FaultSearch search;
    private final Backoff backoff = new Backoff();
    private @Nullable Heartbeat heartbeat;

    /** Whether the sink has requested a replay since its last commit. */
    private boolean replayed;

    public Delivery(InstanceSettings settings, Ownership ownership, InstanceProgress progress) {
        this.settings = settings;
        this.name = settings.name();
        this.sink = settings.sink();
        this.ownership = ownership;
        this.progress = progress;
        BadChanges badChanges = new BadChanges(settings, progress);
        Suspects suspects = new Suspects();
        this.sessions = new SinkSessions(settings, ownership, progress, badChanges, suspects, () -> {
            backoff.reset();
            replayed = false;
        });
        this.search = new FaultSearch(settings, badChanges, suspects, progress, sessions);
    }

    /** Moves an instance to its configured start position, by resetting its sink's checkpoint. */
    public static Position reset(InstanceSettings settings, ConsumerHold hold) throws IOException {
        LogId log = settings.origin()
                .awaitIdentity(settings.name())
                .orElseThrow(() -> new WakelineException("There is no log yet"));
        Checkpoint checkpoint;
        try (Feed feed = settings.origin()
                .open(settings.name(), settings.selection()::reads, settings.start(), Optional.empty())) {
            checkpoint = feed.checkpoint();
        }
        try (Closeable closing = settings.sink()::close) {
            settings.sink()
                    .open(new SinkContext(
                            log, settings.name(), settings.folder().path()));
            // Retain the whole log until the sink has been reset, since the position may move in either direction.
            hold.store(Checkpoint.START);
            settings.sink().reset(checkpoint);
            ConsumerTables.forget(settings.folder());
            SkipFiles skips = new SkipFiles(settings.folder());
            skips.take().forEach(skips::forget);
        }
        hold.store(checkpoint);
        Position position = checkpoint.position().orElseThrow();
        settings.folder()
                .record("Reset to "
                        + checkpoint.notBefore().map(Instant::toString).orElse(position.toString()));
        return position;
    }

    @Override
    public void run() {
        WakelineException failure = null;
        try (ownership) {
            try {
                while (!progress.isStopping()) {
                    attempt();
                }
            } catch (IOException | RuntimeException | Error cause) {
                if (!progress.isCancelled() || !Threads.isInterruption(cause)) {
                    failure = cause instanceof WakelineException || !sessions.reachedLoop()
                            ? Threads.failure("The sink of instance " + name, cause)
                            : new WakelineException(
                                    "The sink of instance " + name + " failed: " + Failures.describeOfSink(cause),
                                    cause);
                    LOG.error("Instance {} has stopped. {}", name, failure.getMessage());
                    ownership.failed(sink);
                }
            }
        } catch (IOException | RuntimeException also) {
            LOG.warn("Instance {} could not record how it ended: {}", name, also.toString());
        }
        // Clear any pending interrupt, which would prevent writing the run log.
        Thread.interrupted();
        if (ownership.ownsFolder()) {
            settings.folder().record(failure == null ? "Stopped" : "Failed: " + failure.getMessage());
        }
        progress.enter(failure == null ? PublisherStatus.State.STOPPED : PublisherStatus.State.FAILED, failure);
        Optional.ofNullable(heartbeat).ifPresent(Heartbeat::close);
    }

    private void attempt() throws IOException {
        boolean working = false;
        try {
            working = takeTurn();
            if (working) {
                deliverOrRecover();
            }
        } catch (IOException | RuntimeException failure) {
            if (working && !progress.isStopping() && !ownership.confirm()) {
                LOG.warn("Instance {} has lost its lease at the source, and stands by", name);
            } else if (failure instanceof ReplayException && !replayed) {
                replayed = true;
                LOG.debug("Instance {}: {}", name, failure.getMessage());
            } else if (isTransient(failure)) {
                awaitRetry(
                        failure instanceof WakelineException known
                                ? known
                                : new WakelineException("The disk is full.", failure));
            } else {
                throw failure;
            }
        }
    }

    /**
     * If this process still has the lease, a fence came from a previous holder that has resumed and not yet noticed its
     * loss.
     */
    private boolean isTransient(Exception failure) {
        return failure instanceof RetryableException
                || failure instanceof ReplayException
                || (failure instanceof FencedException && ownership.isShared())
                || FullDisk.caused(failure);
    }

    private void deliverOrRecover() throws IOException {
        try {
            sessions.deliver(OptionalLong.empty());
        } catch (RuntimeException failure) {
            // Searching for the cause reopens the sink, which would fence any process that has taken over.
            if (isTransient(failure) || failure instanceof FencedException || !ownership.confirm()) {
                throw failure;
            }
            search.recover(failure);
        }
    }

    /** Returns false, after a pause, if another process runs the instance. */
    private boolean takeTurn() {
        Ownership.Turn turn;
        try {
            turn = ownership.take();
        } finally {
            if (heartbeat == null && ownership.ownsFolder()) {
                heartbeat = new Heartbeat(settings.folder().path(), progress::report);
            }
        }
        boolean stoodBy = progress.status().state() == PublisherStatus.State.STANDBY;
        if (turn == Ownership.Turn.WAIT) {
            if (!stoodBy) {
                LOG.info("Instance {} runs in another process, so this one stands by", name);
                progress.standBy();
                backoff.reset();
            }
            progress.pause(STANDBY_INTERVAL);
            return false;
        } else if (stoodBy) {
            LOG.info("Instance {} takes over", name);
            progress.enter(PublisherStatus.State.STARTING, null);
        }
        if (turn == Ownership.Turn.WON) {
            sessions.won();
        }
        return true;
    }

    private void awaitRetry(WakelineException lost) {
        if (progress.isStopping()) {
            settings.folder().record("Closed before its sink could commit: " + lost.getMessage());
            return;
        }
        // A standby must notice quickly when the source is back.
        Duration pause = ownership.isHeld() ? backoff.next() : Comparators.min(backoff.next(), Duration.ofSeconds(2));
        LOG.warn("Instance {}: {} Trying again in {} ms", name, lost.getMessage(), pause.toMillis());
        settings.folder().record("Retrying: " + lost.getMessage());
        progress.enter(PublisherStatus.State.RETRYING, lost);
        progress.pause(pause);
    }
}
