package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testing.Relay;
import io.wakeline.cdc.testkit.testing.ReadingHooks;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Behind a proxy that keeps the server's side of a lost connection open, or answers for the server. */
class ProxyTest extends PostgresFixture {
    private static final String ROWS =
            "create table t (id int primary key); insert into t select generate_series(1, 6)";

    private final ReadingHooks hooks = new ReadingHooks();

    private ChangeLogger.Builder through(int port, Duration timeout) {
        return ChangeLogger.builder(directory)
                .source(hooks.around(new TestDatabase(port, db.name())
                        .source()
                        .timeout(timeout)
                        .build()))
                .register("*.*");
    }

    private List<String> lockHolders() {
        return db.values(
                "select pid from pg_locks where relation = 't'::regclass and database = (select oid from pg_database where datname = current_database())");
    }

    @Test
    void aNewLoadEndsTheSessionOfALostChunk() throws SQLException {
        db.run(ROWS);
        sync();
        LogId log = ChangeLog.open(directory).state().orElseThrow().id();
        try (Connection lost = db.connect()) {
            lost.setAutoCommit(false);
            Sql.execute(lost, "select " + new Ownership(log, () -> true).marking() + " from t");

            LoggerControl.of(directory).reloadAll();
            sync();

            await().until(() -> lockHolders().isEmpty());
        }
    }

    @Test
    void theServerFreesALostChunksLockEvenIfWakelineNeverComesBack() throws IOException {
        db.run(ROWS);
        try (Relay relay = new Relay(db.port())) {
            CompletableFuture<List<String>> locked = new CompletableFuture<>();
            hooks.afterSnapshot = () -> {
                relay.silence();
                locked.complete(lockHolders());
            };
            try (ChangeLogger logger =
                    through(relay.port(), Duration.ofSeconds(2)).start()) {
                assertThat(locked.join()).hasSize(1);

                await().until(() -> lockHolders().isEmpty());
                relay.close();
            }
        }
    }

    @Test
    void aLoadGivesWayToAMigrationThoughTheProxyHidesProcessIds() throws IOException {
        db.run(ROWS);
        try (Relay relay = new Relay(db.port())) {
            // The message that gives a process id and its key.
            relay.rewrite("(?s)K\0\0\0\f....", "K\0\0\0\f\0\0\0\1");
            CompletableFuture<Void> migration = new CompletableFuture<>();
            hooks.afterSnapshot = () -> {
                hooks.afterSnapshot = () -> {};
                migration.completeAsync(() -> {
                    db.run("set lock_timeout = '20s'; alter table t add v text");
                    return null;
                });
                migration.join();
            };
            sync(through(relay.port(), PATIENCE));

            assertThat(migration).isCompleted();
            assertThat(story()).hasSize(6).allMatch(line -> line.contains("v=NULL"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"55000", "XX000"})
    void aClosedDatabaseOrAnInternalErrorAtALoginIsRetried(String state) throws IOException {
        db.run(ROWS);
        try (Relay relay = new Relay(db.port());
                ChangeLogger logger = through(relay.port(), PATIENCE).start()) {
            logger.awaitCaughtUp(PATIENCE);
            relay.rewrite("\0C55000\0", "\0C" + state + "\0");
            TestDatabase admin = TestServer.shared().database("postgres");
            admin.run(
                    "alter database " + db.name() + " allow_connections false",
                    "select pg_terminate_backend(pid) from pg_stat_activity where datname = '" + db.name() + "'");
            await().until(() ->
                    logger.status().error().map(ServerErrors::stateOf).equals(Optional.of(state)));
            assertThat(logger.status().state()).isEqualTo(LoggerStatus.State.RECONNECTING);

            admin.run("alter database " + db.name() + " allow_connections true");
            db.run("insert into t values (7)");
            logger.awaitCaughtUp(PATIENCE);
        }
        assertThat(story()).endsWith("insert t {id=7}");
    }
}
