package io.wakeline.cdc.benchmarks;

import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Map;

/** PostgreSQL's own logical replication, into another database of the same server. */
record Subscriber(TestDatabase source, TestDatabase target) {
    void prepare(Workload workload) {
        source.run("select pg_create_logical_replication_slot('" + target.name() + "', 'pgoutput')");
        target.run(
                workload.table(),
                "create subscription " + target.name() + " connection 'host=127.0.0.1 user=postgres port="
                        + source.port() + " dbname=" + source.name()
                        + "' publication dbz_publication with (create_slot = false, enabled = false, copy_data = false)");
    }

    /** Timed from the worker's start, since the launcher may wait seconds for that. The last row is the workload's last change. */
    Figures run() throws SQLException {
        String last = source.value("select max(id) from orders");
        target.run("alter subscription " + target.name() + " enable");
        try (Connection connection = target.connect();
                Statement statement = connection.createStatement()) {
            awaitRow(
                    statement,
                    "select from pg_stat_subscription where pid is not null and subname = '" + target.name() + "'");
            long start = System.nanoTime();
            awaitRow(statement, "select from orders where id = " + last);
            double seconds = (System.nanoTime() - start) / 1e9;
            statement.execute("alter subscription " + target.name() + " disable");
            return new Figures(Map.of("seconds", seconds));
        }
    }

    private static void awaitRow(Statement statement, String query) {
        await().atMost(Duration.ofMinutes(4))
                .pollInterval(Duration.ofMillis(20))
                .until(() -> statement.executeQuery(query).next());
    }
}
