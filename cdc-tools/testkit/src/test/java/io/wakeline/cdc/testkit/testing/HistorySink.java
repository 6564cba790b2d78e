package io.wakeline.cdc.testkit.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** A sink that checks each change of a {@link LoadHistory} against what it has had. It commits in memory, and crashes now and then. */
final class HistorySink implements ChangeSink, CommitTiming {
    /** A row of the table. */
    record Value(long v, String big) {}

    /** What the sink makes of the changes. */
    enum Kind {
        /** It keeps a copy, and refuses any change that does not fit that. */
        COPY,
        /** It also asks for commits inside transactions. */
        SPLITTING_COPY,
        EVENTS
    }

    private final Kind kind;
    private final HistorySubject subject;
    private final Random luck;
    private Checkpoint checkpoint = Checkpoint.START;
    private Map<Integer, Value> pending = new HashMap<>();
    private final List<String> pendingEvents = new ArrayList<>();

    volatile Map<Integer, Value> rows = Map.of();
    final List<String> events = new CopyOnWriteArrayList<>();
    final AtomicInteger staleChanges = new AtomicInteger();

    HistorySink(Kind kind, HistorySubject subject, long seed) {
        this.kind = kind;
        this.subject = subject;
        this.luck = new Random(seed);
    }

    @Override
    public Optional<Checkpoint> open(SinkContext context) {
        pending = new HashMap<>(rows);
        pendingEvents.clear();
        return Optional.of(checkpoint);
    }

    @Override
    public void write(Change change) {
        if (luck.nextInt(600) == 0) {
            throw new RetryableException("The sink crashes on purpose.");
        } else if (change.operation() == Operation.TRUNCATE) {
            pending.clear();
            return;
        }
        Value old = change.before().isEmpty() ? null : pending.remove(subject.numberOf(change.before()));
        Row after = change.after();
        if (kind != Kind.EVENTS) {
            assertThat(change.stale()).as("%s is stale", change).isFalse();
            assertThat(old != null)
                    .as("the copy has the old row of %s %s", change, change.before())
                    .isEqualTo(!change.before().isEmpty());
        } else if (change.operation() != Operation.LOAD) {
            staleChanges.addAndGet(change.stale() ? 1 : 0);
            pendingEvents.addAll(LoadHistory.events(
                    change.before().isEmpty() ? null : subject.numberOf(change.before()),
                    after.isEmpty() ? null : after.cell("v").asLong()));
        }
        if (!after.isEmpty()) {
            put(change, old);
        }
    }

    private void put(Change change, Value old) {
        Row after = change.after();
        String big = after.cell("big").isPresent() ? after.cell("big").asText() : old == null ? null : old.big();
        Value replaced =
                pending.put(subject.numberOf(after), new Value(after.cell("v").asLong(), big));
        if (kind != Kind.EVENTS) {
            assertThat(replaced).as("the row that was in the way of %s", change).isNull();
            assertThat(big).as("the large value of %s", change).isNotNull();
            assertThat(old == null
                            || old.v()
                                    == (after.schema().wholeRows()
                                                    ? change.before().cell("v")
                                                    : after.cell("prev"))
                                            .asLong())
                    .as("%s follows from the copy's row", change)
                    .isTrue();
        }
    }

    @Override
    public void commit(Checkpoint reached) {
        rows = Map.copyOf(pending);
        events.addAll(pendingEvents);
        pendingEvents.clear();
        checkpoint = reached;
    }

    @Override
    public boolean keepsState() {
        return kind != Kind.EVENTS;
    }

    @Override
    public Need commitNeed() {
        return kind == Kind.SPLITTING_COPY && luck.nextInt(10) == 0 ? Need.NOW : Need.NONE;
    }

    @Override
    public Duration flushLatency() {
        return Duration.ofMillis(20);
    }
}
