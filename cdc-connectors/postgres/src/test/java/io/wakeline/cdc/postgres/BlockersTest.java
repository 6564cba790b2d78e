package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.logger.ChangeLogger;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class BlockersTest extends PostgresFixture {
    @Test
    void theStreamGoesOnWhileALoadWaitsForAnOpenTransactionOrATableIsLocked() throws SQLException {
        db.run(
                "create table t (id int primary key)",
                "create table g (id int primary key, twice int generated always as (id * 2) stored)");
        try (ChangeLogger logger = logger().start();
                Connection holder = db.connect();
                Statement statement = holder.createStatement()) {
            logger.awaitCaughtUp(PATIENCE);
            holder.setAutoCommit(false);
            statement.execute("lock table g");
            db.run("create table later (id int primary key); insert into later values (1)");
            assertThatThrownBy(() -> logger.awaitCaughtUp(Duration.ofMillis(400)))
                    .hasMessageContaining("It is loading");

            db.run("insert into t values (1)");
            await().atMost(PATIENCE).until(() -> story().contains("insert t {id=1}"));
            holder.commit();
            logger.awaitCaughtUp(PATIENCE);
        }

        assertThat(story()).containsExactly("insert t {id=1}", "load later {id=1}");
    }
}
