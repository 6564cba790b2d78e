package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.KeyMapping;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.Readiness;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.extract.TransactionEvent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransactionHandlersTest {
    private static final String ORDERS = "shop.orders";
    private static final String LINES = "shop.lines";
    private static final List<String> BOTH = List.of(ORDERS, LINES);
    private static final KeyMapping<Long> ORDER_IDS =
            KeyMapping.to(Long.class).column(ORDERS, "ID").from(LINES, Line.class, Line::parent);

    record Line(Long parent) {}

    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create(
            source -> BOTH.forEach(table -> source.createTable(TableSchema.builder(table)
                    .column("id", ValueKind.INT64)
                    .column("parent", ValueKind.INT64)
                    .key("id")
                    .build())),
            logger -> {});

    private final List<String> calls = new CopyOnWriteArrayList<>();

    private void placeOrder(long id, int lines) {
        TestTransaction order = cdc.source().begin().insert(ORDERS, id, null);
        IntStream.range(0, lines).forEach(line -> order.insert(LINES, id * 1_000_000 + line, id));
        order.commit();
    }

    private Publisher.Builder instance(Handlers.Builder handlers) {
        cdc.awaitCaughtUp();
        return Publisher.builder(cdc.log())
                .name("mine")
                .sink(handlers.retries(1, Duration.ZERO).build());
    }

    private void note(TransactionEvent transaction) {
        calls.add(transaction.events(ORDERS, Row.class).size() + "+"
                + transaction.events(LINES, Line.class).size() + (transaction.isPartial() ? " partial" : ""));
    }

    @Test
    void eachTransactionIsOneCallAtItsEndWhateverTheCommitsAre() {
        cdc.publish(
                Handlers.builder()
                        .onTransaction(BOTH, this::note)
                        .commitEveryChanges(5)
                        .build(),
                instance -> instance.flushLatency(Duration.ofHours(1)));
        placeOrder(1, 20);
        placeOrder(2, 1);

        await().untilAsserted(() -> assertThat(calls).containsExactly("1+20", "1+1"));
    }

    @Test
    void aTransactionTooLargeForMemoryComesInPartsThatSaySo() {
        placeOrder(1, 60_000);
        placeOrder(2, 1);
        instance(Handlers.builder().onTransaction(BOTH, this::note)).runBatch();

        assertThat(calls).containsExactly("1+50000 partial", "0+10000 partial", "1+1");
    }

    @Test
    void severalTransactionsAreHalvedOnlyBetweenTwoAndTheOneThatFailsIsDeadLetteredWhole() {
        LongStream.rangeClosed(1, 5).forEach(id -> placeOrder(id, (int) id));
        List<Change> rejected = new ArrayList<>();
        instance(Handlers.builder().batchSize(10).onTransactions(BOTH, transactions -> {
                    transactions.forEach(each -> assertThat(each.isPartial()).isFalse());
                    if (transactions.stream().anyMatch(each -> each.events().size() == 3)) {
                        throw new IllegalStateException("no");
                    }
                    calls.add(transactions.stream()
                            .map(each -> each.events().size())
                            .toList()
                            .toString());
                }))
                .flushLatency(Duration.ofHours(1))
                .deadLetters((change, failure) -> rejected.add(change))
                .runBatch();

        assertThat(calls).containsExactly("[2]", "[4, 5]", "[6]");
        assertThat(rejected).hasSize(3);
    }

    @Test
    void aTransactionThatFailsComesWholeAgainAfterARestart() {
        placeOrder(1, 2);
        placeOrder(2, 3);
        AtomicBoolean broken = new AtomicBoolean(true);
        Publisher.Builder instance = instance(Handlers.builder().onTransaction(BOTH, transaction -> {
            if (transaction.events().size() == 4 && broken.get()) {
                throw new IllegalStateException("no");
            }
            note(transaction);
        }));
        assertThatThrownBy(instance::runBatch).hasMessageContaining("failed on the insert shop.orders");

        broken.set(false);
        instance.runBatch();
        assertThat(calls).containsExactly("1+2", "1+3");
    }

    @Test
    void whatIsLeftOfATransactionAfterARestartOrASkipSaysThatItIsPartial() {
        placeOrder(1, 60_000);
        placeOrder(2, 2);
        placeOrder(3, 1);
        Set<Integer> failing = new HashSet<>(List.of(10_000, 3));
        Publisher.Builder instance = instance(Handlers.builder().onTransaction(BOTH, transaction -> {
            if (failing.contains(transaction.events().size())) {
                throw new IllegalStateException("no");
            }
            note(transaction);
        }));
        assertThatThrownBy(instance::runBatch).hasMessageContaining("failed on the insert shop.lines");
        failing.remove(10_000);
        assertThatThrownBy(instance::runBatch).hasMessageContaining("failed on the insert shop.orders");
        instance.skip();
        instance.runBatch();
        assertThat(calls).containsExactly("1+50000 partial", "0+10000 partial", "0+2 partial", "1+1");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void eachDistinctKeyOfATransactionIsOneCall(int lanes) {
        placeOrder(1, 20);
        placeOrder(2, 20);
        cdc.source()
                .begin()
                .update(LINES, 1_000_000L, 2L)
                .delete(LINES, 2_000_000L)
                .insert(LINES, 9L, null)
                .commit();
        cdc.source().begin().truncate(LINES).insert(LINES, 1L, 1L).commit();
        List<RowEvent<Row>> orders = new CopyOnWriteArrayList<>();
        instance(Handlers.builder()
                        .lanes(lanes)
                        .on(ORDERS, Row.class, orders::add)
                        .onKey(ORDER_IDS, event -> calls.add(event.isClear() ? "all" : "order " + event.key())))
                .runBatch();

        assertThat(calls)
                .containsExactlyInAnyOrder("order 1", "order 2", "order 1", "order 2", "all", "order 1")
                .endsWith("all", "order 1");
        assertThat(orders).hasSize(2);
    }

    @Test
    void aKeyThatADeleteDoesNotCarryIsForeseenAndStopsTheInstanceThere() {
        TableSchema notes = TableSchema.builder("shop.notes")
                .column("id", ValueKind.INT64)
                .column("parent", ValueKind.INT64)
                .key("id")
                .identity(List.of("id"), "ALTER TABLE shop.notes REPLICA IDENTITY FULL")
                .build();
        cdc.source().createTable(notes);
        cdc.source().insert("shop.notes", 1L, 7L);
        cdc.source().update("shop.notes", 1L, 8L);
        cdc.source().delete("shop.notes", 1L);
        Handlers.Builder handlers = Handlers.builder()
                .onKey(
                        KeyMapping.to(Long.class).column("shop.notes", "parent"),
                        event -> calls.add("order " + event.key()));

        assertThat(handlers.build().warnings(notes))
                .singleElement()
                .asString()
                .contains("carries only id", "also need parent", "ALTER TABLE shop.notes REPLICA IDENTITY FULL");
        assertThat(Handlers.builder()
                        .on("shop.notes", Row.class, event -> {})
                        .build()
                        .warnings(notes))
                .isEmpty();
        assertThatThrownBy(instance(handlers)::runBatch)
                .hasMessageContainingAll("failed on the delete shop.notes", "Column parent")
                .hasMessageNotContaining("wholeRows");
        assertThat(calls).containsExactly("order 7", "order 8");
    }

    @Test
    void aMistypedKeyColumnIsFoundByTheCheck() {
        Readiness found = Pipeline.builder(DirectSource.temporary("shop", cdc.source(), "shop.*"))
                .publish(
                        "mine",
                        Handlers.builder()
                                .onKey(KeyMapping.to(Long.class).column(LINES, "prent"), event -> {})
                                .build())
                .check();
        assertThat(found.toString()).contains("has no column prent");
    }
}
