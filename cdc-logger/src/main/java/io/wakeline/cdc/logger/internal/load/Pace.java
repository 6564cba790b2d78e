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
 * Keeps loads within their rate, and just ahead of the running consumers. Consumers read in order, so each chunk that they
 * have yet to read holds up the stream's changes behind it. One that cannot keep up is left behind, and holds up nobody.
 */
public final class Pace {
    private static final int CHUNKS_AHEAD = 3;
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final Journal journal;
    private final @Nullable RateLimiter limiter;
    private final Queue<Long> chunks = EvictingQueue.create(CHUNKS_AHEAD);
    private final Set<String> leftBehind = new HashSet<>();
    private @Nullable Deadline patience;
    private long owed;

    public Pace(Journal journal, LoadSettings settings) {
        this.journal = journal;
        this.limiter = settings.rate() == Long.MAX_VALUE ? null : RateLimiter.create((double) settings.rate());
    }

    /** Counts the rows of the open transaction. */
    void wrote(long rows, TableNotice.Span span) {
        owed += rows;
        if (span == TableNotice.Span.CHUNKS) {
            chunks.add(journal.nextPosition().transaction());
        }
    }

    /** A row that is inserted ahead of a load does not count, or a table that grows faster than the rate would never be loaded. */
    void insertedAhead() {
        owed--;
    }

    /** Says that no load is left. */
    void rest() {
        owed = Math.max(0, owed);
    }

    /** Takes a turn for a chunk, if there is one now. */
    boolean tryTurn() {
        if (awaitsReaders() || (limiter != null && !limiter.tryAcquire(Math.max(1, Ints.saturatedCast(owed))))) {
            return false;
        }
        owed = Math.min(0, owed);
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
