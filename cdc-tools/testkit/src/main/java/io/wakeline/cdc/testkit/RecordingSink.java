package io.wakeline.cdc.testkit;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.internal.Monitored;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.assertj.core.api.AssertProvider;

/**
 * Keeps the changes that were committed to it, each exactly once. AssertJ's {@code assertThat(sink)} gives assertions that
 * wait for them.
 */
public final class RecordingSink implements ChangeSink, AssertProvider<RecordingSinkAssert> {
    private final List<Change> committed = new ArrayList<>();
    private final List<Change> pending = new ArrayList<>();
    private final Runnable catchUp;
    private Checkpoint checkpoint = Checkpoint.START;

    /** Its assertions cannot know whether more is on the way. Those of {@link EmbeddedLogger#record} can. */
    public RecordingSink() {
        this(() -> {});
    }

    RecordingSink(Runnable catchUp) {
        this.catchUp = catchUp;
    }

    /** What has been committed so far, in order. */
    public synchronized List<Change> changes() {
        return List.copyOf(committed);
    }

    @Override
    public RecordingSinkAssert assertThat() {
        return new RecordingSinkAssert(this);
    }

    @Override
    public synchronized Optional<Checkpoint> open(SinkContext context) {
        pending.clear();
        return Optional.of(checkpoint);
    }

    @Override
    public synchronized void write(Change change) {
        pending.add(change);
    }

    @Override
    public synchronized void commit(Checkpoint reached) {
        committed.addAll(pending);
        pending.clear();
        checkpoint = reached;
        notifyAll();
    }

    @Override
    public Duration flushLatency() {
        return Duration.ZERO;
    }

    /** The changes, once they satisfy the condition or the time is up. */
    List<Change> await(Duration patience, Predicate<List<Change>> condition) {
        Monitored.await(this, Deadline.after(patience), () -> condition.test(committed));
        catchUp.run();
        return changes();
    }
}
