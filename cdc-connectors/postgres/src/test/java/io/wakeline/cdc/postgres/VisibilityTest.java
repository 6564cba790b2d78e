package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.io.Sql;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A commit that waits for a synchronous standby, which never comes. */
class VisibilityTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static TestServer server;

    private final TestDatabase db = server.newDatabase();
    private final List<String> seen = new CopyOnWriteArrayList<>();

    @TempDir
    Path directory;

    @BeforeAll
    static void start() {
        server = new TestServer(Map.of("synchronous_standby_names", "absent", "synchronous_commit", "local"));
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    private Pipeline start(boolean direct) {
        return (direct
                        ? Pipeline.builder(
                                DirectSource.of(directory, db.source().build(), "*.*"))
                        : Pipeline.builder(directory)
                                .source(db.source().build())
                                .register("*.*"))
                .publish("reader", change -> {
                    if (change.operation() != Operation.TRUNCATE) {
                        seen.add(change.row().value("v") + " reads " + db.value("select v from t"));
                    }
                })
                .start();
    }

    private CompletableFuture<Void> commitThatWaits() {
        CompletableFuture<Void> commit =
                CompletableFuture.runAsync(() -> db.run("set synchronous_commit = on", "update t set v = 'new'"));
        await().until(() -> !db.values("select 1 from pg_stat_activity where wait_event = 'SyncRep'")
                .isEmpty());
        return commit;
    }

    private void release(CompletableFuture<Void> commit) {
        db.run("select pg_cancel_backend(pid) from pg_stat_activity where wait_event = 'SyncRep'");
        commit.join();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aConsumerThatReadsTheRowAgainFindsTheChange(boolean direct) {
        db.run("create table t (id int primary key, v text); insert into t values (1, 'old')");
        CompletableFuture<Void> commit;
        try (Pipeline pipeline = start(direct)) {
            pipeline.awaitCaughtUp(PATIENCE);
            commit = commitThatWaits();
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(Duration.ofMillis(500)))
                    .hasMessageContaining("not caught up");
        }
        try (Pipeline pipeline = start(direct)) {
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(Duration.ofMillis(500)))
                    .hasMessageContaining("not caught up");
            release(commit);
            pipeline.awaitCaughtUp(PATIENCE);
        }

        assertThat(seen).containsExactly("old reads old", "new reads new");
    }

    @Test
    void aChunkThatIsReadMeanwhileDoesNotUndoTheCommitAndTheWaitCountsAsLag() {
        db.run("create table t (id int primary key, v text); insert into t values (1, 'old')");
        try (Pipeline pipeline = start(false)) {
            pipeline.awaitCaughtUp(PATIENCE);
            CompletableFuture<Void> commit = commitThatWaits();
            pipeline.logger().orElseThrow().control().reload("public.t");
            await().until(() -> Monitor.builder(directory)
                    .snapshot()
                    .logger()
                    .flatMap(logger -> logger.activity().lag())
                    .filter(lag -> lag.toMillis() > 500)
                    .isPresent());
            release(commit);
            pipeline.awaitCaughtUp(PATIENCE);
        }

        assertThat(seen).containsExactly("old reads old", "new reads new", "new reads new");
    }

    @Test
    void loadsWaitForWhatAnEarlierReleaseHadLoggedUnconfirmed() throws SQLException {
        try (Connection writer = db.connect();
                Database database = new Connections(OwnershipTest.settingsOf(db.url())).connect()) {
            writer.setAutoCommit(false);
            int xid = (int) Long.parseLong(Sql.text(writer, "select pg_current_xact_id()"));
            byte[] stored =
                    ByteBuffer.allocate(32).putInt(24, xid).putInt(28, xid).array();
            VisibilityGate gate =
                    new VisibilityGate(database, SourcePosition.of(stored).unconfirmed());

            gate.refresh();
            assertThat(gate.unconfirmed()).isPresent();
            writer.commit();
            gate.refresh();
            assertThat(gate.unconfirmed()).isEmpty();
        }
    }
}
