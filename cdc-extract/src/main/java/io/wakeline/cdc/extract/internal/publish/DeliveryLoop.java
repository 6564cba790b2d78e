package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.FeedReader;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.time.Duration;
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

    private final FeedReader feed;
    private final ConsumerTables tables;
    private final InstanceProgress progress;
    private final Consumer<Checkpoint> onCommit;
    private final BadChanges badChanges;
    private final EntryDelivery entries;
    private final Tenure tenure;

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
            InstanceProgress progress,
            BadChanges badChanges,
            Tenure tenure,
            Checkpoint committed,
            Consumer<Checkpoint> onCommit) {
        this.settings = settings;
        this.sink = settings.sink();
        this.feed = feed;
        this.tables = tables;
        this.progress = progress;
        this.committed = committed;
        this.onCommit = onCommit;

        this.badChanges = badChanges;
        this.tenure = tenure;
        this.entries = new EntryDelivery(settings, context, feed, badChanges, progress, this::beginBatch);
    }

    /** Returns when the publisher is closed or that transaction is delivered, with the sink committed or aborted. */
    void run(long lastTransaction) throws IOException {
        if (committed.equals(Checkpoint.START) && !feed.inTransaction()) {
            // Fixes a start such as "the end" in the sink, so that a restart does not pick a later one.
            commit();
        }
        while (!progress.isStopping() && !isPast(lastTransaction)) {
            requireTenure();
            if (progress.requestedBarrier() > awaited && barrier == null && lastTransaction == Long.MAX_VALUE) {
                awaited = progress.requestedBarrier();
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
                stopInsideTransaction();
                return;
            }
        }
        if (!feed.inTransaction()) {
            commit();
        }
    }

    /** After a failure, the first transaction that the sink has been given and has not committed; 0 if there is none. */
    long firstUncommitted() {
        return written ? firstWritten + renumbering() : 0;
    }

    /** After a failure, the last transaction that can be its cause. */
    long lastSuspect() {
        return (current > lastWhole || committing ? current : current + 1) + renumbering();
    }

    /** When direct mode reads again, the rest of a transaction that was committed in part gets the next number. */
    private int renumbering() {
        return settings.isDirect()
                        && committed
                                .position()
                                .filter(reached -> reached.transaction() == firstWritten)
                                .isPresent()
                ? 1
                : 0;
    }

    /** After a failure, records what a sink that cannot abort has dealt with, so that it does not get that again. */
    void keepWhatWasDone(Throwable failure) {
        if (settings.isCallback() && !(failure instanceof RetryableException)) {
            keepWhatWasDelivered();
        } else if (sink.canAbort()) {
            return;
        } else if (failure instanceof Refusal || failure instanceof ConfigurationException) {
            // The change never reached the sink, which can finish all before it.
            if (written && canResumeHere()) {
                commit();
            }
        } else if (failure instanceof ChangeRefusedException refused) {
            keepAllBefore(refused.entry().position());
        }
    }

    /**
     * When a sink that has nothing to commit is cut short, records all before the transaction at hand as done. A chunk is no
     * transaction of the source's, so there each row counts. In direct mode no checkpoint can say which those are.
     */
    private void keepWhatWasDelivered() {
        boolean inChunk = current > lastWhole
                && lastWritten instanceof Change change
                && change.operation() == Operation.LOAD
                && change.transaction() == current;
        if (inChunk || lastWhole > 0) {
            keep(
                    current <= lastWhole || (inChunk && !settings.isDirect())
                            ? feed.checkpoint()
                            : feed.source().checkpointBefore(current));
        }
    }

    private void keepAllBefore(Position refused) {
        long transaction = refused.transaction();
        Position before = settings.isDirect() || refused.index() == 0
                ? Position.endOf(refused.log(), refused.epoch(), transaction - 1)
                : Position.of(refused.log(), refused.epoch(), transaction, refused.index() - 1);
        if (committed
                .position()
                .filter(reached -> reached.compareTo(before) < 0)
                .isPresent()) {
            keep(
                    settings.isDirect() || before.transaction() == transaction
                            ? feed.source().checkpointAt(before)
                            : feed.source().checkpointBefore(transaction));
        }
    }

    private void keep(Checkpoint checkpoint) {
        badChanges.flushDeadLetters();
        tables.save();
        onCommit.accept(checkpoint);
    }

    private void stopInsideTransaction() throws IOException {
        if (!sink.canAbort() && canResumeHere()) {
            commit();
        } else {
            sink.abort();
            if (settings.isCallback()) {
                keepWhatWasDelivered();
            }
        }
    }

    /** In direct mode, a commit inside a chunk would have that table's whole load start again. */
    private boolean canResumeHere() {
        return !feed.inUpdate()
                && (!settings.isDirect()
                        || (lastWritten instanceof Change change && change.operation() != Operation.LOAD));
    }

    private void requireTenure() {
        if (!tenure.isHeld()) {
            throw new RetryableException("Another process may have taken over.");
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
            requireTenure();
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
        ChangeSink.CommitNeed need = entries.deliverNext() == null ? ChangeSink.CommitNeed.NONE : sink.commitNeed();
        if (need == ChangeSink.CommitNeed.NOW
                ? !feed.inUpdate()
                : need == ChangeSink.CommitNeed.SOON && canResumeHere()) {
            commit();
        }
    }

    private void beginBatch(LogEntry entry) {
        lastWritten = entry;
        if (!written) {
            progress.begins(entry);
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
            badChanges.flushDeadLetters();
            committing = true;
            try {
                sink.commit(tenure.forSink(checkpoint));
            } catch (IOException | RuntimeException | AssertionError failure) {
                throw entries.placed(
                        failure, written ? "to commit the transaction that has the " + lastWritten : "to commit");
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
