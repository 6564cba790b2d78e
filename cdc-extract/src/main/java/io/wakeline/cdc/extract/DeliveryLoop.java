package io.wakeline.cdc.extract;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Remedies;
import io.wakeline.cdc.spi.RetryableException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Moves entries from a feed into an open sink, and decides when the sink commits. It serves every sink and every feed. */
final class DeliveryLoop {
    /** How often a sink that gets nothing is told how far the feed has come, so that retention can follow. */
    private static final Duration DRIFT_INTERVAL = Duration.ofSeconds(5);

    private final InstanceSettings settings;
    private final ChangeSink sink;
    private final MappedFeed feed;
    private final InstanceTables tables;
    private final PublisherProgress progress;
    private final Consumer<Checkpoint> onCommit;
    private final boolean skipsStale;

    private Checkpoint committed;
    private boolean written;
    private long transactions;
    private long lastWhole;
    private long current;
    private long firstWritten;
    private @Nullable LogEntry lastWritten;
    private boolean committing;
    private Deadline due = Deadline.after(DRIFT_INTERVAL);
    private long awaited;
    private @Nullable BooleanSupplier barrier;

    DeliveryLoop(
            InstanceSettings settings,
            MappedFeed feed,
            InstanceTables tables,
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
        this.skipsStale = sink.keepsState();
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
                barrier = feed.source().barrier();
            }
            boolean caughtUp = barrier != null && !feed.inTransaction() && barrier.getAsBoolean();
            if (caughtUp || (!feed.inTransaction() && isCommitDue())) {
                commit();
            }
            if (caughtUp) {
                barrier = null;
                tables.follow(feed.source().tables());
                progress.confirm(
                        awaited,
                        Stream.concat(feed.source().problems().stream(), tables.problems().stream())
                                .toList());
            } else if (!feed.isReady()) {
                feed.await(due);
            } else if (!deliverTransaction()) {
                sink.abort();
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

    /** After a failure of a sink that has nothing to commit, records all before the transaction at hand as done. */
    void keepWholeTransactions() {
        if (lastWhole > 0) {
            onCommit.accept(current > lastWhole ? feed.source().checkpointBefore(current) : feed.checkpoint());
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
        tables.follow(feed.source().tables());
        current = requireNonNull(feed.source().peek()).transaction();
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
        LogEntry logged = requireNonNull(feed.source().peek());
        // What is passed over is not mapped, since it may be passed over just because no map fits it.
        if (!tables.delivers(logged) || (skipsStale && isOfStaleTable(logged))) {
            feed.skip();
            return;
        }
        LogEntry entry = mapped(logged);
        try {
            if (entry instanceof TableNotice notice) {
                beginBatch(entry);
                sink.notice(notice);
            } else if (entry instanceof Change change) {
                Change reshaped = settings.reshape(change);
                if (reshaped != null) {
                    beginBatch(entry);
                    sink.write(reshaped);
                    progress.counts().add(reshaped.table(), reshaped.operation());
                }
            }
        } catch (IOException | RuntimeException | AssertionError failure) {
            throw placed(failure, "on the " + entry);
        }
        feed.advance();
        if (sink.commitNeed() == ChangeSink.CommitNeed.NOW && !feed.inUpdate()) {
            commit();
        }
    }

    /** The mark itself is not such an entry. */
    private static boolean isOfStaleTable(LogEntry entry) {
        return entry instanceof TableNotice notice
                ? notice.kind() == TableNotice.Kind.SCHEMA && !notice.reason().isEmpty()
                : ((Change) entry).stale();
    }

    private @Nullable LogEntry mapped(LogEntry logged) {
        try {
            return feed.peek();
        } catch (ConfigurationException unfit) {
            throw new ConfigurationException(
                    unfit.getMessage() + ". To pass over that table's changes until it is loaded again, run: "
                            + Remedies.reloadFor(settings.name(), List.of(logged.table())));
        }
    }

    /** A sink that speaks our language has said itself where it failed. A callback has not, even if it was a cell that threw. */
    private WakelineException placed(Throwable failure, String where) {
        return failure instanceof WakelineException known
                        && (failure instanceof RetryableException || !settings.isCallback())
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
            committing = true;
            try {
                sink.commit(checkpoint);
            } catch (IOException | RuntimeException | AssertionError failure) {
                throw placed(failure, written ? "to commit the transaction that has the " + lastWritten : "to commit");
            }
            committing = false;
            committed = checkpoint;
            onCommit.accept(checkpoint);
            feed.source().committed(checkpoint);
        }
        written = false;
        lastWhole = 0;
        due = Deadline.after(DRIFT_INTERVAL);
    }
}
