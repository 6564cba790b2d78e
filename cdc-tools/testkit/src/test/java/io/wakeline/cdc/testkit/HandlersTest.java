package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.InstanceControl;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.extract.Readiness;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.RetryableException;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HandlersTest {
    private static final String TABLE = "shop.items";
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    record Item(int id, int version) {}

    @RegisterExtension
    final EmbeddedLogger cdc =
            EmbeddedLogger.create(source -> source.likePostgres().createTable(table(TABLE)), logger -> {});

    private final List<Integer> handled = Collections.synchronizedList(new ArrayList<>());

    private static TableSchema table(String name) {
        return TableSchema.builder(name)
                .column("id", ValueKind.INT32)
                .column("version", ValueKind.INT32)
                .key("id")
                .build();
    }

    private void insertInOneTransaction(int count) {
        TestTransaction all = cdc.source().begin();
        IntStream.range(0, count).forEach(id -> all.insert(TABLE, id, 0));
        all.commit();
        cdc.logger().awaitCaughtUp(PATIENCE);
    }

    private Publisher.Builder instance(Handlers.Builder handlers) {
        return Publisher.builder(cdc.log()).name("mine").sink(handlers.build());
    }

    private static List<Integer> upTo(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    private static Handlers.Builder quick() {
        return Handlers.builder().retries(2, Duration.ZERO);
    }

    @Test
    void oneFunctionHearsOfUpsertsDeletesAndClearing() {
        List<String> story = new CopyOnWriteArrayList<>();
        cdc.source().createTable(table("shop.unasked"));
        cdc.publish(Handlers.builder()
                .on(
                        TABLE,
                        Item.class,
                        event -> story.add(
                                switch (event.kind()) {
                                    case UPSERT -> "put " + event.row();
                                    case DELETE -> "remove " + event.key(Integer.class);
                                    case CLEAR -> "clear";
                                }))
                .build());
        cdc.source()
                .begin()
                .insert(TABLE, 1, 0)
                .insert("shop.unasked", 1, 0)
                .updateKey(TABLE, List.of(1), 2, 1)
                .delete(TABLE, 2)
                .truncate(TABLE)
                .commit();
        cdc.awaitCaughtUp();

        assertThat(story)
                .containsExactly(
                        "put Item[id=1, version=0]", "remove 1", "put Item[id=2, version=1]", "remove 2", "clear");
    }

    @Test
    void aHandlerThatReadsADeletedRowFailsHereAsItWouldInProduction() {
        cdc.publish(
                quick().on(TABLE, Item.class, event -> handled.add(event.row().version()))
                        .build());
        cdc.source().begin().insert(TABLE, 1, 0).delete(TABLE, 1).commit();

        assertThatThrownBy(cdc::awaitCaughtUp)
                .hasMessageContainingAll("the delete shop.items", "Item.version", "did not send");
    }

    @Test
    void allLanesWorkAtOnce() {
        CyclicBarrier together = new CyclicBarrier(32);
        insertInOneTransaction(64);
        instance(quick().lanes(32).on(TABLE, Item.class, event -> {
                    together.await(20, TimeUnit.SECONDS);
                    handled.add(event.row().id());
                }))
                .runBatch();

        assertThat(handled).containsExactlyInAnyOrderElementsOf(upTo(64));
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("wakeline-lane-mine"));
    }

    /** Each row counts its versions, through every change of its key. */
    @Test
    void lanesKeepEachRowsOrderAlsoWhenItsKeyChanges() {
        Random random = new Random(1);
        Map<Integer, Integer> rows = new TreeMap<>();
        for (int step = 0; step < 3000; step++) {
            int id = random.nextInt(12);
            int other = random.nextInt(12);
            TestTransaction next = cdc.source().begin();
            if (step % 700 == 699) {
                rows.clear();
                next.truncate(TABLE);
            } else if (rows.putIfAbsent(id, 0) == null) {
                next.insert(TABLE, id, 0);
            } else if (id == other) {
                rows.remove(id);
                next.delete(TABLE, id);
            } else {
                int to = rows.containsKey(other) ? id : other;
                rows.put(to, rows.remove(id) + 1);
                next.updateKey(TABLE, List.of(id), to, rows.get(to));
            }
            next.commit();
        }
        Map<Integer, Integer> copy = new ConcurrentHashMap<>();
        Map<Position, Integer> moving = new ConcurrentHashMap<>();
        cdc.publish(quick().lanes(8)
                .on(TABLE, Item.class, event -> {
                    LockSupport.parkNanos(event.change().position().hashCode() & 0x3ffff);
                    switch (event.kind()) {
                        case CLEAR -> copy.clear();
                        case DELETE -> moving.put(event.change().position(), copy.remove(event.key(Integer.class)));
                        case UPSERT -> {
                            Integer before =
                                    copy.put(event.row().id(), event.row().version());
                            assertThat(
                                            before != null
                                                    ? before
                                                    : moving.getOrDefault(
                                                            event.change().position(), -1))
                                    .isEqualTo(event.row().version() - 1);
                        }
                    }
                })
                .build());
        cdc.awaitCaughtUp();

        assertThat(copy).isEqualTo(rows);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8})
    void afterItsRetriesItStopsAtTheChangeAndARestartBeginsThere(int lanes) {
        AtomicInteger failures = new AtomicInteger();
        insertInOneTransaction(500);
        Publisher.Builder failing = instance(quick().lanes(lanes).on(TABLE, Item.class, event -> {
            if (event.row().id() == 300) {
                throw new IOException("failure " + failures.incrementAndGet());
            }
            handled.add(event.row().id());
        }));
        assertThatThrownBy(failing::runBatch)
                .hasMessageContaining("the insert shop.items")
                .hasRootCauseMessage("failure 3")
                .hasRootCauseInstanceOf(IOException.class);
        assertThat(handled).containsAll(upTo(300)).doesNotHaveDuplicates();

        handled.clear();
        InstanceControl.of(cdc.log(), "mine").skip();
        failing.runBatch();
        assertThat(handled).containsExactlyInAnyOrderElementsOf(upTo(500).subList(301, 500));
    }

    @Test
    void itCommitsInsideALargeTransaction() {
        insertInOneTransaction(350);
        Handlers.Handler<RowEvent<Item>> crashes = event -> {
            if (event.row().id() == 250) {
                throw new OutOfMemoryError("on purpose");
            }
        };
        assertThatThrownBy(instance(quick().commitEveryChanges(100).on(TABLE, Item.class, crashes))::runBatch)
                .hasRootCauseMessage("on purpose");

        instance(quick().on(TABLE, Item.class, event -> handled.add(event.row().id())))
                .runBatch();
        assertThat(handled.get(0)).isBetween(150, 250);
        assertThat(handled).endsWith(349);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFlakyHandlerGetsThroughALoadWithNoRowTwice(boolean direct) {
        insertInOneTransaction(3000);
        AtomicInteger calls = new AtomicInteger();
        ChangeSink sink = quick().commitEveryChanges(100)
                .on(TABLE, Item.class, event -> {
                    if (calls.incrementAndGet() % 100 == 0) {
                        throw calls.get() % 200 == 0 ? new RetryableException("Down.") : new IllegalStateException();
                    } else if (event.change().operation() == Operation.LOAD) {
                        handled.add(event.row().id());
                    }
                })
                .build();
        cdc.logger().control().reload(TABLE);
        cdc.logger().awaitCaughtUp(PATIENCE);
        (direct
                        ? Publisher.builder(DirectSource.of(cdc.directory(), cdc.source(), "*.*"))
                        : Publisher.builder(cdc.log()))
                .sink(sink)
                .runBatch();

        assertThat(handled).isEqualTo(upTo(3000));
    }

    @Test
    void aBatchIsHalvedUntilTheBadChangeIsAloneAndThatOneIsADeadLetter() {
        insertInOneTransaction(250);
        List<Integer> sizes = new ArrayList<>();
        List<String> letters = new ArrayList<>();
        instance(quick().batchSize(100).onBatch(TABLE, Item.class, events -> {
                    sizes.add(events.size());
                    if (events.stream().anyMatch(event -> event.row().id() == 120)) {
                        throw new IllegalArgumentException("bad");
                    }
                    events.forEach(event -> handled.add(event.row().id()));
                }))
                .deadLetters((change, error) -> letters.add(change.key() + " " + error))
                .runBatch();

        assertThat(sizes).startsWith(100, 100, 50).endsWith(50);
        assertThat(handled).isEqualTo(upTo(250).stream().filter(id -> id != 120).toList());
        assertThat(letters).containsExactly("{id=120} java.lang.IllegalArgumentException: bad");
    }

    @Test
    void aFailureLeavesNoEarlierChangeBehindInAnotherTablesBatch() {
        cdc.source().createTable(table("shop.other"));
        cdc.source()
                .begin()
                .insert(TABLE, 0, 0)
                .insert("shop.other", 1, 0)
                .insert(TABLE, 2, 0)
                .commit();
        cdc.awaitCaughtUp();
        Handlers.Builder handlers = quick().onBatch(
                        TABLE,
                        Item.class,
                        events ->
                                events.forEach(event -> handled.add(event.row().id())))
                .on("shop.other", Item.class, event -> event.key(UUID.class));

        assertThatThrownBy(instance(handlers)::runBatch).hasMessageContaining("shop.other");
        assertThat(handled).containsExactly(0);
    }

    @Test
    void whatIsOutOfReachIsNoDeadLetterAndDoesNotHoldUpClosing() {
        insertInOneTransaction(1);
        AtomicInteger calls = new AtomicInteger();
        List<Change> letters = new CopyOnWriteArrayList<>();
        try (Publisher publisher = instance(quick().lanes(2).on(TABLE, Item.class, event -> {
                    calls.incrementAndGet();
                    throw new RetryableException("The index is down.");
                }))
                .deadLetters((change, error) -> letters.add(change))
                .start()) {
            await().until(() -> calls.get() > 4);
            assertThat(publisher.status().state()).isEqualTo(PublisherStatus.State.RETRYING);
            publisher.close();
            assertThat(publisher.status().state()).isEqualTo(PublisherStatus.State.STOPPED);
        }
        assertThat(letters).isEmpty();
        instance(quick().on(TABLE, Item.class, event -> handled.add(event.row().id())))
                .runBatch();
        assertThat(handled).containsExactly(0);
    }

    @Test
    void aTransformThatFailsLeavesNoEarlierChangeInABatch() {
        insertInOneTransaction(3);
        Publisher.Builder failing = instance(quick().onBatch(
                                TABLE,
                                Item.class,
                                events -> events.forEach(
                                        event -> handled.add(event.row().id()))))
                .filter(change -> 1 / (2 - change.row().cell("id").asLong()) >= 0);

        assertThatThrownBy(failing::runBatch).hasMessageContaining("filter or transform");
        assertThat(handled).containsExactly(0, 1);
    }

    @Test
    void aHandlerInALaneMayCloseItsOwnPublisher() {
        CompletableFuture<Publisher> own = new CompletableFuture<>();
        own.complete(instance(quick().lanes(2)
                        .on(TABLE, Item.class, event -> own.join().close()))
                .start());
        insertInOneTransaction(1);

        await().until(() -> own.join().status().state() == PublisherStatus.State.STOPPED);
    }

    @Test
    void keysThatTheSourceTakesForOneShareTheirOrder() {
        cdc.source()
                .createTable(TableSchema.builder("shop.n")
                        .column("id", ValueKind.DECIMAL)
                        .key("id")
                        .build());
        cdc.source()
                .begin()
                .insert("shop.n", new BigDecimal("1.0"))
                .delete("shop.n", new BigDecimal("1.0"))
                .insert("shop.n", new BigDecimal("1.00"))
                .commit();
        List<RowEvent.Kind> kinds = new CopyOnWriteArrayList<>();
        cdc.publish(quick().lanes(2)
                .on("shop.n", Row.class, event -> {
                    Thread.sleep(event.kind() == RowEvent.Kind.DELETE ? 100 : 0);
                    kinds.add(event.kind());
                })
                .build());
        cdc.awaitCaughtUp();

        assertThat(kinds).endsWith(RowEvent.Kind.DELETE, RowEvent.Kind.UPSERT);
    }

    @Test
    void aCheckNamesARecordThatDoesNotFitAndATableThatIsNotThere() {
        record Wrong(UUID version) {}
        cdc.awaitCaughtUp();
        Readiness.Instance found = Pipeline.builder(cdc.directory())
                .readFrom(cdc.log())
                .publish(
                        "mine",
                        quick().on(TABLE, Wrong.class, event -> {})
                                .on("shop.tyop", Row.class, event -> {})
                                .build())
                .check()
                .instances()
                .get(0);

        assertThat(found.problems())
                .singleElement()
                .asString()
                .contains("Column version of shop.items does not fit Wrong.version");
        assertThat(found.warnings()).containsExactly("No table in the log matches shop.tyop");
        assertThatThrownBy(() -> quick().on("shop.*", Row.class, event -> {})
                        .on(TABLE, Item.class, event -> {})
                        .lanes(0)
                        .build())
                .hasMessageContainingAll("would never be called", "lanes");
    }
}
