package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.Retention;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestPooler;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.testing.Programs;
import io.wakeline.cdc.testing.SimulatedDisk;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The server, its other clients and its standbys do not suffer from capture. */
class GuestTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @TempDir
    Path directory;

    private ChangeLogger.Builder logger(PostgresSource.Builder source) {
        return ChangeLogger.builder(directory.resolve("log"))
                .source(source.build())
                .register("*.*");
    }

    private TestServer start(String data) {
        return new TestServer(
                Map.of(),
                builder -> builder.setDataDirectory(directory.resolve(data)).setCleanDataDirectory(false));
    }

    @Test
    void itNeverStandsInForASynchronousStandbyAndStillLetsTheWalGo() throws Exception {
        try (TestServer server =
                new TestServer(Map.of("synchronous_standby_names", "*", "synchronous_commit", "local"))) {
            TestDatabase db = server.database("postgres");
            db.run("create table t (id int primary key)");
            String end;
            try (ChangeLogger logger = logger(db.source()).start()) {
                logger.awaitCaughtUp(PATIENCE);
                CompletableFuture<Void> commit = CompletableFuture.runAsync(
                        () -> db.run("set synchronous_commit = on", "insert into t values (1)"));
                await().until(() -> logger.count(Operation.INSERT) == 1);
                end = db.value("select pg_current_wal_lsn()");
                logger.awaitCaughtUp(PATIENCE);
                await().until(() -> db.value("select write_lsn >= '" + end + "' from pg_stat_replication")
                        .equals("t"));

                assertThat(db.value("select sync_state from pg_stat_replication"))
                        .isEqualTo("async");
                await().atMost(PATIENCE)
                        .until(() -> db.value("select confirmed_flush_lsn >= '" + end + "' from pg_replication_slots")
                                .equals("t"));
                assertThat(commit).as("a commit that no standby has").isNotDone();
                db.run(
                        "select pg_cancel_backend(pid) from pg_stat_activity where wait_event = 'SyncRep'",
                        "insert into t values (2)");
                logger.awaitCaughtUp(PATIENCE);
                assertThat(logger.count(Operation.INSERT)).isEqualTo(2);
            }
        }
    }

    @Test
    void aLoggerThatIsPausedInsideATransactionLetsTheServerShutDown() throws Exception {
        SimulatedDisk disk = new SimulatedDisk();
        disk.capacity(40 << 20);
        try (TestServer server = start("server")) {
            TestDatabase db = server.database("postgres");
            db.run("create table t (id int primary key, v text)");
            try (ChangeLogger logger = ChangeLogger.builder(disk.path("/log"))
                    .source(db.source().build())
                    .register("*.*")
                    .retention(Retention.defaults().withReserve(39 << 20))
                    .start()) {
                logger.awaitCaughtUp(PATIENCE);
                db.run("insert into t select i, repeat('x', 100) from generate_series(1, 400000) i");
                await().atMost(PATIENCE).until(() -> logger.status().state() == LoggerStatus.State.PAUSED);

                Path running = directory.resolve("server/postmaster.pid");
                Programs.start(
                                directory,
                                List.of(
                                        "kill",
                                        "-INT",
                                        Files.readAllLines(running).get(0)))
                        .succeed();
                await().atMost(Duration.ofSeconds(30)).until(() -> Files.notExists(running));
            }
        }
    }

    @Test
    void aStandbyThatAnswersFirstIsNoGap() throws Exception {
        try (TestServer server = start("primary")) {
            server.database("postgres").run("create table t (id int primary key)");
        }
        Programs.start(directory, List.of("cp", "-Rp", "primary", "standby")).succeed();
        Files.createFile(directory.resolve("standby/standby.signal"));
        try (TestServer primary = start("primary");
                TestServer standby = start("standby")) {
            PostgresFixture.sync(logger(primary.database("postgres").source()));
            primary.database("postgres").run("insert into t values (1)");

            assertThatThrownBy(logger(standby.database("postgres").source())::start)
                    .isInstanceOf(RetryableException.class)
                    .hasMessageContaining("is a standby");
            try (ChangeLogger logger = logger(PostgresSource.builder("jdbc:postgresql://127.0.0.1:" + standby.port()
                                    + ",127.0.0.1:" + primary.port() + "/postgres")
                            .user("postgres"))
                    .start()) {
                logger.awaitCaughtUp(PATIENCE);
                assertThat(logger.count(Operation.INSERT)).isOne();
            }
        }
    }

    @Test
    void noSettingStaysBehindATransactionPooler() throws Exception {
        try (TestDatabase db = TestServer.shared().newDatabase();
                TestPooler pooler = new TestPooler(db, directory)) {
            db.run("create table t (id int primary key)");
            List<String> before = pooler.settings();

            assertThat(logger(pooler.database().source()).check())
                    .singleElement()
                    .asString()
                    .contains("past any pooler");
            assertThat(pooler.settings()).isEqualTo(before);
        }
    }
}
