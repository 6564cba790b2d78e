package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A callback passes the contract, and a sink that only claims exactly once does not. */
class SinkContractTest extends SinkContract {
    private final List<Change> seen = new CopyOnWriteArrayList<>();
    private Supplier<ChangeSink> sinks = () -> seen::add;

    @Override
    protected ChangeSink newSink() {
        return sinks.get();
    }

    @Override
    protected List<String> read(String column) {
        return seen.stream()
                .filter(change -> change.operation() != Operation.TRUNCATE)
                .map(change -> (String) change.row().toMap().get(column))
                .toList();
    }

    @Test
    void catchesASinkThatWritesAheadOfItsCheckpoint() {
        AtomicReference<Checkpoint> stored = new AtomicReference<>(Checkpoint.START);
        sinks = () -> new ChangeSink() {
            @Override
            public Optional<Checkpoint> open(SinkContext context) {
                return Optional.of(stored.get());
            }

            @Override
            public void write(Change change) {
                seen.add(change);
            }

            @Override
            public void commit(Checkpoint checkpoint) {
                stored.set(checkpoint);
            }
        };

        assertThatThrownBy(this::survivesCrashesInWritesAndOnEitherSideOfACommit)
                .hasMessageContaining("column name in the target");
    }

    @Test
    void catchesASinkThatFlushesOnlyWhenItIsClosed() {
        sinks = () -> new ChangeSink() {
            private final List<Change> buffered = new ArrayList<>();

            @Override
            public void write(Change change) {
                buffered.add(change);
            }

            @Override
            public void close() {
                seen.addAll(buffered);
            }
        };
        assertThatThrownBy(this::showsWhatWasCommittedWithoutBeingClosed)
                .hasMessageContaining("after a commit and before the close");
    }

    @Test
    void aWaitingAssertionFailsWithWhatDidArrive() {
        cdc.source()
                .createTable(TableSchema.builder("a.b")
                        .column("id", ValueKind.INT32)
                        .key("id")
                        .build())
                .insert("a.b", 1);
        RecordingSink sink = cdc.record();

        assertThatThrownBy(() -> assertThat(sink).receives(0)).isInstanceOf(AssertionError.class);
        assertThat(sink).receivesOneThat(change -> change.operation() == Operation.INSERT);
        assertThatThrownBy(() -> assertThat(sink).within(Duration.ofMillis(20)).receives(2))
                .hasMessageContaining("insert a.b");
    }
}
