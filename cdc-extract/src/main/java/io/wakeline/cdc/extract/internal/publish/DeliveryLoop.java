package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.FeedReader;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Remedies;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Moves entries from a reader into an open sink, and decides when the sink commits. It serves every sink and every feed. */
final class DeliveryLoop {
    /** How often a sink that gets nothing is told how far the feed has come, so that retention can follow. */
    private static final Duration DRIFT_INTERVAL = Duration.ofSeconds(5);

    private final InstanceSettings settings;
    private final ChangeSink sink;
    private final SinkContext context;
    private final FeedReader feed;
    private final ConsumerTables tables;
    private final PublisherProgress progress;
    private final Consumer<Checkpoint> onCommit;
    private final boolean callback;

    private Checkpoint committed;
    private boolean written;
    private long transactions;
    private long lastWhole;
    private long current;
    private long firstWritten;
    private @Nullable LogEntry lastWritten;
    private boolean committing;
    private Deadline due = Deadline.after(DRIFT_INTERVAL);
    private int requests;
    private long awaited;
    private @Nullable BooleanSupplier barrier;

    DeliveryLoop(
            InstanceSettings settings,
            SinkContext context,
            FeedReader feed,
            ConsumerTables tables,
            PublisherProgress progress,
            Checkpoint committed,
            Consumer<Checkpoint> onCommit) {
        this.settings = settings;
        this.sink = settings.sink();
        this.feed = feed;
        this.tables = tables;
        this.progress = progress;
        this.committed = committed;
        this.onCommit = onCommit;
        this.context = context;
        this.callback = settings.isCallback();
    }

    /** Returns when the publisher is closed or that transaction is delivered, with the sink committed or aborted. */
    void run(long lastTransaction) throws IOException {
        if (committed.equals(Checkpoint.START) && !feed.inTransaction()) {
            // Fixes a start such as "the end" in the sink, so that a restart does not pick a later one.
            commit();
        }
        while (!progress.isStopping() && !isPast(lastTransaction)) {
            if (progress.requested() > awaited && barrier == null && lastTransaction == Long.MAX_VALUE) {
                awaited = progress.requested();
                feed.takeRequests();
                barrier = feed.source().barrier();
            }
            if (tables.requests() > requests) {
                progress.loadsRequested(tables.requests() - requests);
                requests = tables.requests();
                // The barrier has to come after those loads.
                barrier = barrier == null ? null : feed.source().barrier();
            }
            boolean caughtUp = barrier != null && !feed.inTransaction() && barrier.getAsBoolean();
            if (caughtUp || (!feed.inTransaction() && isCommitDue())) {
                commit();
            }
            if (caughtUp) {
                barrier = null;
                progress.confirm(
                        awaited,
                        Stream.concat(feed.source().problems().stream(), tables.problems().stream())
                                .toList());
            } else if (!feed.isReady()) {
                feed.await(due);
            } else if (!deliverTransaction()) {
                sink.abort();
                if (callback) {
                    keepWhatWasDelivered();
                }
                return;
            }
        }
        if (!feed.inTransaction()) {
            commit();
        }
    }

    /** After a failure, the first transaction that the sink has been given and has not committed; 0 if there is none. */
    long firstUncommitted() {
        return written ? firstWritten : 0;
    }

    /** After a failure, the last transaction that can be its cause. */
    long lastSuspect() {
        return current > lastWhole || committing ? current : current + 1;
    }

    /**
     * When a sink that has nothing to commit is cut short, records all before the transaction at hand as done. A chunk is no
     * transaction of the source's, so there each row counts. In direct mode no checkpoint can say which those are.
     */
    void keepWhatWasDelivered() {
        boolean inChunk = current > lastWhole
                && lastWritten instanceof Change change
                && change.operation() == Operation.LOAD
                && change.transaction() == current;
        if (inChunk || lastWhole > 0) {
            Checkpoint exact = feed.checkpoint();
            tables.save();
            onCommit.accept(
                    current <= lastWhole || (inChunk && exact.source().length == 0)
                            ? exact
                            : feed.source().checkpointBefore(current));
        }
    }

