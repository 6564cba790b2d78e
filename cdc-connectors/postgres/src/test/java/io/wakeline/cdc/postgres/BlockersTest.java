package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testkit.testing.ReadingHooks;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class BlockersTest extends PostgresFixture {

    @Test
    void theStreamAndOtherLoadsGoOnWhileAStaleTableIsLocked() throws SQLException {
        db.run(
                "create table t (id int primary key)",
                "create table g (id int primary key, n int, twice int generated always as (id * 2) stored); insert into g values (1, 1)");
        sync();
        db.run("alter table g alter n type int using n + 1");
        try (Connection holder = db.connect()) {
            holder.setAutoCommit(false);
            Sql.execute(holder, "lock table g; select pg_current_xact_id()");
            try (ChangeLogger logger = logger().reloadLimit(1 << 30).start()) {
                db.run(
                        "create table later (id int primary key); insert into later values (1)",
                        "insert into t values (1)");
                assertThatThrownBy(() -> logger.awaitCaughtUp(Duration.ofMillis(400)))
                        .hasMessageContaining("It is loading");
                await().atMost(PATIENCE)
                        .until(() -> story().containsAll(List.of("insert t {id=1}", "load later {id=1}")));
                await().untilAsserted(() -> assertThat(logger.status().loads())
                        .singleElement()
                        .asString()
                        .contains("public.g", "rewritten", "it is locked"));
                holder.commit();
                logger.awaitCaughtUp(PATIENCE);
            }
        }
        assertThat(story()).last().asString().startsWith("load g {id=1, n=2");
    }

    @Test
    void aLongReadingGivesWayToAMigration() {
        db.run(
                "create table t (n int); alter table t replica identity full; insert into t select generate_series(1, 200000)");
        CompletableFuture<Void> migrated = new CompletableFuture<>();
        ReadingHooks hooks = new ReadingHooks();
        hooks.afterSnapshot = () -> {
            if (!migrated.isDone()) {
                db.run("set lock_timeout = '20s'", "alter table t add z int");
                migrated.complete(null);
            }
        };
        sync(ChangeLogger.builder(directory)
                .source(hooks.around(db.source().build()))
                .register("*.*"));
        assertThat(migrated).isDone();
        assertThat(changes())
                .hasSize(200_000)
                .allMatch(change -> change.schema().columns().size() == 2);
    }
}
