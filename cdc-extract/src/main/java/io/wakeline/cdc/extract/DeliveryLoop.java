package io.wakeline.cdc.extract;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import java.io.IOException;
import java.time.Duration;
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
        while (!progress.isStopping() && current < lastTransaction) {
            if (progress.requested() > awaited && barrier == null) {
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

    /** The last transaction that was written whole and is not committed, if a later one was begun; else 0. */
    long uncommittedBeforeFailure() {
        return current > lastWhole ? lastWhole : 0;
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

    private void deliverEntry() throws IOException {
        LogEntry entry = feed.peek();
        if (entry instanceof TableNotice notice
                && tables.delivers(entry)
                && !(skipsStale
                        && notice.kind() == TableNotice.Kind.SCHEMA
                        && !notice.reason().isEmpty())) {
            beginBatch();
            sink.notice(notice);
        } else if (entry instanceof Change change && tables.delivers(entry) && !(skipsStale && change.stale())) {
            Change reshaped = settings.reshape(change);
            if (reshaped != null) {
                beginBatch();
                sink.write(reshaped);
                progress.counts().add(reshaped.table(), reshaped.operation());
            }
        }
        feed.advance();
        if (sink.commitNeed() == ChangeSink.CommitNeed.NOW && !feed.inUpdate()) {
            commit();
        }
    }

    private void beginBatch() {
        if (!written) {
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

    private void commit() throws IOException {
        Checkpoint checkpoint = feed.checkpoint();
        if (written || !checkpoint.equals(committed)) {
            sink.commit(checkpoint);
            committed = checkpoint;
            onCommit.accept(checkpoint);
            feed.source().committed(checkpoint);
        }
        written = false;
        lastWhole = 0;
        due = Deadline.after(DRIFT_INTERVAL);
    }
}
