package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testkit.testing.Captured;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Under semi-synchronous replication, with no replica to answer. */
class VisibilityTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "update t set v = 'new'",
                "xa start 'x', 'y'; update t set v = 'new'; xa end 'x', 'y'; xa prepare 'x', 'y'; xa commit 'x', 'y'"
            })
    @Tag("slow")
    void aConsumerThatReadsTheRowAgainFindsTheChange(String script) {
        try (TestMariaDb server = new TestMariaDb(
                "--rpl-semi-sync-master-wait-point=AFTER_SYNC", "--rpl-semi-sync-master-timeout=2000")) {
            Maria database = new Maria(server);
            database.run("create table t (id int primary key, v text); insert into t values (1, 'old')");
            List<String> seen = new CopyOnWriteArrayList<>();
            try (Pipeline pipeline = Pipeline.builder(directory)
                    .source(database.source().build())
                    .register(database.name() + ".t")
                    .publish(
                            "reader",
                            change -> seen.add(change.row().value("v") + " reads " + database.rows("select v from t")))
                    .start()) {
                pipeline.awaitCaughtUp(PATIENCE);
                database.run(
                        script.replaceFirst("(xa commit|^update)", "set global rpl_semi_sync_master_enabled = 1; $1"));
                pipeline.awaitCaughtUp(PATIENCE);
            }

            assertThat(seen).containsExactly("old reads [old]", "new reads [new]");
        }
    }

    @Test
    void aNewLoadEndsTheSessionOfALostChunk() throws SQLException {
        Maria database = new Maria();
        database.run("create table t (id int primary key); insert into t values (1)");
        Captured log = database.capture(directory, "t").catchUp();
        try (Connection lost = database.connect()) {
            lost.setAutoCommit(false);
            Sql.execute(
                    lost,
                    "select get_lock('wakeline_load_"
                            + ChangeLog.open(directory).state().orElseThrow().id() + "', 5) from t");

            LoggerControl.of(directory).reloadAll();
            log.catchUp();

            assertThatCode(() -> database.run("set lock_wait_timeout = 5; alter table t add v text"))
                    .doesNotThrowAnyException();
        }
    }
}
