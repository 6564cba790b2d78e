package io.wakeline.cdc.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.avro.AvroFileSink;
import io.wakeline.cdc.avro.SchemaCache;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.files.FileSinks;
import io.wakeline.cdc.jdbc.JdbcSink;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.kafka.KafkaDecoder;
import io.wakeline.cdc.kafka.KafkaSink;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.Verification;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testing.Released;
import io.wakeline.cdc.testkit.TestSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What users stored with a release opens whole. {@link #main} wrote the folder {@code format-1} on the classes of 0.1.0
 * (commit 8f02b42), and {@code format-2} on those of 0.2.0 (commit e051616). Neither is ever written again.
 */
class ReleasedStateTest {
    static final String TABLE = "shop.items";
    private static final TableSchema ITEMS = TableSchema.builder(TABLE)
            .column("id", ValueKind.INT32)
            .column("name", ValueKind.TEXT)
            .key("id")
            .build();
    private static final TableSchema NOTED =
            ITEMS.toBuilder().column("note", ValueKind.TEXT).build();

    @TempDir
    Path folder;

    private String topicPrefix = "released2.";
    private final TestSource source = new TestSource();
    private final List<Object> called = new CopyOnWriteArrayList<>();

    /** Writes the state of the classes at hand into an empty folder. */
    public static void main(String[] arguments) throws Exception {
        ReleasedStateTest writer = new ReleasedStateTest();
        writer.folder = Path.of(arguments[0]);
        history(writer.source, writer::catchUp);
        writer.readNamed();
        StoredTopics.save(writer.folder.resolve("kafka.json"));
        System.exit(0);
    }

    /** What the source had committed when the release stopped. */
    static void history(TestSource source, Runnable catchUp) {
        source.createTable(ITEMS).insert(TABLE, 1, "loaded");
        catchUp.run();
        source.alterTable(NOTED);
        source.insert(TABLE, 2, "streamed", "noted");
        catchUp.run();
    }

    private void catchUp() {
        try (Pipeline logged = Pipeline.builder(folder.resolve("data"))
                        .source(source)
                        .register("shop.*")
                        .publish(
                                "lake",
                                AvroFileSink.builder(folder.resolve("lake")).build())
                        .publish("replica", JdbcSink.builder(replica()).build())
                        .publish(
                                "kafka",
                                KafkaSink.builder(TestBroker.shared().address())
                                        .topicPrefix(topicPrefix)
                                        .build())
                        .publish("callback", change -> called.add(change.key().value("id")))
                        .start();
                Pipeline direct = Pipeline.builder(folder.resolve("data"))
                        .readFrom(DirectSource.of(folder.resolve("data"), source, "shop.*"))
                        .publish(
                                "lines",
                                FileSinks.jsonLines(folder.resolve("lines")).build())
                        .start()) {
            logged.awaitCaughtUp(Duration.ofMinutes(1));
            direct.awaitCaughtUp(Duration.ofMinutes(1));
        }
    }

    private String replica() {
        return "jdbc:sqlite:" + folder.resolve("replica.db");
    }

    private List<Object> readNamed() {
        try (Extraction named = Extraction.builder(ChangeLog.open(folder.resolve("data")))
                .name("named")
                .batch()) {
            List<Object> ids =
                    named.stream().map(change -> change.key().value("id")).toList();
            named.commit();
            return ids;
        }
    }

    /** The lines of a file sink's files, in the order of their delivery. */
    static List<String> lines(Path sink) throws IOException {
        List<String> lines = new ArrayList<>();
        for (Path file : DurableFiles.list(sink.resolve(TABLE))) {
            lines.addAll(Files.readAllLines(file));
        }
        return lines;
    }

    static List<String> jsonChanges(Path sink) throws IOException {
        return lines(sink).stream()
                .map(line -> line.replaceFirst(".*\"op\":\"(\\w+).*\"id\":(\\d).*", "$1 $2"))
                .toList();
    }

    static List<Object> avroIds(Path sink) throws IOException {
        List<Object> ids = new ArrayList<>();
        for (Path file : DurableFiles.list(sink.resolve(TABLE))) {
            try (var records =
                    new DataFileStream<GenericRecord>(Files.newInputStream(file), new GenericDatumReader<>())) {
                records.forEach(record -> ids.add(record.get("id")));
            }
        }
        return ids;
    }

    /** Decodes each message with the Avro schemas that are in Kafka. */
    static List<Object> kafkaIds(String topicPrefix) {
        KafkaDecoder decoder = KafkaDecoder.fromKafka(
                Map.of("bootstrap.servers", TestBroker.shared().address()));
        return TestBroker.shared().records(topicPrefix + TABLE).stream()
                .map(record -> decoder.decode(record).orElseThrow().get("id"))
                .toList();
    }

    @Test
    void everyConsumerOfFormatOneGoesOnWhereItStoodWithNoLoad() throws Exception {
        Released.copy("format-1", folder);
        topicPrefix = "released.";
        List<String[]> checkpoints = Files.readAllLines(folder.resolve("kafka-checkpoints.txt")).stream()
                .map(line -> line.split(" ", -1))
                .toList();
        StoredTopics.restore(List.of(new StoredTopics.Topic(
                checkpoints.get(0)[0],
                1,
                "compact",
                checkpoints.stream()
                        .map(parts -> new StoredTopics.Message(
                                0, parts[1].getBytes(UTF_8), parts[2].getBytes(UTF_8), Map.of()))
                        .toList())));

        assertEveryConsumerGoesOn();
        assertThat(TestBroker.shared().records(topicPrefix + TABLE))
                .map(record -> new String(record.key(), UTF_8))
                .containsExactly("{\"id\":3}", "{\"id\":1}");
    }

    @Test
    @Tag("slow")
    void everyConsumerOfFormatTwoGoesOnWhereItStoodWithNoLoad() throws Exception {
        Released.copy("format-2", folder);
        StoredTopics.restore(folder.resolve("kafka.json"));

        assertEveryConsumerGoesOn();
        assertThat(kafkaIds(topicPrefix)).containsExactly(1, 2, 3, 1);
    }

    private void assertEveryConsumerGoesOn() throws IOException {
        history(source, () -> {});
        assertThat(Verification.of(folder.resolve("data")).isSound()).isTrue();
        source.begin().insert(TABLE, 3, "new", null).delete(TABLE, 1).commit();
        catchUp();

        try (Extraction all =
                Extraction.builder(ChangeLog.open(folder.resolve("data"))).batch()) {
            assertThat(all.stream().map(change -> change.operation() + " " + change.row()))
                    .containsExactly(
                            "load {id=1, name=loaded}",
                            "insert {id=2, name=streamed, note=noted}",
                            "insert {id=3, name=new, note=NULL}",
                            "delete {id=1, name=loaded, note=NULL}");
        }
        assertThat(called).containsExactly(3, 1);
        assertThat(readNamed()).containsExactly(3, 1);
        assertThat(Queries.rows(replica(), "select id, note from items")).containsExactly("2|noted", "3|null");
        assertThat(avroIds(folder.resolve("lake"))).containsExactly(1, 2, 3, 1);
        for (String instance : List.of("lake", "kafka")) {
            assertThat(SchemaCache.of(folder.resolve("data/instances").resolve(instance))
                            .report())
                    .map(SchemaCache.Entry::version)
                    .containsExactly(2);
        }
        assertThat(jsonChanges(folder.resolve("lines"))).containsExactly("load 1", "insert 2", "insert 3", "delete 1");
    }
}
