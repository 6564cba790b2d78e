package io.wakeline.cdc.extract;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.internal.status.Heartbeat;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A publisher's thread: it opens the sink, trusts the checkpoint that it returns, and starts over after any doubt. */
final class Delivery implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Delivery.class);

    private final InstanceSettings settings;
    private final String name;
    private final ChangeSink sink;
    private final ConsumerHold hold;
    private final PublisherProgress progress;
    private final Backoff backoff = new Backoff();
    private long salvageable;

    Delivery(InstanceSettings settings, ConsumerHold hold, PublisherProgress progress) {
        this.settings = settings;
        this.name = settings.name();
        this.sink = settings.sink();
        this.hold = hold;
        this.progress = progress;
    }

    /** Moves an instance to its start, through its sink. */
    static Position reset(InstanceSettings settings, ConsumerHold hold) throws IOException {
        LogId log = settings.origin()
                .awaitIdentity(settings.name())
                .orElseThrow(() -> new WakelineException("There is no log yet"));
        Checkpoint checkpoint;
        try (Feed feed = settings.origin()
                .open(settings.name(), settings.selection()::reads, settings.start(), Optional.empty())) {
            checkpoint = feed.checkpoint();
        }
        try (Closeable closing = settings.sink()::close) {
            settings.sink().open(settings.context(log));
            // Holds everything until the sink has answered, since the move may go either way.
            hold.store(Checkpoint.START);
            settings.sink().commit(checkpoint);
            new InstanceTables(settings.folder().path(), settings.selection()).forget();
        }
        hold.store(checkpoint);
        Position position = checkpoint.position().orElseThrow();
        settings.folder().record("Reset to " + position);
        return position;
    }

    @Override
    public void run() {
        WakelineException failure = null;
        Heartbeat heartbeat = new Heartbeat(settings.folder().path(), progress::report);
        try (hold) {
            while (!progress.isStopping()) {
                attempt();
            }
        } catch (IOException | RuntimeException | Error cause) {
            if (!progress.mustStopNow()) {
                failure = Threads.failure("The sink of instance " + name, cause);
                LOG.error("Instance {} has stopped. {}", name, failure.getMessage());
            }
        }
        settings.folder().record(failure == null ? "Stopped" : "Failed: " + failure.getMessage());
        progress.enter(failure == null ? PublisherStatus.State.STOPPED : PublisherStatus.State.FAILED, failure);
        heartbeat.close();
    }

    private void attempt() throws IOException {
        try {
            deliver(Long.MAX_VALUE);
        } catch (RetryableException lost) {
            Duration pause = backoff.next();
            LOG.warn("Instance {}: {} Trying again in {} ms", name, lost.getMessage(), pause.toMillis());
            settings.folder().record("Retrying: " + lost.getMessage());
            progress.enter(PublisherStatus.State.RETRYING, lost);
            progress.pause(pause);
        } catch (IOException | RuntimeException failure) {
            // The abort took sound transactions with it. Deliver them, so that the instance stops at the one at fault.
            try (Closeable salvage = this::salvage) {
                throw failure;
            }
        }
    }

    private void salvage() throws IOException {
        if (salvageable > 0) {
            deliver(salvageable);
        }
    }

    private void deliver(long lastTransaction) throws IOException {
        salvageable = 0;
        SinkContext context =
                settings.origin().awaitIdentity(name).map(settings::context).orElse(null);
        if (context == null) {
            return;
        }
        try (Closeable closing = sink::close) {
            Optional<Checkpoint> stored = sink.open(context);
            Checkpoint resumed = stored.or(hold::checkpoint).orElse(Checkpoint.START);
            Feed entries = settings.origin()
                    .open(
                            name,
                            settings.selection()::reads,
                            settings.start(),
                            Optional.of(resumed)
                                    .filter(known -> known.position().isPresent()));
            try (MappedFeed feed = new MappedFeed(entries, settings.selection(), entry -> {})) {
                hold.store(resumed);
                DeliveryLoop loop = new DeliveryLoop(
                        settings, feed, openTables(entries, resumed), progress, resumed, this::committed);
                settings.folder()
                        .record("Delivering after "
                                + resumed.position().map(Position::toString).orElse("the start"));
                progress.committed(resumed);
                try {
                    loop.run(lastTransaction);
                } catch (IOException | RuntimeException | Error failure) {
                    salvageable = stored.isPresent() ? loop.uncommittedBeforeFailure() : 0;
                    try (Closeable aborting = sink::abort) {
                        throw failure;
                    }
                }
            }
        }
    }

    private InstanceTables openTables(Feed feed, Checkpoint resumed) throws IOException {
        InstanceTables tables = new InstanceTables(settings.folder().path(), settings.selection());
        InstanceTables.Beginning beginning = resumed.position().isPresent()
                ? InstanceTables.Beginning.RESUMED
                : settings.toldToStart() ? InstanceTables.Beginning.AT_A_POINT : InstanceTables.Beginning.NEW;
        Set<TableName> missing = tables.open(
                feed.tables(),
                feed.checkpoint().position().map(Position::transaction).orElse(0L),
                beginning);
        if (!missing.isEmpty()) {
            feed.requestLoad(missing);
            progress.loadRequested();
        }
        return tables;
    }

    private void committed(Checkpoint checkpoint) {
        hold.store(checkpoint);
        progress.committed(checkpoint);
        backoff.reset();
    }
}
