package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.google.common.reflect.Reflection;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Alarm;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.logger.Retention;
import io.wakeline.cdc.logger.Verification;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Chunk;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.KeyOrder;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.testkit.testing.ReadingHooks;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who gets a load, and what an operator can do about one. The table has a hundred rows, and a chunk has ten. */
class LoadsTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String TABLE = "shop.items";

    @TempDir
    Path directory;

    private final TestSource source = new TestSource();
    private final ReadingHooks hooks = new ReadingHooks();
    private final Map<String, RecordingSink> sinks = new HashMap<>();

    /** Decides what the source gets in place of each chunk that is asked for. */
    private volatile UnaryOperator<Chunk> aroundChunk = chunk -> chunk;

    @BeforeEach
    void fill() {
        source.createTable(TableSchema.builder(TABLE)
                .column("id", ValueKind.INT32)
                .column("v", ValueKind.TEXT)
                .key("id")
                .build());
        IntStream.range(0, 100).forEach(id -> source.insert(TABLE, id, "old"));
    }

    private Pipeline.Builder pipeline(String... instances) {
        Pipeline.Builder builder = Pipeline.builder(directory)
                .source(hooks.around(source))
                .register("shop.*")
                .logger(logger -> logger.chunkRows(10));
        Stream.of(instances)
                .forEach(name -> builder.publish(name, sinks.computeIfAbsent(name, unused -> new RecordingSink())));
        return builder;
    }

    /** The source, with {@link #aroundChunk} applied. */
    private ChangeSource faultySource() {
        return context -> {
            SourceSession session = source.open(context);
            return replacing(
                    SourceSession.class,
                    session,
                    "chunks",
                    () -> session.chunks().map(reader -> new ChunkReader() {
                        @Override
                        public Reading prepare(long marker, List<Chunk> chunks) {
                            return reader.prepare(
                                    marker, chunks.stream().map(aroundChunk).toList());
                        }

                        @Override
                        public Optional<BitSet> atOrBefore(KeyOrder order, List<Row> keys, Row limit) {
                            return reader.atOrBefore(order, keys, limit);
                        }
                    }));
        };
    }

    private static <T> T replacing(Class<T> type, T target, String name, Supplier<Object> answer) {
        return Reflection.newProxy(type, (self, method, arguments) -> {
            try {
                return method.getName().equals(name)
                        ? answer.get()
                        : method.getName().equals("equals")
                                ? System.identityHashCode(self) == System.identityHashCode(arguments[0])
                                : method.invoke(target, arguments);
            } catch (InvocationTargetException thrown) {
                throw thrown.getCause();
            }
        });
    }

    private static void catchUp(Pipeline.Builder builder) {
        try (Pipeline pipeline = builder.start()) {
            pipeline.awaitCaughtUp(PATIENCE);
        }
    }

    private Map<String, Long> counts(String instance) {
        return sinks.get(instance).changes().stream()
                .collect(Collectors.groupingBy(
                        change -> change.operation() + (change.stale() ? " stale" : ""), Collectors.counting()));
    }

    /** Updates the first row and the last once, in the middle of the next load. */
    private void writeDuringTheLoad() {
        AtomicInteger readings = new AtomicInteger();
        hooks.beforeReading = () -> {
            if (readings.incrementAndGet() == 3) {
                source.begin().update(TABLE, 0, "new").update(TABLE, 99, "new").commit();
                source.lagChunks(available -> available);
            }
        };
    }

    @Test
    void aFirstLoadLeavesOutTheChangesThatALaterChunkCarries() {
        writeDuringTheLoad();
        catchUp(pipeline("one"));

        assertThat(counts("one")).isEqualTo(Map.of("load", 100L, "update", 1L));
        assertThat(sinks.get("one").changes())
                .last()
                .extracting(change -> change.row().toString())
                .isEqualTo("{id=99, v=new}");
    }

    @Test
    void aCursorThatDoesNotAdvanceIsAnErrorAndRepeatsNoRow() {
        aroundChunk = chunk -> replacing(Chunk.class, chunk, "after", Optional::empty);

        try (Pipeline pipeline = pipeline("one").source(faultySource()).start()) {
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE))
                    .hasMessageContainingAll(TABLE, "had passed already");
            assertThat(pipeline.logger().orElseThrow().count(Operation.LOAD)).isEqualTo(10);
        }
    }

    @Test
    @Tag("slow")
    void twoStuckLoadsDoNotKeepAThirdFromStarting() {
        for (String table : List.of("shop.more", "shop.most")) {
            source.createTable(TableSchema.builder(table)
                    .column("id", ValueKind.INT32)
                    .key("id")
                    .build());
            IntStream.range(0, 100).forEach(id -> source.insert(table, id));
        }
        Set<TableName> stuck = ConcurrentHashMap.newKeySet();
        aroundChunk = chunk -> {
            if (chunk.after().isPresent() && (stuck.size() < 2 || stuck.contains(chunk.table()))) {
                stuck.add(chunk.table());
                chunk.postpone("it is locked");
            }
            return chunk;
        };

        try (Pipeline pipeline = pipeline("one").source(faultySource()).start()) {
            await().atMost(PATIENCE).until(() -> pipeline.logger().orElseThrow().count(Operation.LOAD) == 120);
            aroundChunk = chunk -> chunk;
            pipeline.awaitCaughtUp(PATIENCE);
        }

        assertThat(counts("one")).isEqualTo(Map.of("load", 300L));
    }

    @Test
    void aLoadForOneRunningInstanceReachesNoOther() {
        try (Pipeline pipeline = pipeline("one", "other").start()) {
            pipeline.awaitCaughtUp(PATIENCE);
            writeDuringTheLoad();
            Publisher.builder(pipeline.log()).name("one").reload(TABLE);
            pipeline.awaitCaughtUp(PATIENCE);
        }

        assertThat(counts("one")).isEqualTo(Map.of("load", 200L, "truncate", 1L, "update", 1L, "update stale", 1L));
        assertThat(counts("other")).isEqualTo(Map.of("load", 100L, "update", 2L));
        assertThat(Verification.of(directory).isSound()).isTrue();
    }

    @Test
    void anInstanceThatJoinsAfterRetentionGetsALoadOfItsOwn() {
        try (Pipeline pipeline = pipeline("old")
                .logger(logger -> logger.retention(Retention.untilConsumed()))
                .start()) {
            pipeline.awaitCaughtUp(PATIENCE);
            await().until(() ->
                    pipeline.log().state().orElseThrow().groups().get(0).deletedThrough() > 0);
        }
        writeDuringTheLoad();
        catchUp(pipeline("old", "new"));
        catchUp(pipeline("old", "new"));

        assertThat(counts("new")).isEqualTo(Map.of("load", 100L, "truncate", 1L, "update", 1L));
        assertThat(counts("old")).isEqualTo(Map.of("load", 100L, "update", 2L));
    }

    @Test
    void aSlowLoadShowsItsProgressAndCanBeCancelled() {
        catchUp(pipeline("one"));
        try (Pipeline pipeline =
                pipeline("one").logger(logger -> logger.loadRate(2)).start()) {
            LoggerControl control = pipeline.logger().orElseThrow().control();
            assertThatThrownBy(() -> control.cancelLoad(TABLE)).hasMessageContaining("No load has begun");
            control.reload(TABLE);
            await().untilAsserted(() -> assertThat(pipeline.monitor()
                            .snapshot()
                            .logger()
                            .orElseThrow()
                            .activity()
                            .loads())
                    .singleElement()
                    .asString()
                    .matches("shop.items: [1-9]\\d? of about 100 rows, because a load was asked for"));
            control.cancelLoad(TABLE);
            source.update(TABLE, 0, "new");
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE))
                    .hasMessageContainingAll("its load was cancelled", "reload(\"shop.items\")");
            assertThat(counts("one")).containsEntry("update stale", 1L);
        }
        LoggerControl.of(directory).reload(TABLE);
        catchUp(pipeline("one"));
        assertThat(counts("one")).containsEntry("truncate", 2L);
    }

    @Test
    void cancellingOneInstancesLoadLeavesTheTableStaleForItAlone() {
        catchUp(pipeline("one", "other"));
        try (Pipeline pipeline =
                pipeline("one", "other").logger(logger -> logger.loadRate(2)).start()) {
            Publisher.builder(pipeline.log()).name("one").reload(TABLE);
            await().until(() -> counts("one").containsKey("truncate"));
            Publisher.builder(pipeline.log()).name("other").reload(TABLE);
            await().until(() ->
                    pipeline.logger().orElseThrow().status().loads().toString().contains("for other: 0 rows"));
            pipeline.logger().orElseThrow().control().cancelLoad(TABLE);
        }
        source.update(TABLE, 0, "new");
        for (int start = 0; start < 2; start++) {
            assertThatThrownBy(() -> catchUp(pipeline("one", "other"))).hasMessageContaining("stale for instance one");
        }
        assertThat(tableAlarms()).singleElement().asString().contains("stale for instance one", "cancelled");
        assertThat(counts("one")).containsEntry("update stale", 1L);
        assertThat(counts("other")).isEqualTo(Map.of("load", 100L, "update", 1L));

        Publisher.builder(ChangeLog.open(directory)).name("one").reload(TABLE);
        catchUp(pipeline("one", "other"));
        assertThat(counts("one")).containsEntry("truncate", 2L);
    }

    @Test
    void aLoadInDirectModeCanBeCancelledToo() {
        DirectSource direct = DirectSource.of(directory, source, "shop.*").loadRate(2);
        try (Publisher publisher =
                Publisher.builder(direct).name("one").sink(new RecordingSink()).start()) {
            await().until(() -> publisher.status().loads().stream().anyMatch(load -> load.rows() > 0));
            Publisher.builder(direct).name("one").cancelLoad(TABLE);
            assertThatThrownBy(() -> publisher.awaitCaughtUp(PATIENCE)).hasMessageContaining("its load was cancelled");
        }
    }

    @Test
    void aLoadStaysJustAheadOfAConsumerAndLeavesAStuckOneBehind() {
        catchUp(pipeline());
        CompletableFuture<Void> unstuck = new CompletableFuture<>();
        AtomicLong delivered = new AtomicLong();
        AtomicLong furthestAhead = new AtomicLong();
        AtomicReference<ChangeLogger> logger = new AtomicReference<>();
        ChangeSink.Callback slow = change -> {
            LockSupport.parkNanos(2_000_000);
            furthestAhead.accumulateAndGet(logger.get().count(Operation.LOAD) - delivered.incrementAndGet(), Math::max);
        };
        try (Pipeline pipeline = pipeline()
                .publish("slow", slow, Publisher.Builder::fromEnd)
                .publish("stuck", change -> unstuck.join(), Publisher.Builder::fromEnd)
                .start()) {
            logger.set(pipeline.logger().orElseThrow());
            hooks.afterSnapshot = () -> await().pollDelay(Duration.ZERO)
                    .until(() -> logger.get().count(Operation.LOAD) < 20 || delivered.get() > 0);
            logger.get().control().reload(TABLE);
            logger.get().awaitCaughtUp(PATIENCE);
            unstuck.complete(null);
            pipeline.awaitCaughtUp(PATIENCE);
        }
        assertThat(furthestAhead).hasValueLessThanOrEqualTo(50);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCallbackThatFailsNowAndThenGetsThroughALoad(boolean direct) {
        AtomicInteger calls = new AtomicInteger();
        List<Object> ids = new ArrayList<>();
        ChangeSink.Callback callback = change -> {
            if (calls.incrementAndGet() % 7 == 0) {
                throw new RetryableException("Not now.");
            }
            ids.add(change.row().value("id"));
        };
        Pipeline.Builder builder = pipeline().publish("callback", callback);
        catchUp(direct ? builder.readFrom(DirectSource.of(directory, source, "shop.*")) : builder);
        assertThat(ids).hasSize(100).doesNotHaveDuplicates();
    }

    @Test
    void oneThatStopsOnALoadedRowResumesThere() {
        catchUp(pipeline());
        AtomicInteger calls = new AtomicInteger();
        List<Object> ids = new ArrayList<>();
        Publisher.Builder publisher = Publisher.builder(ChangeLog.open(directory))
                .sink(change -> {
                    assertThat(calls.incrementAndGet() % 7).isPositive();
                    ids.add(change.row().value("id"));
                });
        for (int run = 0; run < 20 && ids.size() < 100; run++) {
            Throwable unused = catchThrowable(publisher::runBatch);
        }
        assertThat(ids).hasSize(100).doesNotHaveDuplicates();
    }

    private List<String> tableAlarms() {
        return Monitor.builder(directory).snapshot().alarms().stream()
                .filter(alarm -> alarm.kind() == Alarm.Kind.TABLE)
                .map(Alarm::message)
                .toList();
    }

    @Test
    void aRequestThatIsCancelledBeforeItsLoadLeavesStaleOnlyWhoNeededIt() {
        ChangeSink copy = new ChangeSink() {
            @Override
            public void write(Change change) {}

            @Override
            public boolean keepsState() {
                return true;
            }
        };
        catchUp(pipeline("one").publish("copy", copy));
        ChangeLog log = ChangeLog.open(directory);
        for (String name : List.of("one", "copy")) {
            Publisher.Builder instance =
                    Publisher.builder(log).name(name).sink(name.equals("one") ? sinks.get(name) : copy);
            instance.reload(TABLE);
            assertThatThrownBy(instance::runBatch).hasMessageContaining("has not loaded it again");
        }
        LoggerControl.of(directory).cancelLoad(TABLE);
        source.update(TABLE, 0, "new");

        catchUp(pipeline("one"));
        assertThat(counts("one")).isEqualTo(Map.of("load", 100L, "update", 1L));
        for (int start = 0; start < 2; start++) {
            assertThatThrownBy(() -> catchUp(pipeline().publish("copy", copy)))
                    .hasMessageContaining("stale for instance copy");
        }
        assertThat(tableAlarms()).singleElement().asString().contains("stale for instance copy");

        LoggerControl.of(directory).reload(TABLE);
        catchUp(pipeline("one").publish("copy", copy));
        assertThat(tableAlarms()).isEmpty();
    }

    @Test
    void rowsThatAreInsertedAheadOfALoadDoNotCountAgainstItsRate() {
        AtomicInteger readings = new AtomicInteger();
        hooks.beforeReading = () -> {
            if (readings.incrementAndGet() == 2) {
                IntStream.range(100, 4000).forEach(id -> source.insert(TABLE, id, "new"));
            }
        };
        catchUp(pipeline("one").logger(logger -> logger.chunkRows(40).loadRate(40)));

        assertThat(counts("one")).isEqualTo(Map.of("load", 4000L));
    }

    @Test
    void aRequestOfAStoppedInstanceCanBeTakenBack() {
        catchUp(pipeline("one"));
        Publisher.Builder one = Publisher.builder(ChangeLog.open(directory)).name("one");
        one.reload(TABLE);

        assertThat(one.withdrawReload("shop.other")).isFalse();
        assertThat(one.withdrawReload("shop.*")).isTrue();
        catchUp(pipeline("one"));
        assertThat(counts("one")).isEqualTo(Map.of("load", 100L));
    }

    @Test
    void inDirectModeACancelledLoadRaisesAnAlarm() {
        DirectSource direct = DirectSource.of(directory, source, "shop.*").loadRate(2);
        RecordingSink sink = new RecordingSink();
        try (Publisher publisher =
                Publisher.builder(direct).name("one").sink(sink).start()) {
            await().until(() -> !sink.changes().isEmpty());
            Publisher.builder(direct).name("one").cancelLoad(TABLE);
            await().untilAsserted(() ->
                    assertThat(tableAlarms()).singleElement().asString().contains("Instance one", TABLE, "cancelled"));
        }
    }
}
