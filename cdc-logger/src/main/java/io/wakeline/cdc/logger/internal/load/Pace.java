package io.wakeline.cdc.logger.internal.load;

import com.google.common.collect.EvictingQueue;
import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.RateLimiter;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps loads within their rate limit, and only just ahead of the running consumers. Consumers read in order, so each
 * unread chunk delays the stream's changes behind it. A consumer that cannot keep up is no longer waited for.
 */
public final class Pace {
    private static final int CHUNKS_AHEAD = 3;
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final Journal journal;
    private final @Nullable RateLimiter limiter;
    private final Queue<Long> chunks = EvictingQueue.create(CHUNKS_AHEAD);
    private final Set<String> leftBehind = new HashSet<>();
    private @Nullable Deadline patience;
    private long unchargedRows;

    public Pace(Journal journal, LoadSettings settings) {
        this.journal = journal;
        this.limiter = settings.rate() == Long.MAX_VALUE ? null : RateLimiter.create((double) settings.rate());
    }

    /** Counts the rows of the open transaction. */
    void wrote(long rows, TableNotice.Span span) {
        unchargedRows += rows;
        if (span == TableNotice.Span.CHUNKS) {
            chunks.add(journal.nextPosition().transaction());
        }
    }

    /**
     * A row that is inserted ahead of a load does not count, or a table that grows faster than the rate would never be
     * loaded.
     */
    void insertedAhead() {
        unchargedRows--;
    }

    /** Called when no load remains. Discards any credit from inserted rows. */
    void loadsEnded() {
        unchargedRows = Math.max(0, unchargedRows);
    }

    /** Returns whether a chunk may be loaded now, and if so charges the rate limit. */
    boolean tryTurn() {
        if (awaitsReaders()
                || (limiter != null && !limiter.tryAcquire(Math.max(1, Ints.saturatedCast(unchargedRows))))) {
            return false;
        }
        unchargedRows = Math.min(0, unchargedRows);
        return true;
    }

    private boolean awaitsReaders() {
        Set<String> behind = chunks.size() < CHUNKS_AHEAD ? Set.of() : journal.readersBefore(chunks.element());
        leftBehind.retainAll(behind);
        if (!leftBehind.containsAll(behind)) {
            patience = patience == null ? Deadline.after(PATIENCE) : patience;
            if (!patience.passed()) {
                return true;
            }
            leftBehind.addAll(behind);
        }
        patience = null;
        return false;
    }
}
