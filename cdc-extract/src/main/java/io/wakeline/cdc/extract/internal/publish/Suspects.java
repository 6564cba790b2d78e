package io.wakeline.cdc.extract.internal.publish;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.spi.BatchRefusedException;
import io.wakeline.cdc.spi.Checkpoint;

/** The changes that are written to a sink one at a time, because it refused a batch that contained them. */
final class Suspects {
    /** In direct mode positions may shift from one delivery to the next, so the batches' ranges may keep missing the bad change. */
    private static final int MAX_MISSED_RANGES = 3;

    private final RangeSet<Position> batches = TreeRangeSet.create();
    private int missedRanges;
    private boolean allUntilCommit;

    /**
     * The suspect loaded rows that will be redelivered at different positions, numbered from when the sink was opened.
     */
    private final RangeSet<Long> loadedRows = TreeRangeSet.create();

    private long loaded;

    void opened() {
        loaded = 0;
    }

    /** Must be called exactly once for each change that is written, since it counts loaded rows. */
    boolean include(Change change) {
        if (change.operation() == Operation.LOAD) {
            loaded++;
            if (!loadedRows.isEmpty() && loadedRows.contains(loaded)) {
                return true;
            }
        }
        return allUntilCommit || (!batches.isEmpty() && batches.contains(change.position()));
    }

    boolean includeAll() {
        return allUntilCommit;
    }

    void add(BatchRefusedException refused, DeliveryLoop.Uncommitted given) {
        Position last = given.lastEntry();
        // The load either resumes with those rows, or restarts and reaches them later.
        loadedRows.add(Range.openClosed(0L, given.movingRows()));
        loadedRows.add(Range.openClosed(loaded - given.movingRows(), loaded));
        allUntilCommit = refused.first().isEmpty() || ++missedRanges > MAX_MISSED_RANGES;
        batches.add(
                allUntilCommit
                        ? Range.atMost(last)
                        : Range.closed(refused.first().orElseThrow(), last));
    }

    /** The changes before the bad one succeeded individually, so they can be batched again. */
    void found(Position bad) {
        missedRanges = 0;
        batches.remove(Range.lessThan(bad));
    }

    void committed(Checkpoint checkpoint) {
        missedRanges = 0;
        allUntilCommit = false;
        if (!loadedRows.intersects(Range.greaterThan(loaded))) {
            loadedRows.clear();
        }
        checkpoint.position().ifPresent(reached -> batches.remove(Range.atMost(reached)));
    }
}
