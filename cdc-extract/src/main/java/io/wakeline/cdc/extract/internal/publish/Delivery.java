package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.FeedReader;
import io.wakeline.cdc.extract.internal.read.MappedFeed;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.internal.status.Heartbeat;
import io.wakeline.cdc.internal.status.StageReport;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.spi.ChangeRefusedException;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableRefusedException;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A publisher's thread: it opens the sink, trusts the checkpoint that it returns, and starts over after any doubt. */
public final class Delivery implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Delivery.class);

    /** How often the search for a faulty transaction bears with a sink that asks to be opened again. */
    private static final int RETRIES_IN_SEARCH = 5;

    private final InstanceSettings settings;
    private final String name;
    private final ChangeSink sink;
    private final ConsumerHold hold;
    private final PublisherProgress progress;
    private final BadChanges badChanges;
    private final Backoff backoff = new Backoff();
    private @Nullable DeliveryLoop failedLoop;
    private @Nullable Feed openFeed;
    private boolean hadFailed;
    private Checkpoint reached = Checkpoint.START;

    public Delivery(InstanceSettings settings, ConsumerHold hold, PublisherProgress progress) {
        this.settings = settings;
        this.name = settings.name();
        this.sink = settings.sink();
        this.hold = hold;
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
        hadFailed = StageReport.read(settings.folder().path())
                .filter(last -> last.state().equals(PublisherStatus.State.FAILED.name()))
                .isPresent();
        Heartbeat heartbeat = new Heartbeat(settings.folder().path(), progress::report);
        try (hold) {
            badChanges.takeRequests();
            while (!progress.isStopping()) {
                attempt();
            }
        } catch (IOException | RuntimeException | Error cause) {
            if (!progress.isCancelled() || !Threads.isInterruption(cause)) {
                failure = Threads.failure("The sink of instance " + name, cause);
                LOG.error("Instance {} has stopped. {}", name, failure.getMessage());
            }
        }
        // An interrupt that is left over would keep the run log from being written.
        Thread.interrupted();
        settings.folder().record(failure == null ? "Stopped" : "Failed: " + failure.getMessage());
        progress.enter(failure == null ? PublisherStatus.State.STOPPED : PublisherStatus.State.FAILED, failure);
        heartbeat.close();
    }

    private void attempt() throws IOException {
        try {
            try {
                deliver(Long.MAX_VALUE);
            } catch (RetryableException | ReplayException passing) {
                throw passing;
            } catch (RuntimeException failure) {
                recover(failure);
            }
        } catch (ReplayException again) {
            LOG.debug("Instance {}: {}", name, again.getMessage());
        } catch (RetryableException lost) {
            if (progress.isStopping()) {
                settings.folder().record("Closed before its sink could commit: " + lost.getMessage());
                return;
            }
            Duration pause = backoff.next();
            LOG.warn("Instance {}: {} Trying again in {} ms", name, lost.getMessage(), pause.toMillis());
            settings.folder().record("Retrying: " + lost.getMessage());
            progress.enter(PublisherStatus.State.RETRYING, lost);
            progress.pause(pause);
        }
    }

    /** Returns if the instance can go on without the change at fault. */
    private void recover(RuntimeException failure) throws IOException {
        if (!(settings.deadLetters().isPresent()
                && blamed(failure) instanceof ChangeRefusedException refused
                && badChanges.deadLetterNextTime(refused))) {
            RuntimeException first = blamed(narrowed(failure));
            throw first instanceof ChangeRefusedException refused ? badChanges.stopAt(refused) : explained(first);
        }
    }

    /**
     * A sink that has a commit may hold changes back, and fail on one of those when it is given a later one. So the change on
     * which it threw is at fault only if it also fails alone.
     */
    private RuntimeException blamed(RuntimeException failure) throws IOException {
        if (!(failure instanceof Refusal refusal)
                || Refusal.stageOf(refusal) != Refusal.Stage.SINK
                || settings.isCallback()) {
            return failure;
        }
        boolean failsAlone = false;
        try (Closeable closing = sink::close) {
            if (sink.canAbort() && !progress.isStopping()) {
                sink.open(badChanges.context());
                try (Closeable aborting = sink::abort) {
                    sink.write((Change) refusal.entry());
                } catch (RuntimeException | AssertionError again) {
                    failsAlone = again.getClass().isInstance(refusal.getCause());
                }
            }
        }
        return failsAlone ? failure : new WakelineException(String.valueOf(failure.getMessage()), failure.getCause());
    }

    /**
     * The abort took sound transactions with it, and a sink that batches cannot know which one it refused. So this delivers
     * ever shorter stretches, until all before the faulty transaction are committed, and returns that one's failure.
     */
    private RuntimeException narrowed(RuntimeException first) {
        DeliveryLoop loop = failedLoop;
        if (loop == null || loop.firstUncommitted() == 0 || settings.isCallback() || !sink.canAbort()) {
            return first;
        }
        RuntimeException failure = first;
        long sound = loop.firstUncommitted() - 1;
        long suspect = loop.lastSuspect();
        // Most sinks refuse a change as they get it, so the first guess is the last transaction.
        long guess = suspect - 1;
        for (int retries = 0; guess > sound && retries < RETRIES_IN_SEARCH && !progress.isStopping(); ) {
            try {
                deliver(guess);
                sound = guess;
            } catch (RetryableException | ReplayException again) {
                retries++;
                continue;
            } catch (IOException | RuntimeException earlier) {
                if (failedLoop == null || !(earlier instanceof RuntimeException refusal)) {
                    failure.addSuppressed(earlier);
                    break;
                }
                failure = refusal;
                suspect = Math.min(guess, failedLoop.lastSuspect());
            }
            guess = (sound + suspect) / 2;
        }
        return failure;
    }

    private RuntimeException explained(RuntimeException failure) {
        String advice = failure instanceof GapException ? settings.origin().afterGap(name) : "";
        if (!advice.isEmpty()) {
            GapException advised = new GapException(failure.getMessage() + advice);
            advised.addSuppressed(failure);
            return advised;
        }
        if (failure instanceof TableRefusedException) {
            try {
                List<String> all = new InstanceCheck(settings, settings.origin().preview(name)).refusedBySink();
                return new TableRefusedException(
                        Stream.concat(Stream.of(String.valueOf(failure.getMessage())), all.stream())
                                .flatMap(String::lines)
                                .distinct()
                                .collect(Collectors.joining("\n")));
            } catch (WakelineException also) {
                failure.addSuppressed(also);
            }
        }
        return failure;
    }

    private void deliver(long lastTransaction) throws IOException {
        failedLoop = null;
        LogId log = settings.origin().awaitIdentity(name).orElse(null);
        if (log == null) {
            return;
        }
        try (badChanges;
                Closeable closing = sink::close) {
            SinkContext context =
                    badChanges.open(log, (identity, table) -> openFeed != null && openFeed.captures(identity, table));
            Optional<Checkpoint> stored = sink.open(context);
            Checkpoint resumed = stored.or(hold::checkpoint).orElse(Checkpoint.START);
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
                hold.store(resumed);
                ConsumerTables tables = ConsumerTables.ofInstance(
                        settings.folder(),
                        entries,
                        settings.selection(),
                        beginning(resumed),
                        settings.needs().kind());
                hadFailed = false;
                FeedReader reader = FeedReader.ofInstance(feed, tables, settings.needs(), hold);
                DeliveryLoop loop = new DeliveryLoop(
                        settings, context, reader, tables, progress, badChanges, resumed, this::committed);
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
        hold.store(checkpoint);
        badChanges.committed(checkpoint);
        progress.committed(checkpoint);
        backoff.reset();
    }
}
