package io.wakeline.cdc.extract;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Consumer;

/** Moves entries from a feed into an open sink, and decides when the sink commits. It serves every sink. */
final class DeliveryLoop {
    /** How often a sink that gets nothing is told how far the feed has come, so that retention can follow. */
    private static final Duration DRIFT_INTERVAL = Duration.ofSeconds(5);

    private final MappedFeed feed;
    private final ChangeSink sink;
    private final CommitPolicy policy;
    private final PublisherProgress progress;
    private final Consumer<Checkpoint> onCommit;
    private final boolean skipsStale;

    private Checkpoint committed;
    private boolean written;
    private long transactions;
    private Deadline due = Deadline.after(DRIFT_INTERVAL);

    DeliveryLoop(
            MappedFeed feed,
            ChangeSink sink,
            CommitPolicy policy,
            PublisherProgress progress,
            Checkpoint committed,
            Consumer<Checkpoint> onCommit) {
        this.feed = feed;
        this.sink = sink;
        this.policy = policy;
        this.progress = progress;
        this.committed = committed;
        this.onCommit = onCommit;
        this.skipsStale = sink.keepsState();
    }

    /** Returns when the publisher is closed, with the sink committed or aborted. */
    void run() throws IOException {
        if (committed.equals(Checkpoint.START) && !feed.inTransaction()) {
            // Fixes a start such as "the end" in the sink, so that a restart does not pick a later one.
            commit();
        }
        while (!progress.isStopping()) {
            if (!feed.isReady()) {
                feed.await(due);
            } else if (!deliverTransaction()) {
                sink.abort();
                return;
            }
            if (!feed.inTransaction() && isCommitDue()) {
                commit();
            }
        }
        if (!feed.inTransaction()) {
            commit();
        }
    }

    /** Returns false if the publisher had to stop inside it. */
    private boolean deliverTransaction() throws IOException {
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
        return true;
    }

    private void deliverEntry() throws IOException {
        LogEntry entry = feed.peek();
        if (entry instanceof TableNotice notice) {
            beginBatch();
            sink.notice(notice);
        } else if (entry instanceof Change change && !(skipsStale && change.stale())) {
            beginBatch();
            sink.write(change);
        }
        feed.advance();
        if (sink.commitNeed() == ChangeSink.CommitNeed.NOW) {
            commit();
        }
    }

    private void beginBatch() {
        if (!written) {
            written = true;
            transactions = 0;
            due = Deadline.after(policy.latency());
        }
    }

    private boolean isCommitDue() {
        long awaited = progress.awaited();
        return due.passed()
                || (written
                        && (transactions >= policy.transactions() || sink.commitNeed() != ChangeSink.CommitNeed.NONE))
                || (completed(committed) < awaited && completed(feed.checkpoint()) >= awaited);
    }

    private void commit() throws IOException {
        Checkpoint checkpoint = feed.checkpoint();
        if (written || !checkpoint.equals(committed)) {
            sink.commit(checkpoint);
            committed = checkpoint;
            onCommit.accept(checkpoint);
        }
        written = false;
        due = Deadline.after(DRIFT_INTERVAL);
    }

    private static long completed(Checkpoint checkpoint) {
        return checkpoint.position().map(Position::completedTransaction).orElse(0L);
    }
}
