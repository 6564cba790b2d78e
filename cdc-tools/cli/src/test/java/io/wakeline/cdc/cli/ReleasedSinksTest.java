package io.wakeline.cdc.cli;

import static io.wakeline.cdc.cli.ReleasedStateTest.TABLE;
import static io.wakeline.cdc.cli.ReleasedStateTest.avroIds;
import static io.wakeline.cdc.cli.ReleasedStateTest.history;
import static io.wakeline.cdc.cli.ReleasedStateTest.jsonChanges;
import static io.wakeline.cdc.cli.ReleasedStateTest.kafkaIds;
import static io.wakeline.cdc.cli.ReleasedStateTest.lines;
import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.avro.AvroFileSink;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.files.FileSinks;
import io.wakeline.cdc.jdbc.JdbcCheckpoints;
import io.wakeline.cdc.jdbc.JdbcHandlers;
import io.wakeline.cdc.jdbc.JdbcSink;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.kafka.KafkaSink;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceLease;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testing.Released;
import io.wakeline.cdc.testkit.TestSource;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.sqlite.SQLiteDataSource;

/**
 * The sinks that {@link ReleasedStateTest} lacks, and a named pipeline, go on from what a release stored. {@link #main}
 * wrote the folder {@code format-2-sinks} on the classes of 0.2.0 (commit e051616), and it is never written again.
 */
class ReleasedSinksTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final String TOPIC_PREFIX = "released2named.";
    private static final Charset EBCDIC = Charset.forName("IBM037");

    @TempDir
    Path folder;

    private final TestSource source = new TestSource();
    private final List<String> called = new CopyOnWriteArrayList<>();
    private final List<String> reloaded = new CopyOnWriteArrayList<>();

    /** Writes the state of the classes at hand into an empty folder. */
    public static void main(String[] arguments) throws Exception {
        ReleasedSinksTest writer = new ReleasedSinksTest();
        writer.folder = Path.of(arguments[0]);
        Queries.run(writer.url("audit.db"), "create table audit (line text)");
        history(writer.source, () -> {
            writer.catchUpLogged();
            writer.catchUpNamed();
        });
        Publisher.builder(writer.named()).name("reloaded").sink(change -> {}).reload(TABLE);
        StoredTopics.save(writer.folder.resolve("kafka.json"));
        System.exit(0);
    }

    private void catchUpLogged() {
        ChangeSink audit = JdbcHandlers.builder(database("audit.db"))
                .on(
                        TABLE,
                        Row.class,
                        (event, connection) -> Sql.update(
                                connection,
                                "insert into audit values (?)",
                                event.kind() + " " + event.key(Integer.class)))
                .build();
        catchUp(Pipeline.builder(folder.resolve("data"))
                .source(source)
                .register(TABLE)
                .publish("audit", audit)
                .publish("jsonl", FileSinks.jsonLines(folder.resolve("jsonl")).build())
                .publish("xml", FileSinks.xml(folder.resolve("xml")).build())
                .publish("csv", FileSinks.delimited(folder.resolve("csv")).build())
                .publish(
                        "host",
                        FileSinks.copybook(folder.resolve("host"), EBCDIC).build(),
                        instance -> instance.map(ExtractionMap.of(TABLE).columns("id"))));
    }

    private void catchUpNamed() {
        catchUp(Pipeline.builder(named())
                .publish("lake", AvroFileSink.builder(folder.resolve("lake")).build())
                .publish("replica", JdbcSink.builder(url("replica.db")).build())
                .publish(
                        "kafka",
                        KafkaSink.builder(TestBroker.shared().address())
                                .topicPrefix(TOPIC_PREFIX)
                                .build())
                .publish("callback", change -> called.add(change.operation() + " " + change.key())));
        // On its own, since SQLite lets only one instance store a checkpoint at a time.
        catchUp(Pipeline.builder(named())
                .publish("reloaded", change -> reloaded.add(change.operation() + " " + change.key())));
    }

    private DirectSource named() {
        return DirectSource.named("shop", new Leased(source), TABLE)
                .checkpoints(JdbcCheckpoints.of(database("checkpoints.db")));
    }

    private static void catchUp(Pipeline.Builder builder) {
        try (Pipeline pipeline = builder.start()) {
            pipeline.awaitCaughtUp(PATIENCE);
        }
    }

    private String url(String file) {
        return "jdbc:sqlite:" + folder.resolve(file);
    }

    private DataSource database(String file) {
        SQLiteDataSource database = new SQLiteDataSource();
        database.setUrl(url(file));
        return database;
    }

    @BeforeEach
    void restore() throws IOException {
        Released.copy("format-2-sinks", folder);
        history(source, () -> {});
        source.begin().insert(TABLE, 3, "new", null).delete(TABLE, 1).commit();
    }

    @Test
    void eachFileFormatAndJdbcHandlersGetOnlyTheNewChanges() throws IOException {
        catchUpLogged();

        assertThat(Queries.rows(url("audit.db"), "select line from audit order by rowid"))
                .containsExactly("UPSERT 1", "UPSERT 2", "UPSERT 3", "DELETE 1");
        assertThat(jsonChanges(folder.resolve("jsonl"))).containsExactly("load 1", "insert 2", "insert 3", "delete 1");
        for (String sink : List.of("xml", "csv")) {
            assertThat(lines(folder.resolve(sink)))
                    .map(line -> line.replaceFirst(".*\\b(load|insert|delete|truncate)\\b.*|.*", "$1"))
                    .filteredOn(operation -> !operation.isEmpty())
                    .containsExactly("load", "insert", "insert", "delete");
        }
        assertThat(copybookOperations()).containsExactly('L', 'I', 'I', 'D');
    }

    private List<Character> copybookOperations() throws IOException {
        List<Character> operations = new ArrayList<>();
        int recordLength = 0;
        for (Path file : DurableFiles.list(folder.resolve("host").resolve(TABLE))) {
            if (file.toString().endsWith(".ebc")) {
                String records = new String(Files.readAllBytes(file), EBCDIC);
                // The first file has only the loaded row.
                recordLength = recordLength == 0 ? records.length() : recordLength;
                for (int start = 0; start < records.length(); start += recordLength) {
                    operations.add(records.charAt(start));
                }
            }
        }
        return operations;
    }

    @Test
    @Tag("slow")
    void aNamedPipelineGoesOnFromItsCheckpointsAndTheRequestInOne() throws Exception {
        StoredTopics.restore(folder.resolve("kafka.json"));
        catchUpNamed();

        assertThat(called).containsExactly("insert {id=3}", "delete {id=1}");
        assertThat(reloaded).contains("truncate {}", "load {id=2}");
        assertThat(avroIds(folder.resolve("lake"))).containsExactly(1, 2, 3, 1);
        assertThat(kafkaIds(TOPIC_PREFIX)).containsExactly(1, 2, 3, 1);
        assertThat(Queries.rows(url("replica.db"), "select id, note from items"))
                .containsExactly("2|noted", "3|null");
    }

    /** A test source that can be named. No other process competes for its leases. */
    private record Leased(TestSource source) implements ChangeSource {
        @Override
        public SourceSession open(SourceContext context) {
            return source.open(context);
        }

        @Override
        public SourceLease lease(LogId log) {
            return new SourceLease() {
                @Override
                public boolean tryAcquire() {
                    return true;
                }

                @Override
                public void seize() {}

                @Override
                public boolean renew() {
                    return true;
                }

                @Override
                public Duration renewalInterval() {
                    return PATIENCE;
                }

                @Override
                public Status status() {
                    return new Status(Optional.empty(), OptionalLong.empty(), false);
                }

                @Override
                public void close() {}
            };
        }
    }
}
