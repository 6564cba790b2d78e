package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import io.wakeline.cdc.testkit.TestTransaction;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OutboxTest {
    private static final String TABLE = "shop.outbox";
    private static final TableSchema OUTBOX = TableSchema.builder(TABLE)
            .column("id", ValueKind.INT32)
            .column("aggregatetype", ValueKind.TEXT)
            .column("aggregateid", ValueKind.TEXT)
            .column("payload", ValueKind.TEXT)
            .key("id")
            .build();

    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create(
            source -> source.likePostgres()
                    .createTable(OUTBOX)
                    .createTable(TableSchema.builder("shop.other")
                            .column("id", ValueKind.INT32)
                            .key("id")
                            .build()),
            logger -> logger.register(CaptureRegistration.of(TABLE).eventsOnly()));

    private final TestBroker broker = TestBroker.shared();
    private final String prefix =
            "t" + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".";

    private KafkaSink.Builder sink(Outbox outbox) {
        return KafkaSink.builder(broker.address())
                .topicPrefix(prefix)
                .partitions(4)
                .outbox(outbox);
    }

    private List<String> sent(String topics) {
        return broker.records(prefix + topics).stream()
                .map(record -> record.topic().substring(prefix.length()) + " " + text(record.key()) + " "
                        + text(record.value()) + " "
                        + Stream.of(record.headers().toArray())
                                .map(header -> header.key() + "=" + text(header.value()))
                                .toList())
                .toList();
    }

    private static String text(byte[] bytes) {
        return bytes == null ? "null" : new String(bytes, UTF_8);
    }

    @Test
    void eachInsertIsOneMessageAndAnAggregatesEventsShareAPartitionInTheirOrder() {
        cdc.publish(sink(Outbox.of(TABLE)).build());
        cdc.source()
                .begin()
                .insert(TABLE, -1, "customer", "é", null)
                .update(TABLE, -1, "x", "x", "x")
                .delete(TABLE, -1)
                .insert("shop.other", 1)
                .truncate(TABLE)
                .commit();
        IntStream.range(0, 100)
                .forEach(id -> cdc.source().insert(TABLE, id, "order", "o" + id % 10, Integer.toString(id)));
        cdc.awaitCaughtUp();

        assertThat(sent("outbox.event.c")).containsExactly("outbox.event.customer é null [id=-1]");
        List<ConsumerRecord<byte[], byte[]>> orders = broker.records(prefix + "outbox.event.order");
        assertThat(orders).map(ConsumerRecord::partition).contains(0, 1, 2, 3);
        assertThat(orders.stream()
                        .collect(Collectors.groupingBy(record -> text(record.key())))
                        .values())
                .hasSize(10)
                .allSatisfy(events -> {
                    assertThat(events)
                            .map(ConsumerRecord::partition)
                            .containsOnly(events.get(0).partition());
                    assertThat(events)
                            .map(record -> Integer.valueOf(text(record.value())))
                            .hasSize(10)
                            .isSorted();
                });
    }

    @Test
    void aRowCannotNameJustAnyTopicAndOnlyThatRowIsLeftOut() {
        List<String> letters = new CopyOnWriteArrayList<>();
        cdc.publish(
                sink(Outbox.of(TABLE).topicPrefix("")).build(),
                instance -> instance.deadLetters((change, error) -> letters.add(error.getMessage())));
        TestTransaction all = cdc.source().begin();
        List<String> names = Arrays.asList("e.a", "e_a", "../secret", "", null, "wakeline-schemas", "e".repeat(250));
        IntStream.range(0, names.size()).forEach(id -> all.insert(TABLE, id, names.get(id), "k", "v"));
        all.insert(TABLE, 8, "e.a", "k", "x".repeat(2 << 20))
                .insert(TABLE, 9, "e.a", "k", "v")
                .commit();
        cdc.awaitCaughtUp();

        assertThat(sent("e")).containsExactly("e.a k v [id=0]", "e.a k v [id=9]");
        assertThat(letters).hasSize(7).noneMatch(letter -> letter.contains("secret"));
    }

    @Test
    void theTextOfAFunctionsExceptionStaysInTheCause() {
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        Outbox outbox = Outbox.of(TABLE).message(change -> {
            throw new IllegalStateException(change.after().cell("payload").asText());
        });
        cdc.publish(sink(outbox).build(), instance -> instance.deadLetters((change, error) -> errors.add(error)));
        cdc.source().begin().insert(TABLE, 1, "cart", "a", "secret").commit();
        cdc.awaitCaughtUp();

        assertThat(errors).singleElement().satisfies(error -> {
            assertThat(error).hasMessageContaining("IllegalStateException").hasMessageNotContaining("secret");
            assertThat(error).hasRootCauseMessage("secret");
        });
    }

    @Test
    @Tag("slow")
    void anEventWithNoKeyIsTheOnlyOneThatACompactedTopicRefuses() throws Exception {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker.address()))) {
            Topics.create(admin, Topics.compacted(prefix + "outbox.event.cart"));
        }
        List<String> letters = new CopyOnWriteArrayList<>();
        cdc.publish(
                sink(Outbox.of(TABLE)).build(),
                instance -> instance.deadLetters((change, error) -> letters.add(change.key() + error.getMessage())));
        cdc.source()
                .begin()
                .insert(TABLE, 1, "cart", "a", "v")
                .insert(TABLE, 2, "cart", null, "v")
                .insert(TABLE, 3, "cart", "b", "v")
                .commit();
        cdc.awaitCaughtUp();

        assertThat(sent("outbox")).containsExactly("outbox.event.cart a v [id=1]", "outbox.event.cart b v [id=3]");
        assertThat(letters).singleElement().asString().contains("{id=2}", "has no key");
    }

    @Test
    void aFunctionsTopicIsHeldToTheListToo() {
        cdc.publish(sink(Outbox.of(TABLE)
                        .topics("orders")
                        .message(change -> OutboxMessage.of(
                                        change.row().cell("aggregatetype").asText(), null, "{}")
                                .withHeader("from", change.table().name())))
                .build());
        cdc.source().insert(TABLE, 1, "orders", null, null);
        cdc.source().insert(TABLE, 2, "payments", null, null);

        assertThatThrownBy(cdc::awaitCaughtUp).hasMessageContaining("is none of [orders]");
        assertThat(sent("outbox")).containsExactly("outbox.event.orders null {} [from=outbox]");
    }

    @Test
    void whatIsNoOutboxIsRefusedBeforeAnythingIsSent() {
        cdc.awaitCaughtUp();
        assertThat(Pipeline.builder(cdc.directory())
                        .readFrom(cdc.log())
                        .publish(
                                "events",
                                sink(Outbox.of().keyColumn("aggregate_id")).build())
                        .check()
                        .instances()
                        .get(0)
                        .problems())
                .satisfiesExactly(
                        problem -> assertThat(problem).contains("shop.other is not registered with eventsOnly"),
                        problem -> assertThat(problem).contains("shop.outbox has no column aggregate_id"));
        assertThatThrownBy(
                        () -> sink(Outbox.of().topicPrefix("")).topicPrefix("").build())
                .hasMessageContaining("could name any topic");
    }
}
