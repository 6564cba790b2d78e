package io.wakeline.cdc.extract;

import static io.wakeline.cdc.logger.testing.Logs.PATIENCE;
import static io.wakeline.cdc.logger.testing.QueueSource.NOTES;
import static io.wakeline.cdc.logger.testing.QueueSource.ORDERS;
import static io.wakeline.cdc.logger.testing.QueueSource.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.logger.testing.Logs;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PublisherTest extends LogFixture {
    /** Keeps its checkpoint with its data. */
    static class Store implements ChangeSink, CommitTiming {
        final List<List<Integer>> commits = new CopyOnWriteArrayList<>();
        final List<Change> pending = new ArrayList<>();
        Checkpoint checkpoint = Checkpoint.START;

        @Override
        public Optional<Checkpoint> open(SinkContext context) {
            pending.clear();
            return Optional.of(checkpoint);
        }

        @Override
        public void write(Change change) {
            pending.add(change);
        }

        @Override
        public void commit(Checkpoint reached) {
            if (!pending.isEmpty()) {
                commits.add(Logs.ids(pending));
            }
            pending.clear();
            checkpoint = reached;
        }

        List<Integer> ids() {
            return commits.stream().flatMap(List::stream).toList();
        }
    }

    private void publish(ChangeSink sink, UnaryOperator<Publisher.Builder> settings) {
        catchUp();
        try (Publisher publisher = settings.apply(
                        Publisher.builder(log).sink(sink).flushLatency(Duration.ofHours(1)))
                .start()) {
            publisher.awaitCaughtUp(PATIENCE);
        }
    }

    @Test
    void aCallbackResumesFromTheInstancesCheckpoint() {
        List<Change> seen = new ArrayList<>();
        source.insert(ORDERS, 1);
        publish(seen::add, settings -> settings);
        source.insert(ORDERS, 2);
        publish(seen::add, settings -> settings);

        assertThat(Logs.ids(seen)).containsExactly(1, 2);
    }

    @Test
    void afterAnyDoubtTheSinksOwnCheckpointDecides() {
        Random luck = new Random(1);
        Store store = new Store() {
            @Override
            public void commit(Checkpoint reached) {
                int fate = luck.nextInt(5);
                if (fate != 0) {
                    super.commit(reached);
                }
                if (fate <= 1) {
                    throw new RetryableException("No answer.");
                }
            }
        };
        IntStream.range(0, 12).forEach(id -> source.insert(ORDERS, 2 * id, 2 * id + 1));
        publish(store, settings -> settings.commitEvery(1));

        assertThat(store.ids()).isEqualTo(IntStream.range(0, 24).boxed().toList());
        assertThat(store.commits).allMatch(commit -> commit.size() == 2);
    }

    @Test
    void theEndStaysWhereItFirstWasAndFilteredTransactionsMoveTheHold() {
        Store store = new Store();
        source.insert(NOTES, 1);
        publish(store, settings -> settings.fromEnd().exclude("*.orders"));
        source.insert(NOTES, 2);
        source.insert(ORDERS, 3);
        publish(store, settings -> settings.fromEnd().exclude("*.orders"));

        assertThat(store.ids()).containsExactly(2);
        assertThat(holdOf("instanceA"))
                .contains(log.state().orElseThrow().end())
                .isEqualTo(store.checkpoint.position());
    }

    @Test
    void aSinkThatKeepsStateSkipsAStaleTableUntilItsLoad() {
        List<Operation> seen = new ArrayList<>();
        source.commit(out -> {
            out.stale(ORDERS.table(), "doubt");
            out.insert(row(ORDERS, 1));
        });
        publish(
                new ChangeSink() {
                    @Override
                    public void write(Change change) {
                        seen.add(change.operation());
                    }

                    @Override
                    public boolean keepsState() {
                        return true;
                    }
                },
                settings -> settings);

        assertThat(seen).containsExactly(Operation.TRUNCATE);
    }

    @Test
    void aBlockedOrFailedInstanceHoldsUpNothingElse() {
        CompletableFuture<Void> released = new CompletableFuture<>();
        Store healthy = new Store();
        source.insert(ORDERS, 1);
        try (Pipeline pipeline = Pipeline.builder(directory)
                .source(source)
                .register("public.*")
                .publish("blocked", change -> released.join())
                .publish("failed", change -> {
                    throw new IOException("disk on fire");
                })
                .publish("healthy", healthy)
                .start()) {
            source.insert(ORDERS, 2);
            await().until(() -> healthy.ids().equals(List.of(1, 2)) && source.acknowledged() == 2);
            released.complete(null);

            assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE))
                    .hasMessageContaining("sink of instance failed")
                    .hasRootCauseMessage("disk on fire");
            assertThatThrownBy(pipeline::await).hasRootCauseMessage("disk on fire");
            assertThat(pipeline.status().instances())
                    .map(PublisherStatus::state)
                    .containsExactly(
                            PublisherStatus.State.RUNNING, PublisherStatus.State.FAILED, PublisherStatus.State.RUNNING);
        }
    }

    @Test
    void aPipelineReportsEveryMistakeAtOnce() {
        assertThatThrownBy(() -> Pipeline.builder(directory)
                        .publish("../x", change -> {})
                        .publish("a", change -> {})
                        .publish("A", change -> {})
                        .start())
                .hasMessageContainingAll(
                        "no source",
                        "No table is registered",
                        "'../x' cannot name an instance",
                        "Two instances are named A");
    }
}
