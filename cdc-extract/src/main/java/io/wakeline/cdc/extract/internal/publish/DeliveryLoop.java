package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.FeedReader;
import io.wakeline.cdc.extract.internal.read.Replay;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Moves entries from a reader into an open sink, and decides when the sink commits. It serves every sink and every feed. */
final class DeliveryLoop {
    /**
     * How often an idle sink commits the feed's position, so that retention can advance. If the flush latency is
     * longer, that is used instead.
     */
    private static final Duration DRIFT_INTERVAL = Duration.ofSeconds(5);

    private enum State {
        BETWEEN_TRANSACTIONS,
        IN_TRANSACTION,
        COMMITTING,
        ENDED
    }

    /** Connects a loop to the storage of its checkpoints. */
    interface Commits {
        /** Returns the checkpoint in the form that the sink must store. */
        Checkpoint forSink(Checkpoint checkpoint);

        void committed(Checkpoint checkpoint);

        /** Throws if another process may be running the instance by now. */
        void requireHeld();
    }

    /**
     * The entries that the sink had received but not committed when a loop failed. Transactions are numbered as they
     * will be on redelivery.
     *
     * @param lastTransaction the last transaction that can have caused the failure
     * @param movingRows the number of loaded rows that may be redelivered at different positions
     */
    record Uncommitted(long firstTransaction, long lastTransaction, Position lastEntry, long movingRows) {}

    /** What the sink has been given since its last commit. */
    private static final class Batch {
        final LogEntry first;
        LogEntry last;
        long transactions;
        long loadedRows;

        Batch(LogEntry first) {
            this.first = first;
            this.last = first;
        }
    }

    private final InstanceSettings settings;
    private final ChangeSink sink;
    private final CommitTiming timing;
    private final Replay replay;
    private final FeedReader feed;
    private final ConsumerTables tables;
    private final InstanceProgress progress;
    private final BadChanges badChanges;
    private final Commits commits;
    private final EntryDelivery entries;
    private final CatchUp catchUp;

    private State state = State.BETWEEN_TRANSACTIONS;
    private Checkpoint committed;
    private @Nullable Batch batch;

    /** The last entry that the sink got of the open transaction, even if that has been committed. */
    private @Nullable LogEntry lastOfTransaction;

    private Deadline due = Deadline.after(DRIFT_INTERVAL);

    /** The current transaction or, between transactions, the previous one. */
    private long current;

    DeliveryLoop(
            InstanceSettings settings,
            FeedReader feed,
            ConsumerTables tables,
            InstanceProgress progress,
            BadChanges badChanges,
            Suspects suspects,
            Commits commits,
            Checkpoint resumed) {
        this.settings = settings;
        this.sink = settings.sink();
        this.timing = settings.timing();
        this.replay = settings.origin().replay();
        this.feed = feed;
        this.tables = tables;
        this.progress = progress;
        this.badChanges = badChanges;
        this.commits = commits;
        this.committed = resumed;
        this.entries = new EntryDelivery(settings, feed, badChanges, suspects, progress, this::addToBatch);
        this.catchUp = new CatchUp(feed, tables, progress);
    }

    /** Returns when the publisher is closed or the last transaction, if one is given, is delivered. The sink has committed or aborted. */
    void run(OptionalLong last) throws IOException {
        if (committed
                .position()
                .filter(reached -> reached.completedTransaction() < reached.transaction())
                .isPresent()) {
            sink.markTransactionPartial();
        }
        if (feed.inTransaction()) {
            state = State.IN_TRANSACTION;
        } else if (committed.equals(Checkpoint.START)) {
            // Store a start such as "the end" in the sink now, so that a restart does not pick a later position.
            commit(feed.checkpoint());
        }
        while (state != State.ENDED) {
            state = switch (state) {
                case BETWEEN_TRANSACTIONS -> betweenTransactions(last);
                case IN_TRANSACTION -> inTransaction();
                case COMMITTING, ENDED -> throw new IllegalStateException(state.name());
            };
        }
    }

    /** Empty if the sink had been given nothing since its last commit. */
    Optional<Uncommitted> uncommittedAt(Exception failure) {
        long suspect = failure instanceof ChangeRefusedException refused
                ? refused.entry().transaction()
                : state == State.BETWEEN_TRANSACTIONS ? current + 1 : current;
        return Optional.ofNullable(batch)
                .map(open -> new Uncommitted(
                        replay.numberOf(open.first.transaction(), committed),
                        replay.numberOf(suspect, committed),
                        open.last.position(),
                        replay.repeatsChunks() ? 0 : open.loadedRows));
    }

