package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.wakeline.cdc.avro.AvroFileSink;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testing.Relay;
import io.wakeline.cdc.testing.ThreadWatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class MonitorTest extends PostgresFixture {
    private final List<String> events = new CopyOnWriteArrayList<>();

    private void watch(Monitor.Builder monitor) {
        monitor.interval(Duration.ofMillis(50))
                .lagThreshold(Duration.ofMillis(1500))
                .silenceThreshold(Duration.ofMillis(2500))
                .onAlarm(alarm -> events.add("+" + alarm.kind()))
                .onClear(alarm -> events.add("-" + alarm.kind()));
    }

    private void expect(String event) {
        await().atMost(PATIENCE).until(() -> events.contains(event));
    }

    private Pipeline.Builder pipeline(TestDatabase source) {
        return Pipeline.builder(directory)
                .source(source.source().timeout(Duration.ofSeconds(3)).build())
                .register("*.*");
    }

    @BeforeEach
    void createTable() {
        db.run("create table t (id int primary key)");
    }

    @Test
    @Tag("slow")
    void anIdleSourceRaisesNothingAndAStalledSinkOrASilentLineIsRaisedOnceAndCleared() throws IOException {
        CompletableFuture<Void> released = new CompletableFuture<>();
        try (Relay relay = new Relay(db.port());
                Pipeline pipeline = pipeline(new TestDatabase(relay.port(), db.name()))
                        .publish("slow", change -> released.join())
                        .monitor(this::watch)
                        .start()) {
            pipeline.awaitCaughtUp(PATIENCE);
            await().during(Duration.ofMillis(3500)).until(events::isEmpty);
            assertThat(pipeline.monitor()
                            .snapshot()
                            .logger()
                            .orElseThrow()
                            .activity()
                            .lag())
                    .contains(Duration.ZERO);

            db.run("insert into t values (1)");
            expect("+INSTANCE_LAG");
            released.complete(null);
            expect("-INSTANCE_LAG");
            relay.silence();
            expect("+SOURCE_SILENT");
            relay.heal();
            expect("-SOURCE_SILENT");
        } finally {
            released.complete(null);
        }
        assertThat(events).containsExactly("+INSTANCE_LAG", "-INSTANCE_LAG", "+SOURCE_SILENT", "-SOURCE_SILENT");
    }

    @Test
    @Tag("slow")
    void inDirectModeASourceThatRefusesConnectionsIsRaisedAndCleared() {
        TestDatabase other = new TestDatabase(db.port(), "postgres");
        try (Pipeline pipeline = Pipeline.builder(DirectSource.of(
                        directory, db.source().timeout(Duration.ofSeconds(3)).build(), "*.*"))
                .publish("mine", change -> {})
                .monitor(this::watch)
                .start()) {
            pipeline.awaitCaughtUp(PATIENCE);
            await().during(Duration.ofMillis(3500)).until(events::isEmpty);
            other.run(
                    "alter database " + db.name() + " allow_connections false",
                    "select pg_terminate_backend(pid) from pg_stat_activity where datname = '" + db.name() + "'");
            expect("+SOURCE_SILENT");
            other.run("alter database " + db.name() + " allow_connections true");
            expect("-SOURCE_SILENT");
        }
    }

    @Test
    void aStoppedLoggerAndASlotThatGrowsAreSeenFromOutside() throws SQLException {
        pipeline(db).start().close();
        Monitor.Builder outside = Monitor.builder(directory).retainedThreshold(5 << 20);
        watch(outside);
        try (Monitor monitor = outside.start()) {
            expect("+LOGGER_STOPPED");
            try (Pipeline pipeline = pipeline(db).start();
                    Connection holder = db.connect();
                    Statement statement = holder.createStatement()) {
                expect("-LOGGER_STOPPED");
                pipeline.awaitCaughtUp(PATIENCE);
                holder.setAutoCommit(false);
                statement.execute("select pg_logical_emit_message(true, 'ballast', repeat('x', 8000000))");
                db.run("insert into t values (1)");
                pipeline.awaitCaughtUp(PATIENCE);
                expect("+SOURCE_RETENTION");

                holder.rollback();
                await().atMost(PATIENCE).until(() -> {
                    db.run("checkpoint");
                    pipeline.awaitCaughtUp(PATIENCE);
                    return events.contains("-SOURCE_RETENTION");
                });
            }
        }
    }

    @Test
    @Tag("slow")
    void twoHundredPipelinesLeaveNoThreadOrFileHandleBehind() throws IOException {
        Path handles = Path.of("/proc/self/fd");
        assumeTrue(Files.isDirectory(handles));
        Runnable once = () -> pipeline(db)
                .publish("lake", AvroFileSink.builder(directory.resolve("out")).build())
                .publish("call", change -> {})
                .start()
                .close();
        once.run();
        ThreadWatch threads = new ThreadWatch();
        int before = DurableFiles.list(handles).size();
        IntStream.range(0, 200).forEach(round -> once.run());

        // The driver has threads of its own, which come and go by the clock.
        assertThat(threads.started())
                .allMatch(name -> name.startsWith("PostgreSQL-JDBC-"))
                .hasSizeLessThan(3);
        assertThat(DurableFiles.list(handles)).hasSizeLessThanOrEqualTo(before + 2);
    }
}
