package io.wakeline.cdc.testkit;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.SinkContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.assertj.core.api.AssertProvider;

/**
 * A sink that records the changes committed to it, each exactly once. AssertJ's {@code assertThat(sink)} returns
 * assertions that wait for the changes to arrive.
 */
public final class RecordingSink implements ChangeSink, CommitTiming, AssertProvider<RecordingSinkAssert> {
    private final Guarded lock = new Guarded();
    private final List<Change> committed = new ArrayList<>();
    private final List<Change> pending = new ArrayList<>();
    private final Runnable catchUp;
    private Checkpoint checkpoint = Checkpoint.START;

    /**
     * Creates a standalone sink, whose assertions cannot know whether more changes are on the way. A sink from
     * {@link EmbeddedLogger#record} also waits until it has caught up.
     */
    public RecordingSink() {
        this(() -> {});
    }

    RecordingSink(Runnable catchUp) {
        this.catchUp = catchUp;
    }

    /** Returns the changes committed so far, in order. */
    public List<Change> changes() {
        try (Guarded.Held held = lock.enter()) {
            return List.copyOf(committed);
        }
    }

    @Override
    public RecordingSinkAssert assertThat() {
        return new RecordingSinkAssert(this);
    }

    @Override
    public Optional<Checkpoint> open(SinkContext context) {
        try (Guarded.Held held = lock.enter()) {
            pending.clear();
            return Optional.of(checkpoint);
        }
    }

    @Override
    public void write(Change change) {
        try (Guarded.Held held = lock.enter()) {
            pending.add(change);
        }
    }

    @Override
    public void commit(Checkpoint reached) {
        try (Guarded.Held held = lock.enter()) {
            committed.addAll(pending);
            pending.clear();
            checkpoint = reached;
        }
    }

    @Override
    public Duration flushLatency() {
        return Duration.ZERO;
    }

    /** The changes, once they satisfy the condition or the time is up. */
    List<Change> await(Duration timeout, Predicate<List<Change>> condition) {
        Deadline deadline = Deadline.after(timeout);
        for (List<Change> seen = changes(); !condition.test(seen) && !deadline.passed(); seen = changes()) {
            int count = seen.size();
            lock.await(deadline, () -> committed.size() > count);
        }
        catchUp.run();
        return changes();
    }
}
