package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.TableSink;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testkit.TableSinkContract;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Each dialect keeps its tables equal through the contract's history, and so does one of a user's own. */
class ReplicaContractTest {
    abstract static class OnDatabase extends TableSinkContract {
        abstract String url();

        JdbcSink.Builder builder() {
            return JdbcSink.builder(url());
        }

        String nameOf(String table) {
            return table;
        }

        @Override
        protected TableSink newSink() {
            return builder().build().sink();
        }

        @Override
        protected List<Map<String, Object>> read(String table) throws SQLException {
            try (Connection target = DriverManager.getConnection(url())) {
                return Sql.query(target, "select * from " + nameOf(table), row -> {
                    Map<String, Object> values = new HashMap<>();
                    for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
                        values.put(row.getMetaData().getColumnName(column), row.getString(column));
                    }
                    return values;
                });
            }
        }
    }

    @Nested
    @Tag("slow")
    class Postgres extends OnDatabase {
        private final String url = TestServer.shared().newDatabase().url() + "?user=postgres";

        @Override
        String url() {
            return url;
        }
    }

    @Nested
    @Tag("slow")
    class MariaDb extends OnDatabase {
        private final String database = TestMariaDb.shared().newDatabase();

        @Override
        String url() {
            return TestMariaDb.shared().url(database);
        }

        @Override
        JdbcSink.Builder builder() {
            return super.builder().mapSchema("contract", database);
        }

        @Override
        String nameOf(String table) {
            return table.replace("contract", database);
        }
    }

    @Nested
    class Sqlite extends OnDatabase {
        @TempDir
        Path folder;

        @Override
        String url() {
            return "jdbc:sqlite:" + folder.resolve("copy.db");
        }

        @Override
        String nameOf(String table) {
            return table.replace("contract.", "");
        }
    }

    /** Its driver has neither savepoints nor a network timeout. */
    @Nested
    @Tag("slow")
    class DuckDb extends OnDatabase {
        @TempDir
        Path folder;

        /** Keeps the database open between the sinks. */
        private Connection held;

        @BeforeEach
        void open() throws SQLException {
            held = DriverManager.getConnection(url());
        }

        @AfterEach
        void close() throws SQLException {
            held.close();
        }

        @Override
        String url() {
            return "jdbc:duckdb:" + folder.resolve("copy.db");
        }

        @Override
        JdbcSink.Builder builder() {
            return super.builder().dialect(new DuckDbDialect());
        }
    }
}
