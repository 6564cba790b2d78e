package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.FencedException;
import io.wakeline.cdc.spi.InstanceState;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Several pipelines share a name, as processes do, and take turns by the test source's lease. */
class TakeoverTest {
    private static final String TABLE = "shop.items";
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final TestSource source = new TestSource()
            .createTable(TableSchema.builder(TABLE)
                    .column("id", ValueKind.INT32)
                    .key("id")
                    .build());
    private final List<String> committed = new CopyOnWriteArrayList<>();
    private String stored = "start";
    private Object fence = new Object();

    /** Numbers its changes by a counter in the instance's state. */
    private final class Counting implements ChangeSink {
        private final List<String> pending = new ArrayList<>();
        private InstanceState state;

        @Override
        public Optional<Checkpoint> open(SinkContext context) {
            synchronized (committed) {
                state = context.state();
                pending.clear();
                fence = this;
                return Optional.of(Checkpoint.parse(stored));
            }
        }

        @Override
        public void write(Change change) {
            if (change.operation() != Operation.TRUNCATE) {
                byte count = state.get("test/count").map(bytes -> bytes[0]).orElse((byte) 0);
                state.put("test/count", new byte[] {++count});
                pending.add(count + ":" + change.key().value("id"));
            }
        }

        @Override
        public void commit(Checkpoint checkpoint) {
            synchronized (committed) {
                if (!fence.equals(this)) {
                    throw new FencedException("Fenced", null);
                }
                committed.addAll(pending);
                pending.clear();
                stored = checkpoint.toString();
            }
        }
    }

    private Pipeline start(DirectSource named) {
        return Pipeline.builder(named)
                .publish("counting", new Counting(), instance -> instance.flushLatency(Duration.ZERO))
                .start();
    }

    private DirectSource named() {
        return DirectSource.named("shop", source, TABLE);
    }

    private static PublisherStatus.State stateOf(Pipeline pipeline) {
        return pipeline.status().instances().get(0).state();
    }

    private void insertAndAwait(int id) {
        source.insert(TABLE, id);
        await().atMost(PATIENCE).until(() -> committed.stream().anyMatch(line -> line.endsWith(":" + id)));
    }

    @Test
    void aStandbyGoesOnFromThePositionAndTheStateOfTheOneThatClosed() {
        try (Pipeline first = start(named())) {
            first.awaitCaughtUp(PATIENCE);
            insertAndAwait(10);
            try (Pipeline second = start(named())) {
                await().until(() -> stateOf(second) == PublisherStatus.State.STANDBY);
                first.stop("counting");
                insertAndAwait(20);
            }
        }
        assertThat(committed).containsExactly("1:10", "2:20");
    }

    @Test
    void aLostLeaseLeavesOneProcessWorkingAndNothingTwice() {
        try (Pipeline first = start(named())) {
            first.awaitCaughtUp(PATIENCE);
            try (Pipeline second = start(named())) {
                for (int id = 1; id <= 4; id++) {
                    source.expireLeases();
                    insertAndAwait(id);
                }
                await().atMost(PATIENCE)
                        .untilAsserted(() -> assertThat(List.of(stateOf(first), stateOf(second)))
                                .containsExactlyInAnyOrder(
                                        PublisherStatus.State.RUNNING, PublisherStatus.State.STANDBY));
            }
        }
        assertThat(committed).map(line -> line.substring(line.indexOf(':'))).containsExactly(":1", ":2", ":3", ":4");
    }

    @Test
    void theStateOutlastsTheTemporaryFolder() throws IOException {
        DirectSource named = named();
        try (Pipeline running = start(named)) {
            running.awaitCaughtUp(PATIENCE);
            insertAndAwait(10);
            DurableFiles.deleteTree(named.instanceDirectory("counting"));
            insertAndAwait(20);
        }
        assertThat(committed).containsExactly("1:10", "2:20");
    }

    @ParameterizedTest
    @ValueSource(strings = {"checkpoint", "../other/x", "a/../../x", "/etc/x", "a/b.tmp", "a/"})
    void aSinksKeyCannotNameAnotherFile(String key) {
        ChangeSink sink = new ChangeSink() {
            @Override
            public Optional<Checkpoint> open(SinkContext context) {
                context.state().get(key);
                return Optional.of(Checkpoint.START);
            }

            @Override
            public void write(Change change) {}
        };

        assertThatThrownBy(Publisher.builder(named()).sink(sink)::runBatch)
                .hasMessageContaining("must look like search/mapping");
    }
}
