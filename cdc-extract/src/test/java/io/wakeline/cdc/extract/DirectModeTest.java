package io.wakeline.cdc.extract;

import static io.wakeline.cdc.logger.testing.QueueSource.ORDERS;
import static io.wakeline.cdc.logger.testing.QueueSource.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.logger.testing.Logs;
import io.wakeline.cdc.logger.testing.QueueSource;
import io.wakeline.cdc.spi.RetryableException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DirectModeTest {
    @TempDir
    Path directory;

    private final QueueSource source = new QueueSource();

    private DirectSource direct() {
        return DirectSource.of(directory, source, "public.*");
    }

    @Test
    void theSourceIsAcknowledgedOnlyUpToWhatAnExtractionHasCommitted() {
        source.insert(ORDERS, 1);
        source.insert(ORDERS, 2, 3);
        source.insert(ORDERS, 4);
        try (Extraction changes = Extraction.builder(direct()).name("a").continuous()) {
            assertThat(Logs.ids(changes.stream().limit(2).toList())).containsExactly(1, 2);
            assertThat(source.acknowledged()).isZero();
            changes.commit();
            assertThat(Logs.ids(changes.stream().limit(2).toList())).containsExactly(3, 4);
        }
        assertThat(source.acknowledged()).isOne();

        try (Extraction changes = Extraction.builder(direct()).name("a").continuous()) {
            assertThat(Logs.ids(changes.stream().limit(2).toList())).containsExactly(3, 4);
        }
        assertThat(Logs.files(directory, ".seg")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 200_000})
    void whatTheSourceRollsBackIsNeverDelivered(int rows) {
        source.commit(out -> {
            IntStream.range(0, rows).forEach(id -> out.insert(row(ORDERS, -1)));
            out.rollback();
        });
        source.insert(ORDERS, IntStream.range(0, rows).toArray());
        List<Change> seen = new ArrayList<>();

        Publisher.builder(direct()).sink(seen::add).runBatch();

        assertThat(Logs.ids(seen)).isEqualTo(IntStream.range(0, rows).boxed().toList());
        assertThat(seen).map(Change::position).isSorted();
        assertThat(Logs.files(directory, ".tmp")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSinkThatSplitsTransactionsGetsEachChangeOnceThroughLostConnections(boolean streamed) {
        if (streamed) {
            source.neverRollBack();
        }
        AtomicInteger attempts = new AtomicInteger();
        source.commit(out -> IntStream.range(0, 50_000).forEach(id -> {
            out.insert(row(ORDERS, id));
            if (id == 20_000 + 10_000 * attempts.get() && attempts.incrementAndGet() < 3) {
                throw new RetryableException("The line went dead.");
            }
        }));
        PublisherTest.Store store = new PublisherTest.Store() {
            @Override
            public Need commitNeed() {
                return pending.size() >= 7000 ? Need.NOW : Need.NONE;
            }
        };

        Publisher.builder(direct()).sink(store).runBatch();

        assertThat(attempts).hasValue(3);
        assertThat(store.ids()).isEqualTo(IntStream.range(0, 50_000).boxed().toList());
        assertThat(source.acknowledged()).isOne();
    }

    @Test
    void captureWaitsInsideALargeTransactionForAConsumerThatIsBehind() {
        int rows = 500_000;
        AtomicInteger written = new AtomicInteger();
        AtomicReference<Thread> capture = new AtomicReference<>();
        source.neverRollBack();
        source.commit(out -> {
            capture.set(Thread.currentThread());
            IntStream.range(0, rows).forEach(id -> out.insert(row(ORDERS, written.incrementAndGet())));
        });
        try (Extraction changes = Extraction.builder(direct()).name("a").continuous()) {
            assertThat(changes.stream().findFirst()).isPresent();
            await().until(() -> capture.get().getState().name().endsWith("WAITING"));

            assertThat(written).hasValueLessThan(rows);
        }
    }

    @Test
    void needsANameAndHasNoHistory() {
        assertThatThrownBy(() -> Extraction.builder(direct()).batch())
                .hasMessageContainingAll("needs a name", "Use continuous()");
        assertThatThrownBy(() -> Publisher.builder(direct())
                        .sink(change -> {})
                        .from(Instant.EPOCH)
                        .start())
                .hasMessageContaining("no history");
    }
}
