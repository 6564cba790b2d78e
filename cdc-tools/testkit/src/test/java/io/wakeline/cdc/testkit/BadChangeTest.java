package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.InstanceControl;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BadChangeTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final String TABLE = "shop.t";

    @TempDir
    Path directory;

    private final TestSource source = new TestSource()
            .createTable(TableSchema.builder(TABLE)
                    .column("id", ValueKind.INT32)
                    .column("v", ValueKind.TEXT)
                    .key("id")
                    .build());
    private final RecordingSink others = new RecordingSink();
    private final Picky picky = new Picky();

    /** Commits like a database, and objects to a bad row only then. */
    private static final class Picky implements ChangeSink {
        final RecordingSink taken = new RecordingSink();
        final List<Change> pending = new ArrayList<>();

        @Override
        public Optional<Checkpoint> open(SinkContext context) {
            pending.clear();
            return taken.open(context);
        }

        @Override
        public void write(Change change) {
            pending.add(change);
        }

        @Override
        public void commit(Checkpoint checkpoint) {
            for (Change change : pending) {
                if (isBad(change)) {
                    throw new ChangeRefusedException(change, "It will not have the " + change, null);
                }
            }
            pending.forEach(taken::write);
            pending.clear();
            taken.commit(checkpoint);
        }
    }

    private static boolean isBad(Change change) {
        return !change.row().isEmpty() && change.row().cell("v").asText().startsWith("bad");
    }

    private static List<Object> ids(List<Change> changes) {
        return changes.stream()
                .filter(change -> !change.row().isEmpty())
                .map(change -> change.row().value("id"))
                .toList();
    }

    private Pipeline start(boolean direct, ChangeSink sink, Consumer<Publisher.Builder> settings) {
        Pipeline.Builder builder =
                Pipeline.builder(directory).publish("picky", sink, settings).publish("others", others);
        return (direct
                        ? builder.readFrom(DirectSource.of(directory, source, "*.*"))
                        : builder.source(source).register("*.*"))
                .start();
    }

    private void writeTwoBadRowsAmongGoodOnes(Pipeline pipeline) {
        pipeline.awaitCaughtUp(PATIENCE);
        source.insert(TABLE, 1, "a");
        source.begin()
                .insert(TABLE, 2, "a")
                .insert(TABLE, 3, "bad")
                .insert(TABLE, 4, "a")
                .insert(TABLE, 5, "bad")
                .commit();
        source.insert(TABLE, 6, "a");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSkipPassesOverOneChangeAndNotItsTransaction(boolean direct) throws IOException {
        try (Pipeline pipeline = start(direct, picky, instance -> {})) {
            assertThatThrownBy(() -> pipeline.skip("picky")).hasMessageContaining("nothing to skip");
            writeTwoBadRowsAmongGoodOnes(pipeline);
            for (int bad = 0; bad < 2; bad++) {
                assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE))
                        .hasMessageContainingAll("will not have the insert shop.t", "pipeline.skip(\"picky\")");
                assertThat(ids(picky.taken.changes())).containsExactly(1);
                assertThat(ids(others.changes())).hasSize(6);
                assertThat(pipeline.skip("picky")).startsWith("insert shop.t at ");
            }
            pipeline.awaitCaughtUp(PATIENCE);
        }
        assertThat(ids(picky.taken.changes())).containsExactly(1, 2, 4, 6);
        Path folder = directory.resolve(direct ? "direct" : "").resolve("instances/picky");
        assertThat(Files.readAllLines(folder.resolve("run.log")))
                .filteredOn(line -> line.contains("Skipped the insert"))
                .hasSize(2);
        assertThat(folder).isDirectoryNotContaining("glob:**skip-*");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLoadedRowCanBeSkipped(boolean direct) {
        source.begin()
                .insert(TABLE, 1, "a")
                .insert(TABLE, 2, "bad")
                .insert(TABLE, 3, "a")
                .commit();
        try (Pipeline pipeline = start(direct, picky, instance -> {})) {
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE)).hasMessageContaining("the load shop.t");
            pipeline.skip("picky");
            pipeline.awaitCaughtUp(PATIENCE);
        }
        assertThat(ids(picky.taken.changes())).containsExactly(1, 3);
    }

    @Test
    void aChangeThatNoMapFitsIsSkippedButNeverShownToTheDeadLetterSink() {
        RecordingSink sink = new RecordingSink();
        List<Change> letters = new CopyOnWriteArrayList<>();
        try (Pipeline pipeline = start(
                false,
                sink,
                instance -> instance.map(ExtractionMap.of(TABLE).length("v", 1))
                        .deadLetters((change, error) -> letters.add(change)))) {
            writeTwoBadRowsAmongGoodOnes(pipeline);
            for (int bad = 0; bad < 2; bad++) {
                assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE)).hasMessageContaining("length 3");
                pipeline.skip("picky");
            }
            pipeline.awaitCaughtUp(PATIENCE);
        }
        assertThat(ids(sink.changes())).containsExactly(1, 2, 4, 6);
        assertThat(letters).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void refusedChangesGoToTheDeadLetterSinkWithTheirErrors(boolean direct) {
        RecordingSink letters = new RecordingSink();
        try (Pipeline pipeline = start(direct, picky, instance -> instance.deadLetters(letters))) {
            writeTwoBadRowsAmongGoodOnes(pipeline);
            pipeline.awaitCaughtUp(PATIENCE);
        }
        assertThat(ids(picky.taken.changes())).containsExactly(1, 2, 4, 6);
        assertThat(letters.changes()).hasSize(2);
        Row letter = letters.changes().get(1).row();
        assertThat(letter.schema().table()).hasToString("wakeline.dead_letters");
        assertThat(letter.cell("error").asText()).contains("will not have");
        assertThat(letter.cell("change").asText()).contains("{\"id\":5,\"v\":\"bad\"}");
    }

    @Test
    void aCallbackThatCannotBeOpenedAgainHasNoBadChange() {
        List<Change> letters = new CopyOnWriteArrayList<>();
        ChangeSink.Callback callback = new ChangeSink.Callback() {
            private boolean lost;

            @Override
            public Optional<Checkpoint> open(SinkContext context) throws IOException {
                if (lost) {
                    throw new IOException();
                }
                return Optional.empty();
            }

            @Override
            public void write(Change change) {
                lost = true;
                throw new RetryableException("Lost.");
            }
        };
        try (Pipeline pipeline =
                start(false, callback, instance -> instance.deadLetters((change, error) -> letters.add(change)))) {
            writeTwoBadRowsAmongGoodOnes(pipeline);
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE))
                    .hasMessageContaining("could not be opened again");
        }
        assertThat(letters).isEmpty();
    }

    @Test
    void aCallbackIsNotCalledAgainAndNothingIsLostIfTheDeadLetterSinkFails() {
        List<Change> seen = new CopyOnWriteArrayList<>();
        List<String> letters = new CopyOnWriteArrayList<>();
        AtomicBoolean broken = new AtomicBoolean(true);
        ChangeSink.Callback callback = change -> {
            if (isBad(change)) {
                throw new IllegalStateException("no " + change.row().value("id"));
            }
            seen.add(change);
        };
        try (Pipeline pipeline = start(
                false,
                callback,
                instance -> instance.flushLatency(PATIENCE).deadLetters((change, error) -> {
                    if (broken.get()) {
                        throw new IllegalStateException("full");
                    }
                    letters.add(error.getMessage());
                }))) {
            writeTwoBadRowsAmongGoodOnes(pipeline);
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE))
                    .hasMessageContaining("dead-letter sink")
                    .hasRootCauseMessage("full");
            assertThat(ids(seen)).containsExactly(1, 2, 4, 6);
            broken.set(false);
            pipeline.restart("picky");
            pipeline.awaitCaughtUp(PATIENCE);
        }
        assertThat(letters).containsExactly("no 3", "no 5");
    }

    @Test
    void aFailureOfTheSinkAsAWholeIsNeitherSkippedNorADeadLetter() {
        ChangeSink broken = new ChangeSink() {
            @Override
            public void write(Change change) throws IOException {
                Files.readString(Path.of("/no such file"));
            }

            @Override
            public void commit(Checkpoint checkpoint) {}
        };
        RecordingSink letters = new RecordingSink();
        try (Pipeline pipeline = start(false, broken, instance -> instance.deadLetters(letters))) {
            writeTwoBadRowsAmongGoodOnes(pipeline);
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE))
                    .hasMessageContaining("NoSuchFileException: /no such file")
                    .hasMessageNotContaining("skip");
            assertThatThrownBy(() -> pipeline.skip("picky")).hasMessageContaining("nothing to skip");
        }
        assertThat(letters.changes()).isEmpty();
    }

    @Test
    void inDirectModeTheBadChangeIsKnownAgainThoughItsTransactionHasOtherEntriesThen() {
        source.createTable(TableSchema.builder("shop.big")
                .column("id", ValueKind.INT32)
                .column("v", ValueKind.TEXT)
                .key("id")
                .build());
        IntStream.range(0, 100).forEach(id -> source.insert("shop.big", 100 + id, "a"));
        List<Change> letters = new CopyOnWriteArrayList<>();
        try (Publisher publisher = Publisher.builder(
                        DirectSource.of(directory, source, "*.*").chunkRows(10).loadRate(100))
                .sink(picky)
                .commitEvery(1)
                .deadLetters((change, error) -> letters.add(change))
                .start()) {
            assertThat(picky.taken)
                    .receivesOneThat(change -> change.row().toString().contains("id=125"));
            source.begin()
                    .update("shop.big", 199, "x")
                    .insert(TABLE, 1, "a")
                    .insert(TABLE, 2, "bad")
                    .commit();
            publisher.awaitCaughtUp(PATIENCE);
        }
        assertThat(ids(letters)).containsExactly(2);
        assertThat(ids(picky.taken.changes())).contains(1);
    }

    @Test
    void inDirectModeALoadThatStartsAgainMeetsEachBadRowOnce() {
        IntStream.range(0, 12).forEach(id -> source.insert(TABLE, id, id % 2 == 0 ? "bad" : "a"));
        List<Change> letters = new CopyOnWriteArrayList<>();
        CaptureRegistration maskedKey = CaptureRegistration.of(TABLE).withMask("id", Mask.hmac("a key"));
        Publisher.builder(DirectSource.of(directory, source, List.of(maskedKey)).chunkRows(2))
                .sink(picky)
                .commitEvery(1)
                .deadLetters((change, error) -> letters.add(change))
                .runBatch();

        assertThat(letters).hasSize(6);
    }

    @Test
    void inDirectModeALoadedRowThatHasBeenPutRightIsNotSkipped() {
        source.insert(TABLE, 1, "bad");
        source.lagChunks(available -> available);
        try (Pipeline pipeline = start(true, picky, instance -> {})) {
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE)).hasMessageContaining("the load shop.t");
            source.update(TABLE, 1, "a");
            pipeline.skip("picky");
            pipeline.awaitCaughtUp(PATIENCE);
        }
        assertThat(picky.taken.changes()).anyMatch(change -> change.operation() == Operation.LOAD);
        assertThat(directory.resolve("direct/instances/picky")).isDirectoryNotContaining("glob:**skip-*");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void aSinkThatJustThrowsHasAChangeBlamedOnlyIfThatFailsAlone(int buffer) {
        ChangeSink buffering = new ChangeSink() {
            final List<Change> held = new ArrayList<>();

            @Override
            public void write(Change change) {
                held.add(change);
                if (held.size() >= buffer) {
                    commit(Checkpoint.START);
                }
            }

            @Override
            public void commit(Checkpoint checkpoint) {
                if (held.stream().anyMatch(BadChangeTest::isBad)) {
                    throw new IllegalArgumentException("one of them");
                }
                held.clear();
            }

            @Override
            public void abort() {
                held.clear();
            }
        };
        List<Change> letters = new CopyOnWriteArrayList<>();
        try (Pipeline pipeline =
                start(false, buffering, instance -> instance.deadLetters((change, error) -> letters.add(change)))) {
            pipeline.awaitCaughtUp(PATIENCE);
            source.begin()
                    .insert(TABLE, 1, "bad")
                    .insert(TABLE, 2, "a")
                    .insert(TABLE, 3, "a")
                    .commit();
            Throwable stop = catchThrowable(() -> pipeline.awaitCaughtUp(PATIENCE));
            assertThat(stop == null).isEqualTo(buffer == 1);
            assertThat(String.valueOf(stop)).doesNotContain("skip");
        }
        assertThat(ids(letters)).isEqualTo(buffer == 1 ? List.of(1) : List.of());
    }

    @Test
    void oneInstanceStopsAndRestartsWhileTheRestGoOn() {
        InstanceControl control = InstanceControl.of(ChangeLog.open(directory), "picky");
        try (Pipeline pipeline = start(false, picky, instance -> {})) {
            pipeline.awaitCaughtUp(PATIENCE);
            assertThat(control.stop()).isTrue();
            source.insert(TABLE, 1, "a");
            assertThat(others).receives(1);
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE))
                    .hasMessageContaining("picky has not caught up. It is stopped");
            assertThat(picky.taken.changes()).isEmpty();

            assertThat(control.restart()).isTrue();
            pipeline.awaitCaughtUp(PATIENCE);
            assertThat(ids(picky.taken.changes())).containsExactly(1);
        }
        assertThat(control.restart()).isFalse();
    }
}
