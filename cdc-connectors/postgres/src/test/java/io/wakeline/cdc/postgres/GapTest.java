package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GapTest extends PostgresFixture {
    @BeforeEach
    void captureOnce() {
        db.run("create table t (id int primary key)");
        sync();
        await().until(() -> db.value("select active from pg_replication_slots where database = current_database()")
                .equals("f"));
        db.run("insert into t values (1)");
    }

    private void assertGap(String words) {
        assertThatThrownBy(this::sync).isInstanceOf(GapException.class).hasMessageContaining(words);
        assertThat(changes()).isEmpty();
    }

    @Test
    void aDroppedSlotIsNotCreatedAgain() {
        db.run("select pg_drop_replication_slot('" + slot() + "')");

        assertGap("is gone");
        assertThat(db.slots()).isEmpty();
    }

    @Test
    void aReplacedSlot() {
        String slot = slot();
        db.run(
                "select pg_drop_replication_slot('" + slot + "')",
                "select pg_create_logical_replication_slot('" + slot + "', 'pgoutput')");

        assertGap("past the end of the log");
    }

    @Test
    void anAdvancedSlot() {
        db.run("select pg_replication_slot_advance('" + slot() + "', pg_current_wal_insert_lsn())");

        assertGap("past the end of the log");
    }

    @Test
    void aReplacedPublication() {
        db.run(
                "drop publication " + slot(),
                "insert into t values (2)",
                "create publication " + slot() + " for table t");

        assertGap("was dropped");
    }

    @Test
    void aPublicationDroppedWhileRunning() {
        try (ChangeLogger logger = logger().start()) {
            logger.awaitCaughtUp(PATIENCE);
            db.run(
                    "drop publication " + slot(),
                    "insert into t values (2)",
                    "create publication " + slot() + " for table t",
                    "insert into t values (3)");

            assertThatThrownBy(logger::await).isInstanceOf(GapException.class);
        }
        assertThat(story()).containsExactly("insert t {id=1}");
    }

    @Test
    void anotherDatabase() {
        assertThatThrownBy(() -> sync(logger(TestServer.shared().newDatabase().source())))
                .hasMessageContaining("belongs to another database");
        assertThatThrownBy(() -> ChangeLogger.drop(
                        directory,
                        TestServer.shared().database("postgres").source().build()))
                .hasMessageContaining("another database");
        assertThat(db.slots()).hasSize(1);
    }

    @Test
    void anotherServerAndAnInvalidatedSlot(@TempDir Path second) throws IOException {
        try (TestServer other = new TestServer(Map.of("max_slot_wal_keep_size", "1MB"))) {
            TestDatabase there = other.newDatabase();
            assertThatThrownBy(() -> sync(logger(there.source())))
                    .isInstanceOf(GapException.class)
                    .hasMessageContaining("not the server");

            ChangeLogger.Builder builder =
                    ChangeLogger.builder(second).source(there.source().build()).register("*.*");
            sync(builder);
            for (int round = 0; round < 3; round++) {
                there.run("create table t" + round + " (id int primary key)", "select pg_switch_wal()", "checkpoint");
            }
            assertThatThrownBy(() -> sync(builder))
                    .isInstanceOf(GapException.class)
                    .hasMessageContaining("invalidated");
        }
    }
}
