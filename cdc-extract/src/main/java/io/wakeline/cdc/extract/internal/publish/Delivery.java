package io.wakeline.cdc.extract.internal.publish;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.extract.internal.read.ConsumerFolder;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.FeedReader;
import io.wakeline.cdc.extract.internal.read.MappedFeed;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.internal.FullDisk;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.internal.status.Heartbeat;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.FencedException;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.SourceName;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A publisher's thread: it opens the sink, trusts the checkpoint that it returns, and starts over after any doubt. */
public final class Delivery implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Delivery.class);

    private static final Duration STANDBY_INTERVAL = Duration.ofMillis(250);

    private final InstanceSettings settings;
    private final String name;
    private final ChangeSink sink;
    private final Tenure tenure;
    private final InstanceProgress progress;
    private final BadChanges badChanges;
    private final Backoff backoff = new Backoff();
    private @Nullable DeliveryLoop failedLoop;
    private @Nullable Feed openFeed;
    private @Nullable Heartbeat heartbeat;

    /** Whether the instance has yet to begin since this process won it. */
    private boolean fresh;

    private boolean hadFailed;

    /** Whether the sink has asked for its changes again since its last commit. */
    private boolean replayed;

    private Checkpoint reached = Checkpoint.START;

    public Delivery(InstanceSettings settings, Tenure tenure, InstanceProgress progress) {
        this.settings = settings;
        this.name = settings.name();
        this.sink = settings.sink();
        this.tenure = tenure;
        this.progress = progress;
        this.badChanges = new BadChanges(settings, progress);
    }

    /** Moves an instance to its start, through its sink. */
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
            // Holds everything until the sink has answered, since the move may go either way.
            hold.store(Checkpoint.START);
            settings.sink().reset(checkpoint);
            ConsumerTables.forget(settings.folder().path());
            new SkipFiles(settings.folder().path()).clear();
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
        try (tenure) {
            try {
                while (!progress.isStopping()) {
                    attempt();
                }
            } catch (IOException | RuntimeException | Error cause) {
                if (!progress.isCancelled() || !Threads.isInterruption(cause)) {
                    // Before its loop, a sink has had no row that its exception could quote.
                    failure = cause instanceof WakelineException || failedLoop == null
                            ? Threads.failure("The sink of instance " + name, cause)
                            : new WakelineException(
                                    "The sink of instance " + name + " failed: " + Failures.describeOfSink(cause),
                                    cause);
                    LOG.error("Instance {} has stopped. {}", name, failure.getMessage());
                    tenure.failed(sink);
                }
            }
        } catch (IOException | RuntimeException also) {
            LOG.warn("Instance {} could not record how it ended: {}", name, also.toString());
        }
        // An interrupt that is left over would keep the run log from being written.
        Thread.interrupted();
        if (tenure.ownsFolder()) {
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
            if (working && !progress.isStopping() && !tenure.confirm()) {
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

    /** With the lease still here, a fence is that of a process which has woken and has yet to notice. */
    private boolean isTransient(Exception failure) {
        return failure instanceof RetryableException
                || failure instanceof ReplayException
                || (failure instanceof FencedException && tenure.isShared())
                || FullDisk.caused(failure);
    }

    private void deliverOrRecover() throws IOException {
        try {
            deliver(Long.MAX_VALUE);
        } catch (RuntimeException failure) {
            // Looking for the cause opens the sink again, which would fence whoever has taken over.
            if (isTransient(failure) || failure instanceof FencedException || !tenure.confirm()) {
                throw failure;
            }
            new FaultSearch(settings, badChanges, progress, this).recover(failure);
        }
    }

    /** The loop of the last delivery, if that has failed in it. */
    @Nullable
    DeliveryLoop failedLoop() {
        return failedLoop;
    }

    /** Returns false, after a pause, if another process runs the instance. */
    private boolean takeTurn() {
        Tenure.Turn turn;
        try {
            turn = tenure.take();
        } finally {
            if (heartbeat == null && tenure.ownsFolder()) {
                heartbeat = new Heartbeat(settings.folder().path(), progress::report);
            }
        }
        boolean stoodBy = progress.status().state() == PublisherStatus.State.STANDBY;
        if (turn == Tenure.Turn.WAIT) {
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
        fresh |= turn == Tenure.Turn.WON;
        return true;
    }

    private void awaitRetry(WakelineException lost) {
        if (progress.isStopping()) {
            settings.folder().record("Closed before its sink could commit: " + lost.getMessage());
            return;
        }
        // A standby has to be quick to find the source back.
        Duration pause = tenure.isHeld() ? backoff.next() : Comparators.min(backoff.next(), Duration.ofSeconds(2));
        LOG.warn("Instance {}: {} Trying again in {} ms", name, lost.getMessage(), pause.toMillis());
        settings.folder().record("Retrying: " + lost.getMessage());
        progress.enter(PublisherStatus.State.RETRYING, lost);
        progress.pause(pause);
    }

    /** Opens the sink, and returns once the publisher is closed or that transaction is delivered. */
    void deliver(long lastTransaction) throws IOException {
        failedLoop = null;
        if (!tenure.isHeld()) {
            throw new RetryableException("Another process may have taken over.");
        }
        LogId log = settings.origin().awaitIdentity(name).orElse(null);
        if (log == null) {
            return;
        }
        try (badChanges;
                Closeable closing = sink::close) {
            SinkContext context = badChanges.open(log, new FeedSource(log), tenure);
            Checkpoint resumed = tenure.resume(context, sink.open(context), sink);
            if (fresh) {
                begin(resumed);
            }
            badChanges.begin();
            if (lastTransaction != Long.MAX_VALUE && !resumed.equals(reached)) {
                throw new WakelineException("The sink does not have the checkpoint that it last committed");
            }
            reached = resumed;

            Feed entries = settings.origin()
                    .open(
                            name,
                            settings.selection()::reads,
                            settings.start(),
                            Optional.of(resumed)
                                    .filter(known -> known.position().isPresent()));
            openFeed = entries;
            progress.show(entries);
            try (MappedFeed feed = new MappedFeed(entries, settings.selection(), entry -> {})) {
                tenure.store(resumed);
                ConsumerTables tables = ConsumerTables.ofInstance(
                        settings.folder(),
                        entries,
                        settings.selection(),
                        beginning(resumed),
                        settings.needs().kind());
                hadFailed = false;
                FeedReader reader = FeedReader.ofInstance(feed, tables, settings.needs(), tenure::reading);
                DeliveryLoop loop = new DeliveryLoop(
                        settings, context, reader, tables, progress, badChanges, tenure, resumed, this::committed);
                settings.folder()
                        .record("Delivering after "
                                + resumed.position().map(Position::toString).orElse("the start"));
                progress.committed(resumed);
                try (reader) {
                    run(loop, lastTransaction);
                }
            }
        }
    }

    private void begin(Checkpoint resumed) throws IOException {
        fresh = false;
        hadFailed |= tenure.takeFailure();
        badChanges.takeRequests();
        if (settings.reloadsAtStart() && resumed.position().isPresent()) {
            settings.folder().request(ConsumerFolder.Request.RELOAD, ConsumerFolder.ALL);
        }
    }

    private void run(DeliveryLoop loop, long lastTransaction) throws IOException {
        try {
            loop.run(lastTransaction);
        } catch (IOException | RuntimeException | Error failure) {
            failedLoop = loop;
            try (Closeable aborting = sink::abort;
                    Closeable keeping = () -> loop.keepWhatWasDone(failure)) {
                throw failure;
            }
        }
    }

    private ConsumerTables.Beginning beginning(Checkpoint resumed) {
        if (resumed.position().isEmpty()) {
            return settings.toldToStart() ? ConsumerTables.Beginning.AT_A_POINT : ConsumerTables.Beginning.NEW;
        }
        return hadFailed ? ConsumerTables.Beginning.AFTER_FAILURE : ConsumerTables.Beginning.RESUMED;
    }

    private void committed(Checkpoint checkpoint) {
        reached = checkpoint;
        tenure.store(checkpoint);
        badChanges.committed(checkpoint);
        progress.committed(checkpoint);
        backoff.reset();
        replayed = false;
    }

    /** Answers the sink's questions from the feed that is open. */
    private final class FeedSource implements SinkContext.Source {
        private final LogId log;

        FeedSource(LogId log) {
            this.log = log;
        }

        @Override
        public boolean replaces(LogId other) {
            return new Predecessors(settings.folder().path()).ids().contains(other);
        }

        @Override
        public void requireNotLost(LogId other) {
            // A pipeline with a name has no directory to lose.
            if (!tenure.isShared()) {
                settings.lostLogs().requireNotLost(other, log, name);
            }
        }

        @Override
        public boolean captures(List<String> identity, TableName table) {
            return openFeed != null && openFeed.captures(identity, table);
        }

        @Override
        public boolean isStale(TableName table) {
            return openFeed != null && openFeed.isStale(table);
        }

        @Override
        public SourceName name() {
            return openFeed == null ? SourceName.UNKNOWN : openFeed.sourceName();
        }
    }
}
