package io.wakeline.cdc.extract;

import static io.wakeline.cdc.logger.testing.QueueSource.NOTES;
import static io.wakeline.cdc.logger.testing.QueueSource.ORDERS;
import static io.wakeline.cdc.logger.testing.QueueSource.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.logger.testing.Logs;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ExtractionTest extends LogFixture {
    private Extraction.Builder extraction() {
        return Extraction.builder(log);
    }

    private static List<Integer> drain(Extraction extraction) {
        try (extraction) {
            return Logs.ids(extraction);
        }
    }

    @Test
    void aBatchEndsWhereTheLogDidWhileAContinuousOneGoesOn() {
        source.insert(ORDERS, 1, 2);
        catchUp();
        try (Extraction batch = extraction().batch();
                Extraction continuous = extraction().continuous();
                Extraction late = extraction().fromEnd().continuous()) {
            source.insert(NOTES, 3);
            catchUp();

            assertThat(Logs.ids(batch)).containsExactly(1, 2);
            assertThat(Logs.ids(continuous.stream().limit(3).toList())).containsExactly(1, 2, 3);
            assertThat(late.iterator().next().key()).hasToString("{id=3}");
        }
    }

    @Test
    void aConsumerWaitsForTheLogToExist() {
        try (Extraction early = extraction().name("early").fromEnd().continuous()) {
            CompletableFuture<Change> first =
                    CompletableFuture.supplyAsync(() -> early.iterator().next());
            assertThat(drain(extraction().batch())).isEmpty();
            source.insert(ORDERS, 1);
            catchUp();

            assertThat(first.join().key()).hasToString("{id=1}");
        }
    }

    @Test
    void startsAfterAnyPositionOfALongLog() {
        for (int transaction = 0; transaction < 4; transaction++) {
            int base = transaction * 100_000;
            source.commit(out -> IntStream.range(base, base + 100_000)
                    .forEach(id -> out.insert(row(id % 1000 == 0 ? NOTES : ORDERS, id))));
        }
        catchUp();
        List<Position> positions;
        try (Extraction all = extraction().batch()) {
            positions = all.stream().map(Change::position).toList();
        }

        for (int id : new int[] {0, 999, 77_777, 99_999, 100_000, 199_999, 250_000, 399_997}) {
            try (Extraction rest = extraction().after(positions.get(id)).batch()) {
                assertThat(Logs.ids(rest.stream().limit(2).toList())).containsExactly(id + 1, id + 2);
            }
        }
    }

    @Test
    void startsAtATimeAndSkipsNothingAfterItEvenIfClocksStepBack() {
        int[] seconds = {10, 30, 20, 40};
        IntStream.range(0, 4)
                .forEach(id -> source.commit(
                        Instant.ofEpochSecond(seconds[id]), out -> out.insert(row(id == 1 ? NOTES : ORDERS, id))));
        catchUp();

        assertThat(drain(extraction().from(Instant.ofEpochSecond(30)).batch())).containsExactly(1, 2, 3);
        assertThat(drain(extraction()
                        .from(Instant.ofEpochSecond(25))
                        .include("public.orders")
                        .batch()))
                .containsExactly(2, 3);
        assertThat(drain(extraction().from(Instant.MAX).batch())).isEmpty();
    }

    @Test
    void readsOnlyTheGroupsThatItNeeds() throws IOException {
        source.insert(ORDERS, 1);
        source.insert(NOTES, 2);
        catchUp();
        closeLogger();
        Files.delete(Logs.files(directory.resolve("data/log/default"), ".seg").get(0));

        assertThat(drain(extraction().map(ExtractionMap.of("public.notes")).batch()))
                .containsExactly(2);
        assertThatThrownBy(() -> extraction().batch()).isInstanceOf(GapException.class);
    }

    @Test
    void iteratesByTransactionAndNeverWaitsToEndOne() {
        source.insert(ORDERS, 1, 2);
        source.insert(NOTES, 3, 4);
        source.insert(ORDERS, 5);
        catchUp();
        try (Extraction changes = extraction().continuous()) {
            Iterator<Transaction> transactions = changes.transactions().iterator();

            assertThat(Logs.ids(transactions.next())).containsExactly(1, 2);
            Transaction skipped = transactions.next();
            assertThat(Logs.ids(transactions.next())).containsExactly(5);
            assertThatThrownBy(() -> Logs.ids(skipped)).hasMessageContaining("has moved past transaction");
        }
    }

    @Test
    void aTransactionCutOffByCloseDoesNotPassForWhole() {
        source.insert(ORDERS, 1, 2, 3);
        catchUp();
        Extraction changes = extraction().batch();
        Iterator<Change> transaction = changes.transactions().iterator().next().iterator();
        transaction.next();
        changes.close();

        assertThatThrownBy(() -> transaction.forEachRemaining(change -> {}))
                .hasMessageContaining("closed inside transaction");
    }

    @Test
    void endsOnIdleTimeATimeLimitOrAnEvent() {
        source.insert(ORDERS, 1);
        source.commit(out -> {
            out.insert(row(NOTES, 2));
            out.insert(row(ORDERS, 3));
        });
        source.insert(ORDERS, 4);
        catchUp();

        assertThat(drain(extraction().endAfterIdle(Duration.ofMillis(50)).continuous()))
                .containsExactly(1, 2, 3, 4);
        assertThat(drain(extraction().endAfter(Duration.ZERO).continuous())).isEmpty();
        assertThat(drain(extraction().fromEnd().endAfter(Duration.ofMillis(50)).continuous()))
                .isEmpty();
        assertThat(drain(extraction()
                        .include("public.orders")
                        .endOnChangeTo("public.notes")
                        .continuous()))
                .containsExactly(1, 3);
    }

    @Test
    void closeFromAnotherThreadEndsAWait() throws InterruptedException {
        catchUp();
        Extraction changes = extraction().continuous();
        AtomicReference<Boolean> more = new AtomicReference<>();
        Thread reader = new Thread(() -> more.set(changes.iterator().hasNext()));
        reader.start();
        await().until(() -> reader.getState() == Thread.State.TIMED_WAITING);
        changes.close();
        reader.join();

        assertThat(more).hasValue(false);
    }

    @Test
    void aNamedOneResumesAfterItsLastCommitEvenInsideASplitUpdate() {
        source.commit(out -> out.update(row(ORDERS, 1), row(ORDERS, 2)));
        source.insert(ORDERS, 3);
        catchUp();
        List<Integer> seen = new ArrayList<>();
        for (int run = 0; run < 3; run++) {
            try (Extraction changes = extraction()
                    .name("step")
                    .map(ExtractionMap.of("*.*").imageType(ExtractionMap.ImageType.BA))
                    .batch()) {
                seen.addAll(Logs.ids(List.of(changes.iterator().next())));
                changes.commit();
                changes.forEach(uncommitted -> {});
                assertThatThrownBy(() -> extraction().name("step").batch()).hasMessageContaining("already running");
            }
        }

        assertThat(seen).containsExactly(1, 2, 3);
    }

    @Test
    void aHoldMovesOverWhatIsFilteredOutAndAnUnnamedReaderWritesNothing() {
        source.insert(ORDERS, 1);
        catchUp();
        drain(extraction().batch());
        assertThat(directory.resolve("data/instances")).doesNotExist();

        try (Extraction notes = extraction()
                .name("notes")
                .include("public.notes")
                .endAfterIdle(Duration.ofMillis(50))
                .continuous()) {
            source.insert(ORDERS, 2);
            catchUp();
            assertThat(notes.iterator().hasNext()).isFalse();
        }
        assertThat(holdOf("notes")).contains(log.state().orElseThrow().end());
    }

    @Test
    void aMapThatDoesNotFitIsRefusedAtOnce() {
        catchUp();

        assertThatThrownBy(() ->
                        extraction().map(ExtractionMap.of("public.odrers")).batch())
                .hasMessage("No table in the log matches public.odrers");
        assertThatThrownBy(() -> extraction()
                        .map(ExtractionMap.of("public.orders").columns("nope"))
                        .continuous())
                .hasMessageContaining("names column nope");
    }
}
