package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.io.Resources;
import io.apicurio.registry.utils.converter.avro.AvroData;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.kafka.testing.DebeziumConnector;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs Debezium's real connector beside the sink, on one PostgreSQL and one Kafka. */
@Tag("slow")
class SameAsDebeziumTest {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int PARTITIONS = 5;
    private static final List<String> TIMES = List.of("ts_ms", "ts_us", "ts_ns");

    private final TestDatabase db = TestServer.shared().newDatabase("encoding 'UTF8' template template0");
    private final TestBroker broker = TestBroker.shared();
    private final String name = "shop_" + db.name();

    @TempDir
    Path folder;

    @AfterEach
    void dropSlots() {
        db.close();
    }

    @ParameterizedTest
    @CsvSource({"PRECISE, BOTH", "STRING, NONE", "DOUBLE, VALUE"})
    void keysValuesAndPartitionsAreTheSameInJson(DebeziumFormat.Decimals decimals, DebeziumFormat.Schemas schemas)
            throws IOException {
        DebeziumFormat format =
                DebeziumFormat.json().replacing(name).decimals(decimals).schemas(schemas);
        compare(
                Map.of("decimal.handling.mode", decimals.name().toLowerCase(Locale.ROOT)),
                DebeziumConnector.json(schemas == DebeziumFormat.Schemas.BOTH),
                DebeziumConnector.json(schemas != DebeziumFormat.Schemas.NONE),
                sink().debezium(format),
                record -> tree(new String(record.value(), UTF_8)));
    }

    /** Apicurio's converter stands in for Confluent's, from which it comes.  */
    @Test
    void soAreTheyInAvroThroughARegistry() throws IOException {
        try (TestRegistry server = new TestRegistry(folder)) {
            SchemaRegistry registry = new SchemaRegistry(server.url());
            await().atMost(PATIENCE).until(() -> registry.problems().isEmpty());
            KafkaDecoder decoder = KafkaDecoder.fromRegistry(server.url());
            compare(
                    Map.of("schema.name.adjustment.mode", "avro"),
                    avro(registry, "-key"),
                    avro(registry, "-value"),
                    sink().debezium(DebeziumFormat.avro().replacing(name)).schemaRegistry(server.url()),
                    record -> decoder.decode(record)
                            .map(value -> JSON.createObjectNode()
                                    .<ObjectNode>set(
                                            "schema", tree(value.getSchema().toString()))
                                    .<JsonNode>set("payload", tree(value.toString())))
                            .orElseThrow());
        }
    }

    /** The steps of the manual, while the table is written to. */
    @Test
    void aRunningConnectorIsReplacedWithNoGap() throws Exception {
        db.run("create table t (id serial primary key, n int); insert into t (n) select 0 from generate_series(1, 20)");
        AtomicBoolean writing = new AtomicBoolean(true);
        CompletableFuture<Void> writes;
        Path offsets = folder.resolve("offsets");
        DebeziumConnector.Output output = new DebeziumConnector.Output(
                broker.address(), "", PARTITIONS, DebeziumConnector.json(true), DebeziumConnector.json(true));
        Pipeline.Builder pipeline = Pipeline.builder(folder.resolve("log"))
                .source(db.source().build())
                .register(CaptureRegistration.of("public.t").wholeRows());
        try (DebeziumConnector connector =
                new DebeziumConnector(db, name, offsets, Map.of("offset.flush.interval.ms", "100"), output)) {
            await().atMost(PATIENCE).until(() -> connector.sent() == 20);
            writes = CompletableFuture.runAsync(() -> {
                for (int n = 0; writing.get(); n++) {
                    db.run("update t set n = n + 1 where id = " + (n % 20 + 1));
                }
            });
            try (Pipeline alone = pipeline.start()) {
                alone.awaitCaughtUp(PATIENCE);
                Instant caughtUp = Instant.now();
                await().atMost(PATIENCE)
                        .ignoreExceptions()
                        .until(() -> timeIn(offsets).isAfter(caughtUp));
            }
        }
        Instant stopped = timeIn(offsets);
        try (Pipeline running = pipeline.publish(
                        "kafka",
                        sink().debezium(DebeziumFormat.json().replacing(name)).build(),
                        instance -> instance.from(stopped))
                .start()) {
            running.awaitCaughtUp(PATIENCE);
            writing.set(false);
            writes.get();
            running.awaitCaughtUp(PATIENCE);
        }

        List<ConsumerRecord<byte[], byte[]>> records = broker.records(name);
        Map<String, List<Integer>> counts = new HashMap<>();
        records.forEach(record -> counts.computeIfAbsent(
                        record.partition() + new String(record.key(), UTF_8), key -> new ArrayList<>())
                .add(tree(new String(record.value(), UTF_8))
                        .at("/payload/after/n")
                        .asInt()));
        assertThat(counts).as("each key has stayed in its partition").hasSize(20);
        assertThat(counts.values()).allSatisfy(seen -> assertThat(seen).isSorted());
        int written = Integer.parseInt(db.value("select sum(n + 1) from t"));
        assertThat(counts.values().stream()
                        .mapToLong(seen -> seen.stream().distinct().count())
                        .sum())
                .isEqualTo(written);
        assertThat(records).as("one transaction comes twice").hasSize(written + 1);
    }

    private static Instant timeIn(Path offsets) throws IOException {
        String micros = Pattern.compile("\"ts_usec\":(\\d+)")
                .matcher(Files.readString(offsets, ISO_8859_1))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        return Instant.EPOCH.plus(Long.parseLong(micros), ChronoUnit.MICROS);
    }

    private KafkaSink.Builder sink() {
        return KafkaSink.builder(broker.address()).partitions(PARTITIONS);
    }

