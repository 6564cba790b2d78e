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
import io.wakeline.cdc.kafka.KafkaSink;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.Verification;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testkit.TestSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What users stored with a release opens whole. The folder {@code format-1} was written by {@link #main} on the classes
 * of commit 8f02b42, and is never written again.
 */
class ReleasedStateTest {
    private static final Path STORED = Path.of("src/test/resources/format-1");
    private static final String TABLE = "shop.items";
    private static final TableSchema ITEMS = TableSchema.builder(TABLE)
            .column("id", ValueKind.INT32)
            .column("name", ValueKind.TEXT)
            .key("id")
            .build();
    private static final TableSchema NOTED =
            ITEMS.toBuilder().column("note", ValueKind.TEXT).build();
    private static final String TOPICS = "released.";

    @TempDir
    Path folder;

    private final TestSource source = new TestSource();
    private final List<Object> called = new CopyOnWriteArrayList<>();

    /** Writes the state of the classes at hand into an empty folder. */
    public static void main(String[] arguments) throws IOException {
        ReleasedStateTest writer = new ReleasedStateTest();
        writer.folder = Path.of(arguments[0]);
        writer.history(writer::catchUp);
        writer.readNamed();
        List<String> lines = new ArrayList<>();
        TestBroker.shared()
                .drain(
                        "wakeline-checkpoint",
                        record -> lines.add(record.topic() + " " + new String(record.key(), UTF_8) + " "
                                + new String(record.value(), UTF_8)));
        Files.write(writer.folder.resolve("kafka-checkpoints.txt"), lines);
        System.exit(0);
    }

    private void history(Runnable catchUp) {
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
                                        .topicPrefix(TOPICS)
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

    private List<Path> files(String directory) throws IOException {
        return DurableFiles.list(folder.resolve(directory).resolve(TABLE));
    }

    @BeforeEach
    void restore() throws Exception {
        try (Stream<Path> all = Files.walk(STORED)) {
            for (Path file : all.skip(1).toList()) {
                Files.copy(file, folder.resolve(STORED.relativize(file)));
            }
        }
        history(() -> {});
        Map<String, Object> broker =
                Map.of("bootstrap.servers", TestBroker.shared().address());
        List<String> lines = Files.readAllLines(folder.resolve("kafka-checkpoints.txt"));
        String topic = lines.get(0).split(" ", -1)[0];
        try (Admin admin = Admin.create(broker);
                KafkaProducer<String, String> producer =
                        new KafkaProducer<>(broker, new StringSerializer(), new StringSerializer())) {
            admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1).configs(Map.of("cleanup.policy", "compact"))))
                    .all()
                    .get();
            for (String line : lines) {
                String[] parts = line.split(" ", -1);
                producer.send(new ProducerRecord<>(topic, parts[1], parts[2])).get();
            }
        }
    }

    @Test
    void everyConsumerGoesOnWhereItStoodWithNoLoad() throws IOException {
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
        assertThat(TestBroker.shared().records(TOPICS + TABLE))
                .map(record -> new String(record.key(), UTF_8))
                .containsExactly("{\"id\":3}", "{\"id\":1}");

        List<Object> inAvro = new ArrayList<>();
        for (Path file : files("lake")) {
            try (var records =
                    new DataFileStream<GenericRecord>(Files.newInputStream(file), new GenericDatumReader<>())) {
                records.forEach(record -> inAvro.add(record.get("id")));
            }
        }
        assertThat(inAvro).containsExactly(1, 2, 3, 1);
        assertThat(SchemaCache.of(folder.resolve("data/instances/lake")).report())
                .map(SchemaCache.Entry::version)
                .containsExactly(2);

        List<String> direct = new ArrayList<>();
        for (Path file : files("lines")) {
            Files.readAllLines(file)
                    .forEach(line -> direct.add(line.replaceFirst(".*\"op\":\"(\\w+).*\"id\":(\\d).*", "$1 $2")));
        }
        assertThat(direct).containsExactly("load 1", "insert 2", "insert 3", "delete 1");
    }
}
