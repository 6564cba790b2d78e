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
    @ValueSource(strings = {"MariaDB", "8.4"})
    @Tag("slow")
    void aConsumerThatReadsTheRowAgainFindsTheChange(String kind) {
        try (TestMariaDb server = TestMariaDb.of(
                kind,
                "--loose-plugin-load-add=" + (kind.equals("MariaDB") ? "" : "semisync_master.so"),
                "--rpl-semi-sync-master-wait-point=AFTER_SYNC",
                "--rpl-semi-sync-master-timeout=2000")) {
            for (String script : List.of(
                    "update t set v = 'new'",
                    "xa start 'x', 'y'; update t set v = 'new'; xa end 'x', 'y'; xa prepare 'x', 'y'; xa commit 'x', 'y'")) {
                assertThat(seenByAReader(new Maria(server), script))
                        .as(script)
                        .containsExactly("old reads [old]", "new reads [new]");
            }
        }
    }

    private List<String> seenByAReader(Maria database, String script) {
        database.run("create table t (id int primary key, v text); insert into t values (1, 'old')");
        List<String> seen = new CopyOnWriteArrayList<>();
        try (Pipeline pipeline = Pipeline.builder(directory.resolve(database.name()))
                .source(database.source().build())
                .register(database.name() + ".t")
                .publish(
                        "reader",
                        change -> seen.add(change.row().value("v") + " reads " + database.rows("select v from t")))
                .start()) {
            pipeline.awaitCaughtUp(PATIENCE);
            database.run(script.replaceFirst("(xa commit|^update)", "set global rpl_semi_sync_master_enabled = 1; $1"));
            pipeline.awaitCaughtUp(PATIENCE);
        }
        // The commit has waited for a replica in vain. Turning it off lets the next one wait again.
        assertThat(database.rows("show status like 'Rpl_semi_sync_master_status'"))
                .singleElement()
                .asString()
                .endsWith("|OFF");
        database.run("set global rpl_semi_sync_master_enabled = 0");
        return seen;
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