    private void compare(
            Map<String, String> settings,
            DebeziumConnector.Converter keys,
            DebeziumConnector.Converter values,
            KafkaSink.Builder sink,
            Function<ConsumerRecord<byte[], byte[]>, JsonNode> reader)
            throws IOException {
        String[] script = Resources.toString(Resources.getResource("every-type.sql"), UTF_8)
                .split("-- The rows.", -1);
        // With whole old rows, PostgreSQL 18 refuses to update a table whose generated column is not published.
        db.run(
                db.version() < 18 ? script[0] : script[0].replaceAll(",\\s+twice .*", ""),
                "create publication dbz_publication for all tables");
        db.run("select pg_create_logical_replication_slot('" + name + "', 'pgoutput')");
        Map<String, String> all = new HashMap<>(settings);
        all.put("snapshot.mode", "no_data");
        Pipeline.Builder logger = Pipeline.builder(folder.resolve("log"))
                .source(db.source().build())
                .register("*.*");
        try (Pipeline pipeline = logger.start()) {
            pipeline.awaitCaughtUp(PATIENCE);
            db.run(
                    script[1],
                    "update sales_eu.every set i4 = 5; update sales_eu.every set id = 100 where id = 1; delete from \"odd name\"");
            // JSON with a schema refuses these, since Kafka Connect would read them as zero. That mode has none.
            if ("string".equals(settings.get("decimal.handling.mode"))) {
                db.run(
                        "insert into sales_eu.every (num, f4, f8) select n, n, n from unnest('{NaN,Infinity,-Infinity}'::numeric[]) n");
            }
            db.run("insert into keyless values (2)");
        }
        try (DebeziumConnector connector = new DebeziumConnector(
                db,
                name,
                folder.resolve("offsets"),
                all,
                new DebeziumConnector.Output(broker.address(), "theirs.", PARTITIONS, keys, values))) {
            await().atMost(PATIENCE)
                    .until(() -> connector.sent() > 0
                            && broker.records("theirs." + name + ".public.keyless")
                                            .size()
                                    == 2);
        }
        try (Pipeline pipeline = logger.publish("kafka", sink.build()).start()) {
            pipeline.awaitCaughtUp(PATIENCE);
        }
        Map<String, JsonNode> ours = messages("", reader);
        Map<String, JsonNode> theirs = messages("theirs.", reader);
        assertThat(ours.keySet()).hasSizeGreaterThan(70).isEqualTo(theirs.keySet());
        List<String> differences = new ArrayList<>();
        ours.forEach((place, message) -> differences("", message, theirs.get(place), differences));
        assertThat(differences.stream().distinct()).isEmpty();
    }

    /** Under topic, partition and place in it. Messages with no key may be in any partition. */
    private Map<String, JsonNode> messages(String prefix, Function<ConsumerRecord<byte[], byte[]>, JsonNode> reader) {
        Map<String, Integer> counts = new HashMap<>();
        Map<String, JsonNode> messages = new TreeMap<>();
        for (ConsumerRecord<byte[], byte[]> record : broker.records(prefix + name + ".")) {
            ObjectNode message = JSON.createObjectNode()
                    .put("key", record.key() == null ? null : new String(record.key(), ISO_8859_1));
            message.put(
                    "headers",
                    StreamSupport.stream(record.headers().spliterator(), false)
                            .filter(header -> !header.key().startsWith("__debezium.context"))
                            .map(header -> header.key() + new String(header.value(), UTF_8))
                            .collect(Collectors.joining()));
            if (record.value() != null) {
                JsonNode value = reader.apply(record);
                ObjectNode payload = (ObjectNode) (value.has("payload") ? value.get("payload") : value);
                TIMES.forEach(time -> payload.put(time, payload.get(time).isNumber()));
                ObjectNode source = (ObjectNode) payload.get("source");
                source.put("lsn", source.get("lsn").isNumber())
                        .put("sequence", tree(source.get("sequence").asText()).size());
                message.set("value", value);
            }
            String partition =
                    record.topic().substring(prefix.length()) + "/" + (record.key() == null ? "" : record.partition());
            messages.put(partition + "/" + counts.merge(partition, 1, Integer::sum), message);
        }
        return messages;
    }

    private static void differences(String path, JsonNode ours, JsonNode theirs, List<String> found) {
        if (Stream.of("field", "name")
                .anyMatch(label -> ours.path(label).asText().equals("aen"))) {
            // Only our schema lets an enum array hold NULL.
            return;
        } else if (ours.isObject() && ours.size() == theirs.size()) {
            ours.properties()
                    .forEach(field -> differences(
                            path + "/" + field.getKey(), field.getValue(), theirs.path(field.getKey()), found));
        } else if (ours.isArray() && ours.size() == theirs.size()) {
            for (int index = 0; index < ours.size(); index++) {
                differences(path + "/" + index, ours.get(index), theirs.path(index), found);
            }
        } else if (!ours.equals(theirs)) {
            found.add(path + " is " + ours + ", and Debezium's is " + theirs);
        }
    }

    private static DebeziumConnector.Converter avro(SchemaRegistry registry, String ending) {
        AvroData data = new AvroData(100);
        return (topic, schema, value) -> {
            Schema avro = data.fromConnectSchema(schema);
            ByteWriter out = new ByteWriter();
            out.write(0);
            out.writeInt(registry.register(topic + ending, avro.toString()));
            try {
                new GenericDatumWriter<>(avro)
                        .write(
                                data.fromConnectData(schema, value),
                                EncoderFactory.get().directBinaryEncoder(out, null));
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
            return out.toByteArray();
        };
    }

    private static JsonNode tree(String json) {
        try {
            return JSON.readTree(json);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
