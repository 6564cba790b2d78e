package io.wakeline.cdc.postgres.testing;

import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** One database, as its superuser sees it. */
public record TestDatabase(int port, String name) implements AutoCloseable {
    public String url() {
        return "jdbc:postgresql://127.0.0.1:" + port + "/" + name;
    }

    public PostgresSource.Builder source() {
        return PostgresSource.builder(url()).user("postgres");
    }

    public Connection connect() throws SQLException {
        return DriverManager.getConnection(url(), "postgres", "");
    }

    /** Runs each script on one connection. A script of several statements is one transaction unless it says otherwise. */
    public void run(String... scripts) {
        try (Connection connection = DriverManager.getConnection(url() + "?preferQueryMode=simple", "postgres", "")) {
            for (String script : scripts) {
                Sql.execute(connection, script);
            }
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }

    /** The first column of each row. */
    public List<String> values(String query) {
        try (Connection connection = connect();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            List<String> values = new ArrayList<>();
            while (rows.next()) {
                values.add(rows.getString(1));
            }
            return values;
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }

    public String value(String query) {
        return values(query).get(0);
    }

    /** The server's major version. */
    public int version() {
        return Integer.parseInt(value("show server_version_num")) / 10_000;
    }

    public List<String> slots() {
        return values("select slot_name from pg_replication_slots where database = current_database()");
    }

    /**
     * Frees the slots, which would hold the shared server's WAL, and their names, which the next test may want. The
     * server can take a moment to notice that their client was killed.
     */
    @Override
    public void close() {
        String own = " from pg_replication_slots where database = '" + name + "'";
        new TestDatabase(port, "postgres")
                .run(
                        "select pg_terminate_backend(active_pid, 10000)" + own + " and active",
                        "select pg_drop_replication_slot(slot_name)" + own + " and not active");
    }
}