    private boolean isPast(long transaction) {
        if (transaction == Long.MAX_VALUE || current >= transaction) {
            return current >= transaction;
        }
        LogEntry next = feed.source().peek();
        return next != null
                ? next.transaction() > transaction
                : feed.checkpoint()
                        .position()
                        .filter(reached -> reached.completedTransaction() >= transaction)
                        .isPresent();
    }

    /** Returns false if the publisher had to stop inside it. */
    private boolean deliverTransaction() throws IOException {
        LogEntry first = requireNonNull(feed.source().peek());
        if (written && first instanceof TableNotice notice && !feed.inTransaction() && sink.commitsBefore(notice)) {
            commit();
        }
        current = first.transaction();
        do {
            if (progress.mustStopNow()) {
                return false;
            } else if (feed.isReady()) {
                deliverEntry();
            } else {
                feed.await(Deadline.never());
            }
        } while (feed.inTransaction());
        transactions++;
        lastWhole = written ? current : 0;
        return true;
    }

    private void deliverEntry() {
        LogEntry entry = next();
        try {
            if (entry instanceof TableNotice notice) {
                beginBatch(entry);
                sink.notice(notice);
            } else if (entry instanceof Change change) {
                Change reshaped = settings.reshape(change);
                if (reshaped != null) {
                    beginBatch(entry);
                    write(reshaped);
                    progress.counts().add(reshaped.table(), reshaped.operation());
                }
            }
        } catch (IOException | RuntimeException | AssertionError failure) {
            throw placed(failure, "on the " + entry);
        }
        feed.advance();
        if (entry != null && sink.commitNeed() == ChangeSink.CommitNeed.NOW && !feed.inUpdate()) {
            commit();
        }
    }

    private void write(Change change) throws IOException {
        try {
            sink.write(change);
        } catch (RetryableException lost) {
            if (!callback || change.operation() != Operation.LOAD) {
                throw lost;
            }
            new CallbackRetry(settings, context, progress).retry(change, lost);
        }
    }

    private @Nullable LogEntry next() {
        try {
            return feed.peek();
        } catch (ConfigurationException unfit) {
            throw new ConfigurationException(
                    unfit.getMessage() + ". To pass over that table's changes until it is loaded again, run: "
                            + Remedies.reloadFor(
                                    settings.name(),
                                    List.of(requireNonNull(feed.source().peek()).table())));
        }
    }

    /** A sink that speaks our language has said itself where it failed. A callback has not, even if it was a cell that threw. */
    private WakelineException placed(Throwable failure, String where) {
        return failure instanceof WakelineException known && (failure instanceof RetryableException || !callback)
                ? known
                : new WakelineException(
                        "The sink of instance " + settings.name() + " failed " + where + ": " + failure, failure);
    }

    private void beginBatch(LogEntry entry) {
        lastWritten = entry;
        if (!written) {
            firstWritten = current;
            written = true;
            transactions = 0;
            due = Deadline.after(settings.latency());
        }
    }

    private boolean isCommitDue() {
        return due.passed()
                || (written
                        && (transactions >= settings.transactions()
                                || sink.commitNeed() != ChangeSink.CommitNeed.NONE));
    }

    private void commit() {
        Checkpoint checkpoint = feed.checkpoint();
        if (written || !checkpoint.equals(committed)) {
            tables.save();
            committing = true;
            try {
                sink.commit(checkpoint);
            } catch (IOException | RuntimeException | AssertionError failure) {
                throw placed(failure, written ? "to commit the transaction that has the " + lastWritten : "to commit");
            }
            committing = false;
            committed = checkpoint;
            onCommit.accept(checkpoint);
            feed.committed(checkpoint);
        }
        written = false;
        lastWhole = 0;
        due = Deadline.after(DRIFT_INTERVAL);
    }
}
