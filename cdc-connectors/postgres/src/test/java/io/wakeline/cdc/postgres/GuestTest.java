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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

    @ParameterizedTest
    @ValueSource(strings = {"*", "ANY 1 (standby,Wakeline)"})
    @Tag("slow")
    void itNeverStandsInForASynchronousStandbyAndStillLetsTheWalGo(String names) throws Exception {
        try (TestServer server = new TestServer(Map.of("synchronous_commit", "local"))) {
            TestDatabase db = server.database("postgres");
            db.run(
                    "create table t (id int primary key)",
                    "alter system set synchronous_standby_names = '" + names + "'",
                    "select pg_reload_conf()");
            try (ChangeLogger logger = logger(db.source()).start()) {
                db.run("insert into t values (1)");
                String end = db.value("select pg_current_wal_lsn()");
                logger.awaitCaughtUp(PATIENCE);
                await().atMost(PATIENCE)
                        .until(() -> db.value("select confirmed_flush_lsn >= '" + end + "' from pg_replication_slots")
                                .equals("t"));

                await().until(() -> db.values(
                                "select sync_state from pg_stat_replication where write_lsn >= '" + end + "'")
                        .equals(List.of("async")));
                db.run("insert into t values (2)");
                logger.awaitCaughtUp(PATIENCE);
                assertThat(changes(logger)).isEqualTo(2);
            }
        }
    }

    private static long changes(ChangeLogger logger) {
        return logger.count(Operation.INSERT) + logger.count(Operation.LOAD);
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
                    .contains("not through a pooler");
            assertThat(pooler.settings()).isEqualTo(before);
        }
    }
}
