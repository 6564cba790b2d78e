package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpServer;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.avro.AvroFormat;
import io.wakeline.cdc.avro.AvroLayout;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.testing.Programs;
import io.wakeline.cdc.testing.ThreadWatch;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import io.wakeline.cdc.testkit.TestTransaction;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KafkaSinkTest {
    private static final String TABLE = "shop.items";
    private static final String HOSTILE = "\"'\r\n\1]]>../😀";
    private static final TableSchema ITEMS = TableSchema.builder(TABLE)
            .column("id", ValueKind.INT32)
            .column("name", ValueKind.TEXT)
            .key("id")
            .build();

    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create(source -> source.createTable(ITEMS), logger -> {});

    private final TestBroker broker = TestBroker.shared();
    private final String prefix =
            "t" + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".";
    private final KafkaDecoder decoder = KafkaDecoder.fromKafka(Map.of("bootstrap.servers", broker.address()));

    private KafkaSink.Builder sink() {
        return KafkaSink.builder(broker.address()).topicPrefix(prefix);
    }

    private void publish(KafkaSink.Builder sink) {
        cdc.publish(sink.build());
        cdc.awaitCaughtUp();
    }

    @Test
    void aKeyKeepsToItsPartitionAndAChangedOneIsRetired() {
        IntStream.range(0, 20).forEach(id -> cdc.source().insert(TABLE, id, "a"));
        cdc.source()
                .alterTable(TableSchema.builder(TABLE)
                        .column("number", ValueKind.INT64)
                        .column("name", ValueKind.TEXT)
                        .key("number")
                        .build());
        cdc.source()
                .begin()
                .updateKey(TABLE, List.of(7), 77, "moved")
                .truncate(TABLE)
                .commit();
        publish(sink().partitions(4).tombstones());

        Map<Integer, List<String>> partitions = broker.records(prefix).stream()
                .collect(Collectors.groupingBy(
                        ConsumerRecord::partition,
                        Collectors.mapping(
                                record -> new String(record.key(), UTF_8)
                                        + decoder.decode(record)
                                                .map(message -> message.get("INFA_OP_TYPE"))
                                                .orElse("tombstone"),
                                Collectors.toList())));

        assertThat(partitions.values())
                .hasSize(4)
                .allSatisfy(messages -> assertThat(messages).endsWith("{}TRUNCATE_EVENT"))
                .anySatisfy(messages -> assertThat(messages)
                        .containsSubsequence("{\"id\":7}INSERT_EVENT", "{\"id\":7}DELETE_EVENT", "{\"id\":7}tombstone"))
                .anySatisfy(messages -> assertThat(messages).contains("{\"id\":77}UPDATE_EVENT"));
    }

    @Test
    void topicNamesAreLegalAndNeverCollide() {
        Routing routing = new Routing(null, "", Optional.empty(), false, null);

        assertThat(Stream.of(
                                "a_b.c",
                                "a.b_c",
                                "\"a.b\".c",
                                "a-5fb.c",
                                "\"../\".名",
                                "a." + "名".repeat(60),
                                "a." + "名".repeat(61))
                        .map(TableName::parse)
                        .map(routing::topicOf))
                .allMatch(topic -> topic.matches("[\\w.-]{1,249}"))
                .map(topic -> topic.replace('.', '_'))
                .doesNotHaveDuplicates();
    }

    @Test
    void anOversizedRecordStopsByTableAndPositionAfterAllBeforeIt() {
        cdc.source().insert(TABLE, 1, "small");
        cdc.source().insert(TABLE, 2, "x".repeat(2 << 20));

        assertThatThrownBy(() -> publish(sink().topic(prefix + "all")))
                .hasMessageContainingAll("the change to shop.items at position 000000000003", "max.request.size");
        assertThat(broker.records(prefix))
                .map(record -> new String(record.key(), UTF_8))
                .containsExactly("{\"table\":\"shop.items\",\"key\":{\"id\":1}}");
    }

    @Test
    void aSecondPublisherFencesTheFirst() throws IOException {
        publish(sink());
        ChangeSink rival = sink().build();
        rival.open(new SinkContext(cdc.log().state().orElseThrow().id(), "instance0", cdc.directory()));
        rival.close();
        cdc.source().insert(TABLE, 1, "a");

        assertThatThrownBy(cdc::awaitCaughtUp).hasMessageContaining("has taken over, and fenced this one");
        assertThat(broker.records(prefix)).isEmpty();
    }

    @Test
    void aTransactionTooLongForTheTimeLimitIsSplitAndStillComesOnce() {
        TestTransaction transaction = cdc.source().begin();
        IntStream.range(0, 30).forEach(id -> transaction.insert(TABLE, id, "a"));
        transaction.commit();
        cdc.publish(
                sink().property("transaction.timeout.ms", "1000").build(),
                settings -> settings.transform(slowly -> {
                    LockSupport.parkNanos(50_000_000);
                    return slowly;
                }));
        cdc.awaitCaughtUp();

        List<ConsumerRecord<byte[], byte[]>> records = broker.records(prefix);
        assertThat(records)
                .map(record -> decoder.decode(record).orElseThrow().get("id"))
                .isEqualTo(IntStream.range(0, 30).boxed().toList());
        assertThat(records.get(29).offset()).as("commit markers take offsets").isGreaterThan(29);
    }

    @Test
    void writesDebeziumsEnvelopeAndRefusesPartialRows() throws IOException {
        cdc.source()
                .begin()
                .insert(TABLE, 1, HOSTILE)
                .update(TABLE, 1, null)
                .updateKey(TABLE, List.of(1), 2, "b")
                .commit();
        publish(sink().debeziumJson());
        List<String> messages = new ArrayList<>();
        for (ConsumerRecord<byte[], byte[]> record : broker.records(prefix)) {
            JsonNode message = new ObjectMapper().readTree(record.value());
            messages.add(message.get("op").asText() + message.at("/before/id") + " "
                    + message.at("/after/name").asText() + " "
                    + message.at("/source/table").asText());
        }
        assertThat(messages).containsExactly("c " + HOSTILE + " items", "u1 null items", "d1  items", "c b items");

        cdc.source()
                .alterTable(
                        ITEMS.toBuilder().identity(List.of("id"), "THE REMEDY").build());
        cdc.source().delete(TABLE, 2);
        assertThatThrownBy(cdc::awaitCaughtUp)
                .hasMessageContainingAll("needs whole rows", "Run at the source: THE REMEDY", ".wholeRows()");
    }

    @Test
    void partialTablesAreAllNamedAndTheirRemedyLosesNothingOfAnother() {
        List<TableSchema> partial = Stream.of("shop.a", "shop.b")
                .map(name -> TableSchema.builder(name)
                        .column("id", ValueKind.INT32)
                        .key("id")
                        .identity(List.of("id"), "MEND " + name)
                        .build())
                .toList();
        partial.forEach(
                table -> cdc.source().createTable(table).insert(table.table().toString(), 1));
        cdc.source().insert(TABLE, 7, "of another table");
        cdc.awaitCaughtUp();
        Supplier<Pipeline.Builder> pipeline = () -> Pipeline.builder(cdc.directory())
                .readFrom(cdc.log())
                .publish("json", sink().debeziumJson().build());
        Runnable run = () -> {
            try (Pipeline running = pipeline.get().start()) {
                running.awaitCaughtUp(Duration.ofMinutes(1));
            }
        };
        String[] said = {"source: MEND shop.a", "source: MEND shop.b", "name(\"json\").reload(\"shop.a\", \"shop.b\")"};
        assertThat(String.join("\n", pipeline.get().check().instances().get(0).problems()))
                .contains(said);
        assertThatThrownBy(run::run).hasMessageContainingAll(said);

        partial.forEach(table -> cdc.source()
                .alterTable(table.toBuilder().identity(List.of(), "").build()));
        Publisher.builder(cdc.log()).name("json").reload("shop.a", "shop.b");
        run.run();

        for (String table : List.of("a", "b", "items")) {
            assertThat(broker.records(prefix + "shop." + table))
                    .noneMatch(record -> new String(record.value(), UTF_8).contains("\"op\":\"t\""))
                    .anyMatch(record -> new String(record.value(), UTF_8).matches(".*\"after\":\\{\"id\":[17].*"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"key:a/b+c@d", "key:a%2Fb+c%40d"})
    void aRegistrysSecretMayHoldAnyCharacter(String login) throws IOException {
        List<String> logins = new CopyOnWriteArrayList<>();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            logins.add(exchange.getRequestHeaders().getFirst("Authorization"));
            exchange.sendResponseHeaders(401, -1);
            exchange.close();
        });
        server.start();
        try {
            assertThat(new SchemaRegistry("http://" + login + "@127.0.0.1:"
                                    + server.getAddress().getPort())
                            .problems())
                    .singleElement()
                    .asString()
                    .contains("401")
                    .doesNotContain("b+c");
            assertThat(logins)
                    .containsOnly("Basic " + Base64.getEncoder().encodeToString("key:a/b+c@d".getBytes(UTF_8)));
        } finally {
            server.stop(0);
        }
    }

    @ParameterizedTest
    @CsvSource({"408, true", "429, true", "503, true", "401, false", "409, false"})
    void onlyARegistrysTransientAnswersAreRetried(int status, boolean retried) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(status, -1);
            exchange.close();
        });
        server.start();
        try {
            SchemaRegistry registry =
                    new SchemaRegistry("http://127.0.0.1:" + server.getAddress().getPort());
            assertThatThrownBy(() -> registry.register("subject", "\"int\""))
                    .hasMessageContaining("answered " + status)
                    .matches(failure -> (failure instanceof RetryableException) == retried);
        } finally {
            server.stop(0);
        }
    }

    @Test
    void closingEndsTheClientsThreads() {
        ThreadWatch threads = new ThreadWatch();
        try (Publisher publisher = cdc.publish(sink().build())) {
            cdc.awaitCaughtUp();
            assertThat(threads.started()).anyMatch(name -> name.startsWith("kafka-producer"));
        }
        await().untilAsserted(() ->
                assertThat(threads.started()).noneMatch(name -> name.matches("wakeline.*|kafka-(producer|admin).*")));
    }

    @Test
    void kcatAndPythonDecodeEveryLayout() throws IOException {
        Programs.require("kcat", "kcat -V");
        Programs.require("python3-avro", "/usr/bin/python3 -c 'import avro'");
        cdc.source().insert(TABLE, 1, HOSTILE);
        List<String> command = new ArrayList<>(List.of(
                "/usr/bin/python3",
                Path.of("src/test/resources/decode.py").toAbsolutePath().toString(),
                broker.address()));
        for (AvroLayout layout : AvroLayout.values()) {
            for (AvroFormat format : List.of(
                    AvroFormat.of(layout),
                    AvroFormat.of(layout).inWrapper(),
                    AvroFormat.of(layout).inJson())) {
                command.add(prefix + command.size());
                cdc.publish(sink().avro(format)
                        .topic(command.get(command.size() - 1))
                        .build());
            }
        }
        cdc.awaitCaughtUp();

        assertThat(Programs.start(cdc.directory(), command).succeed().out().lines())
                .hasSize(9)
                .allSatisfy(line ->
                        assertThat(line).contains("INSERT_EVENT", "\"\\\"'\\r\\n\\u0001]]>../\\ud83d\\ude00\""));
    }

    @Test
    void registersAndLooksUpSchemasInARealRegistry() throws IOException {
        try (TestRegistry registry = new TestRegistry(cdc.directory())) {
            cdc.source().insert(TABLE, 1, HOSTILE);
            publish(sink().schemaRegistry(registry.url()));
            assertThat(KafkaDecoder.fromRegistry(registry.url())
                            .decode(broker.records(prefix).get(0))
                            .orElseThrow()
                            .get("name"))
                    .hasToString(HOSTILE);
        }
    }
}
