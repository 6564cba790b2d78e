package io.wakeline.cdc.extract;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.LogState;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A publisher's thread: it opens the sink, trusts the checkpoint that it returns, and starts over after any doubt. */
final class Delivery implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Delivery.class);

    private final String name;
    private final ChangeLog log;
    private final ConsumerHold hold;
    private final Selection selection;
    private final Start start;
    private final ChangeSink sink;
    private final CommitPolicy policy;
    private final PublisherProgress progress;
    private final Backoff backoff = new Backoff();

    Delivery(
            String name,
            ChangeLog log,
            ConsumerHold hold,
            Selection selection,
            Start start,
            ChangeSink sink,
            CommitPolicy policy,
            PublisherProgress progress) {
        this.name = name;
        this.log = log;
        this.hold = hold;
        this.selection = selection;
        this.start = start;
        this.sink = sink;
        this.policy = policy;
        this.progress = progress;
    }

    @Override
    public void run() {
        WakelineException failure = null;
        try (hold) {
            while (!progress.isStopping()) {
                Optional<LogState> state = log.awaitCommit(0, Feed.SLICE);
                if (state.isPresent()) {
                    attempt(new SinkContext(state.get().id(), name));
                }
            }
        } catch (IOException | RuntimeException | Error cause) {
            if (!progress.mustStopNow()) {
                failure = Threads.failure("The sink of instance " + name, cause);
                LOG.error("Instance {} has stopped. {}", name, failure.getMessage());
            }
        }
        progress.enter(failure == null ? PublisherStatus.State.STOPPED : PublisherStatus.State.FAILED, failure);
    }

    private void attempt(SinkContext context) throws IOException {
        try (Closeable closing = sink::close) {
            deliver(sink.open(context).or(hold::checkpoint).orElse(Checkpoint.START));
        } catch (RetryableException lost) {
            Duration pause = backoff.next();
            LOG.warn("Instance {}: {} Trying again in {} ms", name, lost.getMessage(), pause.toMillis());
            progress.enter(PublisherStatus.State.RETRYING, lost);
            progress.pause(pause);
        }
    }

    private void deliver(Checkpoint resumed) throws IOException {
        Feed entries = new LogFeed(log, selection::reads, start.orResume(Optional.of(resumed)));
        try (MappedFeed feed = new MappedFeed(entries, selection, entry -> {})) {
            hold.store(resumed);
            progress.committed(resumed);
            new DeliveryLoop(feed, sink, policy, progress, resumed, this::committed).run();
        } catch (IOException | RuntimeException | Error failure) {
            try (Closeable aborting = sink::abort) {
                throw failure;
            }
        }
    }

    private void committed(Checkpoint checkpoint) {
        hold.store(checkpoint);
        progress.committed(checkpoint);
        backoff.reset();
    }
}
