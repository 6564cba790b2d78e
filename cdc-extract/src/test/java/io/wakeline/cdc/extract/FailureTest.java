package io.wakeline.cdc.extract;

import static io.wakeline.cdc.logger.testing.Logs.PATIENCE;
import static io.wakeline.cdc.logger.testing.QueueSource.NOTES;
import static io.wakeline.cdc.logger.testing.QueueSource.ORDERS;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.internal.publish.Failures;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.testing.Logs;
import io.wakeline.cdc.logger.testing.QueueSource;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.testing.ThreadWatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where an instance stops, what it says, and how it goes on. */
class FailureTest extends LogFixture {
    private Publisher.Builder instance(ChangeSink sink) {
        return Publisher.builder(log).sink(sink).flushLatency(Duration.ofHours(1));
    }

    private Position positionOf(int id) {
        return Logs.changes(log.directory()).stream()
                .filter(change -> change.row().cell("id").asLong() == id)
                .findFirst()
                .orElseThrow()
                .position();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 17, 38, 39})
    void aSinkThatRefusesOnlyAtItsCommitStopsAtTheFaultyTransaction(int faulty) {
        PublisherTest.Store store = new PublisherTest.Store() {
            @Override
            public void commit(Checkpoint reached) {
                if (Logs.ids(pending).contains(faulty)) {
                    throw new IllegalStateException("refused");
                }
                super.commit(reached);
            }
        };
        for (int id = 0; id < 40; id++) {
            source.insert(ORDERS, id);
            source.insert(NOTES, 100 + id);
        }
        catchUp();

        assertThatThrownBy(instance(store).include("public.orders")::runBatch)
                .hasMessageContaining("public.orders at " + positionOf(faulty))
                .hasRootCauseMessage("refused");
        assertThat(store.ids()).isEqualTo(IntStream.range(0, faulty).boxed().toList());
        assertThat(store.commits).hasSizeLessThan(9);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCallbackThatThrowsIsNotCalledAgainForEarlierTransactions(boolean direct) {
        List<Change> seen = new ArrayList<>();
        AtomicBoolean broken = new AtomicBoolean(true);
        ChangeSink.Callback callback = change -> {
            seen.add(change);
            if (change.row().cell("id").asLong() == 4 && broken.get()) {
                change.row().value("no such column");
            }
        };
        source.insert(ORDERS, 1);
        source.insert(ORDERS, 2);
        source.insert(ORDERS, 3, 4);
        if (!direct) {
            catchUp();
        }
        Publisher.Builder instance = direct
                ? Publisher.builder(DirectSource.of(directory, source, "public.*"))
                        .sink(callback)
                        .flushLatency(Duration.ofHours(1))
                : instance(callback);

        assertThat(catchThrowable(instance::runBatch))
                .hasMessageContainingAll(
                        "insert public.orders at " + seen.get(3).position(), "no such column");
        broken.set(false);
        instance.runBatch();

        assertThat(Logs.ids(seen)).isEqualTo(direct ? List.of(1, 2, 3, 4, 3, 4) : List.of(1, 2, 3, 4, 4));
    }

    @ParameterizedTest
    @ValueSource(strings = {"callback", "handler", "notices", "transform", "sink", "letters"})
    void aValueInAnExceptionStaysOutOfMessagesAndFilesButTheCauseHasIt(String thrower) throws IOException {
        ChangeSink.Callback parsing = change -> Integer.parseInt("4111-secret");
        Publisher.Builder instance = switch (thrower) {
            case "callback" -> instance(parsing);
            case "handler" ->
                instance(Handlers.builder()
                        .on("*.*", Row.class, event -> parsing.write(null))
                        .retries(0, Duration.ZERO)
                        .build());
            case "notices" ->
                instance(Handlers.builder()
                        .on("*.*", Row.class, event -> {})
                        .onNotice(notice -> parsing.write(null))
                        .build());
            case "transform" -> instance(change -> {}).filter(change -> Integer.parseInt("4111-secret") > 0);
            case "letters" -> instance(parsing).deadLetters((change, error) -> Integer.parseInt("4111-secret"));
            default ->
                instance(new PublisherTest.Store() {
                    @Override
                    public void commit(Checkpoint reached) {
                        Integer.parseInt("4111-secret");
                    }
                });
        };
        source.insert(ORDERS, 1);
        catchUp();

        assertThatThrownBy(instance::runBatch)
                .hasMessageContaining("NumberFormatException at io.wakeline.cdc.extract.FailureTest")
                .hasMessageNotContaining("secret")
                .hasStackTraceContaining("4111-secret");
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                assertThat(Files.readString(file, ISO_8859_1)).as("%s", file).doesNotContain("secret");
            }
        }
    }

    @Test
    void aDatabasesTextIsShownOnlyIfItsStateQuotesNoValue() {
        assertThat(Failures.describe(new SQLException("syntax error in tsquery: \"a secret\"", "42601")))
                .endsWith("SQLSTATE 42601");
        assertThat(Failures.describe(new SQLException("relation \"t\" does not exist", "42P01")))
                .endsWith("relation \"t\" does not exist");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSinkThatKeepsAskingForAReplayOrFindsItsDiskFullIsRetriedInPlainSight(boolean replays) {
        AtomicBoolean broken = new AtomicBoolean(true);
        PublisherTest.Store store = new PublisherTest.Store() {
            @Override
            public void write(Change change) {
                if (broken.get()) {
                    throw replays
                            ? new ReplayException("Once more.")
                            : new UncheckedIOException(new IOException("No space left on device"));
                }
                super.write(change);
            }
        };
        source.insert(ORDERS, 1);
        catchUp();
        try (Publisher publisher = instance(store).start()) {
            await().pollInterval(Duration.ofMillis(5))
                    .until(() -> publisher.status().state() == PublisherStatus.State.RETRYING);
            broken.set(false);
            publisher.awaitCaughtUp(Duration.ofMinutes(1));
        }
        assertThat(store.ids()).containsExactly(1);
    }

    @Test
    void aFailureLateInClosingIsStillReported() {
        CompletableFuture<Void> written = new CompletableFuture<>();
        CompletableFuture<Void> cancelled = new CompletableFuture<>();
        source.insert(ORDERS, 1);
        catchUp();
        Publisher publisher = instance(new PublisherTest.Store() {
                    @Override
                    public void write(Change change) {
                        written.complete(null);
                        cancelled.join();
                        throw new IllegalStateException("late");
                    }

                    @Override
                    public void cancel() {
                        cancelled.complete(null);
                    }
                })
                .start();
        written.join();
        publisher.close();

        assertThat(publisher.status().state()).isEqualTo(PublisherStatus.State.FAILED);
        assertThatThrownBy(publisher::await).hasRootCauseMessage("late");
    }

    @Test
    void aListenerThatThrowsCostsNoAlarmAndNoOtherListener() {
        List<String> told = new CopyOnWriteArrayList<>();
        ChangeSink.Callback failing = change -> {
            throw new IOException("broken");
        };
        source.insert(ORDERS, 1);
        catchUp();
        Stream.of("a", "b")
                .forEach(name -> assertThatThrownBy(instance(failing).name(name)::runBatch)
                        .hasRootCauseMessage("broken"));

        try (Monitor monitor = Monitor.builder(log.directory())
                .interval(Duration.ofMillis(10))
                .onAlarm(alarm -> {
                    throw new IllegalStateException("The pager is down");
                })
                .onAlarm(alarm -> told.add(alarm.subject()))
                .start()) {
            await().untilAsserted(() -> assertThat(told).containsExactly("a", "b"));
        }
    }

    @Test
    void aReloadForAFailedInstancePassesOverOnlyThatTable() {
        List<String> seen = new ArrayList<>();
        Supplier<Pipeline> pipeline = () -> Pipeline.builder(directory)
                .readFrom(log)
                .publish("one", change -> {
                    assertThat(change.operation() + " " + change.table().name()).isNotEqualTo("insert orders");
                    seen.add(change.operation() + " " + change.table().name());
                })
                .start();
        catchUp();
        try (Pipeline first = pipeline.get()) {
            first.awaitCaughtUp(PATIENCE);
        }
        source.insert(ORDERS, 1);
        source.insert(NOTES, 2);
        catchUp();
        try (Pipeline failing = pipeline.get()) {
            assertThatThrownBy(() -> failing.awaitCaughtUp(PATIENCE)).hasMessageContaining("insert public.orders");
        }
        assertThatThrownBy(() -> Publisher.builder(log).name("one").reload("public.odres"))
                .hasMessageContaining("reads no table that matches public.odres");

        Publisher.builder(log).name("one").reload("public.orders");
        catchUp();
        for (int run = 0; run < 2; run++) {
            try (Pipeline later = pipeline.get()) {
                later.awaitCaughtUp(PATIENCE);
            }
        }

        assertThat(seen).containsExactly("insert notes", "truncate orders");
    }

    @Test
    void aPipelineOnAnotherDirectorysLogWaitsForThatLoggerAndLeavesNoThread() {
        PublisherTest.Store store = new PublisherTest.Store();
        catchUp();
        ThreadWatch threads = new ThreadWatch();
        try (Pipeline pipeline = Pipeline.builder(directory.resolve("unused"))
                .readFrom(log)
                .publish("one", store)
                .start()) {
            source.commit(out -> {
                Threads.sleep(Deadline.after(Duration.ofMillis(300)));
                out.insert(QueueSource.row(ORDERS, 1));
            });
            pipeline.awaitCaughtUp(PATIENCE);

            assertThat(store.ids()).containsExactly(1);
            assertThat(pipeline.log().state()).isPresent();
            assertThat(pipeline.monitor().snapshot().instances())
                    .map(Snapshot.Instance::name)
                    .containsExactly("one");
            assertThat(threads.started()).isNotEmpty().allMatch(name -> name.startsWith("wakeline-"));
        }
        assertThat(threads.started()).isEmpty();
    }

    @Test
    void aStartThatTheLogHasYetToReachOutlivesRestartsAndResets() {
        Instant start = Instant.now().plus(Duration.ofDays(1));
        PublisherTest.Store told = new PublisherTest.Store();
        PublisherTest.Store reset = new PublisherTest.Store();
        List<Integer> named = new ArrayList<>();
        catchUp();
        instance(told).name("told").from(start).runBatch();
        instance(reset).name("reset").from(start).reset();
        Extraction.builder(log).name("named").from(start).batch().close();

        for (int id = 1; id <= 3; id++) {
            Row row = QueueSource.row(ORDERS, id);
            source.commit(start.plusSeconds(id - 2), out -> out.insert(row));
            catchUp();
            told.checkpoint = Checkpoint.parse(told.checkpoint.toString());
            instance(told).name("told").runBatch();
            instance(reset).name("reset").runBatch();
            try (Extraction changes = Extraction.builder(log).name("named").batch()) {
                named.addAll(Logs.ids(changes));
                changes.commit();
            }
        }

        assertThat(List.of(told.ids(), reset.ids(), named)).containsOnly(List.of(2, 3));
    }

    @Test
    void aCheckFindsTheMapsAndListsThatAStartWouldAndChangesNothing() {
        Path unused = directory.resolve("unused");
        Readiness readiness = Pipeline.builder(unused)
                .source(source)
                .register("public.*")
                .publish(
                        "maps",
                        change -> {},
                        instance -> instance.map(
                                        ExtractionMap.of("public.orders").without("typo"))
                                .map(ExtractionMap.of("public.notes").columns("wrong")))
                .publish("lists", change -> {}, instance -> instance.include("public.odres"))
                .check();

        assertThat(readiness.isReady()).isFalse();
        assertThat(String.join("\n", readiness.instances().get(0).problems())).contains("column typo", "column wrong");
        assertThat(readiness.instances().get(1).warnings()).containsExactly("No table in the log matches public.odres");
        assertThat(unused).doesNotExist();
    }
}
