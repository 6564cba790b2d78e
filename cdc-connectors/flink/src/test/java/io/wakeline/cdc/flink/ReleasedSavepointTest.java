package io.wakeline.cdc.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.flink.testing.FlinkCluster;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.testing.Released;
import io.wakeline.cdc.testkit.TestSource;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A job goes on from a release's savepoint. {@link #main} wrote the folder {@code format-2} on the classes of 0.2.0
 * (commit e051616) and Flink 2.2, and it is never written again.
 */
@Tag("slow")
class ReleasedSavepointTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final List<String> TABLES = List.of("shop.a", "shop.b");
    private static final Queue<String> SEEN = new ConcurrentLinkedQueue<>();

    @TempDir
    Path folder;

    private final TestSource source = new TestSource().likePostgres();

    /** Writes the state of the classes at hand into an empty folder. The second argument is a scratch folder. */
    public static void main(String[] arguments) throws Exception {
        ReleasedSavepointTest writer = new ReleasedSavepointTest();
        writer.folder = Path.of(arguments[0]);
        writer.history();
        try (FlinkCluster cluster = new FlinkCluster();
                ChangeLogger logger = writer.startLogger()) {
            JobClient job = writer.submit(cluster, Map.of("parallelism.default", "2"));
            await().atMost(PATIENCE).until(() -> SEEN.size() == TABLES.size());
            String savepoint = job.stopWithSavepoint(false, "file:" + arguments[1], SavepointFormatType.CANONICAL)
                    .get();
            Files.move(Path.of(URI.create(savepoint)), writer.folder.resolve("savepoint"));
        }
        System.exit(0);
    }

    private void history() {
        for (String table : TABLES) {
            source.createTable(TableSchema.builder(table)
                            .column("id", ValueKind.INT32)
                            .column("v", ValueKind.TEXT)
                            .key("id")
                            .build())
                    .insert(table, 1, "old");
        }
    }

    private ChangeLogger startLogger() {
        ChangeLogger logger = ChangeLogger.builder(folder.resolve("data"))
                .source(source)
                .register(CaptureRegistration.of("shop.*").wholeRows())
                .start();
        logger.awaitCaughtUp(PATIENCE);
        return logger;
    }

    private JobClient submit(FlinkCluster cluster, Map<String, String> settings) throws Exception {
        StreamExecutionEnvironment environment = cluster.environment(settings);
        WakelineSource<String> changes = WakelineSource.builder(LogLocation.directory(folder.resolve("data")))
                .tables("shop.*")
                .name("job")
                .build(
                        Types.STRING,
                        (change, time, out) ->
                                SEEN.add(change.operation() + " " + change.table() + change.before() + change.after()));
        environment
                .fromSource(changes, WatermarkStrategy.noWatermarks(), "log")
                .uid("log")
                .sinkTo(new DiscardingSink<>());
        return environment.executeAsync();
    }

    @Test
    void aRestoredJobGetsOnlyTheChangesAfterTheSavepoint() throws Exception {
        Released.copy("format-2", folder);
        history();
        TABLES.forEach(table -> source.update(table, 1, "new"));
        try (FlinkCluster cluster = new FlinkCluster();
                ChangeLogger logger = startLogger()) {
            String savepoint = folder.resolve("savepoint").toUri().toString();
            JobClient job = submit(cluster, Map.of("execution.state-recovery.path", savepoint));
            await().atMost(PATIENCE).until(() -> SEEN.size() >= TABLES.size());
            job.cancel().get();
        }

        assertThat(SEEN)
                .containsExactlyInAnyOrder(
                        "update shop.a{id=1, v=old}{id=1, v=new}", "update shop.b{id=1, v=old}{id=1, v=new}");
    }
}
