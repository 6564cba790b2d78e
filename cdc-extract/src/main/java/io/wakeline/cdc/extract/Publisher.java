package io.wakeline.cdc.extract;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.internal.Names;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.LogState;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Delivers a log's changes to one sink, on a thread of its own, and resumes from the sink's checkpoint. It is a named
 * consumer: retention keeps all that its sink has yet to commit. A slow or failed publisher holds up nothing else.
 *
 * <p>Any thread may call it. A failure in the background surfaces in every wait and in the status.
 */
public final class Publisher implements AutoCloseable {
    private static final Duration INTERRUPT_AFTER = Duration.ofSeconds(10);

    private final ChangeLog log;
    private final PublisherProgress progress;
    private final Thread thread;

    private Publisher(ChangeLog log, PublisherProgress progress, Thread thread) {
        this.log = log;
        this.progress = progress;
        this.thread = thread;
    }

    public static Builder builder(ChangeLog log) {
        return new Builder(log);
    }

    /**
     * Waits until the sink has committed all that is in the log now.
     *
     * @throws WakelineException if the time runs out, or the publisher has stopped
     */
    public void awaitCaughtUp(Duration timeout) {
        progress.awaitCommitted(log.state().map(LogState::lastTransaction).orElse(0L), timeout);
    }

    /** Waits until the publisher is closed, or throws what it failed of. */
    public void await() {
        progress.awaitEnd();
    }

    public PublisherStatus status() {
        return progress.status();
    }

    /**
     * Commits what was delivered, closes the sink and ends the thread. A transaction that takes more than two further
     * seconds is aborted, and a sink that blocks for ten is interrupted.
     */
    @Override
    public void close() {
        stop();
        while (!Threads.join(thread, Deadline.after(INTERRUPT_AFTER))) {
            thread.interrupt();
        }
    }

    /** Begins to close, without waiting. */
    void stop() {
        progress.stop();
    }

    /** Needs a sink. The start applies only until the sink has a checkpoint. */
    public static final class Builder extends ConsumerBuilder<Builder> {
        private final ChangeLog log;
        private String name = "instanceA";
        private @Nullable ChangeSink sink;
        private long transactions = Long.MAX_VALUE;
        private @Nullable Duration latency;

        private Builder(ChangeLog log) {
            this.log = log;
        }

        /** Names the instance, {@code instanceA} by default. One of a name runs at a time. */
        public Builder name(String newName) {
            name = newName;
            return this;
        }

        public Builder sink(ChangeSink target) {
            sink = target;
            return this;
        }

        /** Commits after this many source transactions at the latest. By default there is no such count. */
        public Builder commitEvery(long sourceTransactions) {
            transactions = sourceTransactions;
            return this;
        }

        /** Commits this long after the first uncommitted change at the latest. By default the sink says how long. */
        public Builder flushLatency(Duration time) {
            latency = time;
            return this;
        }

        /** Takes the instance's name and starts its thread, which waits for the log if there is none yet. */
        public Publisher start() {
            ConfigurationException.throwIfAny(problems());
            ChangeSink target = requireNonNull(sink);
            CommitPolicy policy = new CommitPolicy(transactions, latency == null ? target.flushLatency() : latency);
            Start start = startPoint().pinnedTo(log);
            ConsumerHold hold = log.hold(name);
            try {
                if (hold.checkpoint().isEmpty()) {
                    hold.store(Checkpoint.START);
                }
            } catch (RuntimeException failure) {
                hold.close();
                throw failure;
            }
            PublisherProgress progress = new PublisherProgress(name);
            Thread thread = Threads.create(
                    "publisher-" + name, new Delivery(name, log, hold, selection(), start, target, policy, progress));
            thread.start();
            return new Publisher(log, progress, thread);
        }

        @Override
        Builder self() {
            return this;
        }

        String instance() {
            return name;
        }

        List<String> problems() {
            List<String> problems =
                    new ArrayList<>(Names.problem("an instance", name).stream().toList());
            if (sink == null) {
                problems.add("Instance " + name + " has no sink. Call sink(...)");
            }
            if (transactions <= 0) {
                problems.add("Instance " + name + " must commit after one transaction or more");
            }
            if (latency != null && latency.isNegative()) {
                problems.add("The flush latency of instance " + name + " must not be negative");
            }
            return problems;
        }
    }
}