    /**
     * After a failure, checkpoints the entries that an irrevocable sink has processed, so that they are not
     * redelivered.
     */
    void checkpointProcessed(Throwable failure) {
        if (!(sink instanceof ChangeSink.Irrevocable) || batch == null) {
            return;
        } else if (failure instanceof ChangeRefusedException refused && !(failure instanceof Refusal)) {
            Checkpoint before = replay.before(refused.entry().position(), feed.source());
            if (committed
                    .position()
                    .filter(reached -> reached.compareTo(before.position().orElseThrow()) < 0)
                    .isPresent()) {
                badChanges.flushDeadLetters();
                tables.save();
                commits.committed(before);
            }
        } else if (!(failure instanceof RetryableException) && state != State.COMMITTING) {
            commitResumablePart();
        }
    }

    private State betweenTransactions(OptionalLong last) {
        if (progress.isStopping() || (last.isPresent() && isPast(last.getAsLong()))) {
            commit(feed.checkpoint());
            return State.ENDED;
        }
        commits.requireHeld();
        if (last.isEmpty() && catchUp.isReached()) {
            commit(feed.checkpoint());
            catchUp.confirm();
        } else if (isCommitDue()) {
            commit(feed.checkpoint());
        } else if (!feed.isReady()) {
            feed.await(due);
        } else {
            if (batch != null && feed.source().peek() instanceof TableNotice notice && timing.commitsBefore(notice)) {
                commit(feed.checkpoint());
            }
            return State.IN_TRANSACTION;
        }
        return State.BETWEEN_TRANSACTIONS;
    }

    private State inTransaction() throws IOException {
        commits.requireHeld();
        if (progress.mustStopNow()) {
            if (sink instanceof ChangeSink.Irrevocable) {
                commitResumablePart();
            } else {
                sink.abort();
            }
            return State.ENDED;
        } else if (feed.isReady()) {
            current = requireNonNull(feed.source().peek()).transaction();
            CommitTiming.Need need = entries.deliverNext() == null ? CommitTiming.Need.NONE : timing.commitNeed();
            if (need == CommitTiming.Need.NOW ? !feed.inUpdate() : need == CommitTiming.Need.SOON && canResumeHere()) {
                commit(feed.checkpoint());
            }
        } else {
            feed.await(Deadline.never());
        }
        if (feed.inTransaction()) {
            return State.IN_TRANSACTION;
        }
        entries.endTransaction(lastOfTransaction);
        lastOfTransaction = null;
        if (batch != null) {
            batch.transactions++;
        }
        return State.BETWEEN_TRANSACTIONS;
    }

    /**
     * Commits the current position or, if a restart could not resume there, the transactions before the current one.
     */
    private void commitResumablePart() {
        if (batch != null && (!feed.inTransaction() || canResumeHere())) {
            commit(feed.checkpoint());
        } else if (batch != null && batch.transactions > 0) {
            commit(feed.source().checkpointBefore(current));
        }
    }

    private boolean canResumeHere() {
        return batch != null && !feed.inUpdate() && replay.canResumeAfter(batch.last);
    }

    private boolean isPast(long transaction) {
        LogEntry next = feed.source().peek();
        return current >= transaction
                || (next != null
                        ? next.transaction() > transaction
                        : feed.checkpoint()
                                .position()
                                .filter(reached -> reached.completedTransaction() >= transaction)
                                .isPresent());
    }

    private void addToBatch(LogEntry entry) {
        if (batch == null) {
            batch = new Batch(entry);
            progress.begins(entry);
            due = Deadline.after(settings.latency());
        }
        batch.last = entry;
        lastOfTransaction = entry;
        batch.loadedRows += entry instanceof Change change && change.operation() == Operation.LOAD ? 1 : 0;
    }

    private boolean isCommitDue() {
        return due.passed()
                || (batch != null
                        && (batch.transactions >= settings.transactions()
                                || timing.commitNeed() != CommitTiming.Need.NONE));
    }

    private void commit(Checkpoint checkpoint) {
        if (batch != null || !checkpoint.equals(committed) || timing.wantsIdleCommit()) {
            State before = state;
            state = State.COMMITTING;
            tables.save();
            badChanges.flushDeadLetters();
            try {
                sink.commit(commits.forSink(checkpoint));
            } catch (IOException | RuntimeException | AssertionError failure) {
                throw entries.withContext(
                        failure, batch == null ? "to commit" : "to commit the transaction that has the " + batch.last);
            }
            committed = checkpoint;
            commits.committed(checkpoint);
            feed.committed(checkpoint);
            state = before;
        }
        batch = null;
        due = Deadline.after(Comparators.max(DRIFT_INTERVAL, settings.latency()));
    }
}
