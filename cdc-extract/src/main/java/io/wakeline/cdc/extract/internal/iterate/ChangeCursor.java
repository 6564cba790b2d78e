package io.wakeline.cdc.extract.internal.iterate;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.FeedReader;
import io.wakeline.cdc.extract.internal.read.MappedFeed;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** An extraction's position, shared by all of its iterators. Any thread may close it. */
public final class ChangeCursor implements Iterator<Change>, AutoCloseable {
    private static final Duration DRIFT_INTERVAL = Duration.ofSeconds(1);

    private final FeedReader feed;
    private final @Nullable StopCondition stop;
    private final Consumer<TableNotice> notices;
    private final Predicate<Change> wanted;
    private final Predicate<LogEntry> isPastEnd;
    private volatile boolean closing;
    private Deadline nextDrift = Deadline.now();
    private boolean closed;
    private boolean ended;
    private boolean uncommitted;
    private @Nullable Change next;
    /** Replaces the feed's checkpoint once the feed is closed. */
    private Checkpoint last;

    private @Nullable Change lastReturned;

    /** Without a stop condition, the cursor reads a batch. */
    public ChangeCursor(
            FeedReader feed,
            @Nullable StopCondition stop,
            Consumer<TableNotice> notices,
            Predicate<Change> wanted,
            Predicate<LogEntry> isPastEnd) {
        this.isPastEnd = isPastEnd;
        this.wanted = wanted;
        this.notices = notices;
        this.feed = feed;
        this.stop = stop;

        this.last = feed.checkpoint();
    }

    @Override
    public synchronized boolean hasNext() {
        Deadline waitLimit = null;
        while (next == null && !closing && !ended) {
            if (stop != null && !feed.inTransaction() && stop.isReached()) {
                ended = true;
            } else if (feed.isReady()) {
                look();
            } else if (stop == null) {
                ended = true;
            } else {
                waitLimit = waitLimit == null ? stop.waitLimit() : waitLimit;
                if (feed.isNamed() && !uncommitted && nextDrift.passed()) {
                    // Moves over transactions that were filtered out.
                    feed.commit(feed.checkpoint());
                    nextDrift = Deadline.after(DRIFT_INTERVAL);
                }
                feed.await(waitLimit);
                ended = waitLimit.passed() && !feed.isReady() && !feed.inTransaction();
            }
        }
        if (ended && !closed && feed.isNamed() && !uncommitted) {
            feed.commit(feed.checkpoint());
        }
        return next != null && !closing;
    }

    /** Returns what {@link #hasNext} promised, even if another thread has closed the cursor since. */
    @Override
    public synchronized Change next() {
        if (next == null && !hasNext()) {
            throw new NoSuchElementException();
        }
        Change change = requireNonNull(next);
        next = null;
        lastReturned = change;
        uncommitted = true;
        feed.advance();
        return change;
    }

    public boolean isClosing() {
        return closing;
    }

    public synchronized @Nullable Change peek() {
        return next != null || hasNext() ? next : null;
    }

    /** Whether the transaction has another change. Never waits for the next transaction. */
    public synchronized boolean hasNextIn(long transaction) {
        while (next == null) {
            if (closing) {
                throw new WakelineException("The extraction was closed inside transaction " + transaction);
            } else if (ended || !feed.inTransaction()) {
                return false;
            } else if (feed.isReady()) {
                look();
            } else {
                feed.await(Deadline.never());
            }
        }
        return next.transaction() == transaction;
    }

    public synchronized Checkpoint checkpoint() {
        if (!closed) {
            return feed.checkpoint();
        }
        return MappedFeed.at(lastReturned == null ? null : lastReturned.position(), last);
    }

    public synchronized void commit() {
        if (!closed || uncommitted || !feed.isNamed()) {
            feed.commit(checkpoint());
        }
        uncommitted = false;
    }

    @Override
    public void close() {
        closing = true;
        synchronized (this) {
            if (!closed) {
                closed = true;
                try (feed) {
                    last = last.source().length > 0 ? feed.checkpoint() : last;
                }
            }
        }
    }

    private void look() {
        LogEntry entry = feed.peek();
        if (entry != null && isPastEnd.test(entry)) {
            ended = true;
        } else if (entry instanceof Change change && wanted.test(change)) {
            next = change;
        } else {
            if (entry instanceof TableNotice notice) {
                notices.accept(notice);
            }
            feed.advance();
        }
    }
}
