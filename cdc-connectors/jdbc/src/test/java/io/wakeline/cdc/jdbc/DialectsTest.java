package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.testkit.SinkContract;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every dialect passes the contract, and replicates PostgreSQL's values through schema changes. */
class DialectsTest {
    abstract static class Dialect extends SinkContract {
        abstract String url();

        /** The target's name for a table. */
        abstract String sql(String schema, String table);

        JdbcSink.Builder builder() {
            return JdbcSink.builder(url());
        }

        @Override
        protected ChangeSink newSink() {
            return builder().build();
        }

        @Override
        protected List<String> read(String column) {
            return Queries.rows(url(), "select " + column + " from " + sql("contract", "items") + " order by id")
                    .stream()
                    .map(value -> value.equals("null") ? null : value)
                    .toList();
        }

        @Test
        void theIndexByWhichRowsAreFoundFollowsTheReplicaIdentity() throws IOException, SQLException {
            try (Replication replication = new Replication("")) {
                replication.sink = this::builder;
                replication.source.run(
                        "create table t (a int not null unique, b int not null unique); alter table t replica identity using index t_a_key");
                replication.catchUp();
                replication.source.run(
                        "alter table t replica identity using index t_b_key; insert into t values (1, 1), (2, 2)");
                replication.catchUp();
            }
            try (Connection target = DriverManager.getConnection(url());
                    ResultSet indexed =
                            target.getMetaData().getIndexInfo(target.getCatalog(), null, "t", false, false)) {
                assertThat(indexed.next()).isTrue();
                assertThat(indexed.getString("COLUMN_NAME")).isEqualTo("b");
                assertThat(indexed.next()).isFalse();
            }
        }

        void refusesTheValueOfItsColumn(String type, int rows) throws IOException {
            try (Replication replication = new Replication("")) {
                replication.sink = this::builder;
                replication.source.run("create table t (id int primary key, mood text, note text)");
                replication.catchUp();
                Queries.run(url(), "alter table t " + type);
                replication.source.run(
                        "insert into t select i, 'secret', 'fine' from generate_series(1, " + rows + ") i");

                assertThatThrownBy(replication::catchUp)
                        .hasMessageContainingAll("refused the value of column mood", "insert public.t at ")
                        .hasMessageNotContaining("secret");
            }
        }

        @Test
        void followsPostgresAndStopsAtDriftOrAValueThatItCannotHold() throws IOException {
            try (Replication replication = new Replication("")) {
                replication.sink = this::builder;
                replication.source.run(
                        "create table t (id text primary key, b bool, i int8, f real, d float8, n numeric(12,2), free numeric, raw bytea, u uuid, "
                                + "day date, tm time, ts timestamp, tz timestamptz, j json, twice int8 generated always as (i / 2) stored)",
                        "insert into t values ('a', true, -9223372036854775808, 0.1, 1e-300, 1.5, 1.000000000000000000001, '\\x00ff', gen_random_uuid(), "
                                + "'2026-01-05', '10:00:00.5', '2026-01-05 10:00:00.000001', '2026-01-05 10:00+02', '{\"😀\": 1}'), ('A', null, null, null, null, null, null, '', "
                                + "null, null, null, null, null, null)",
                        "create table bag (v text, f real); alter table bag replica identity full; insert into bag values ('x', 0.1), ('x', 0.1), ('X', null)");
                replication.catchUp();
                replication.source.run(
                        "update t set id = 'a ', n = 2 where id = 'a'",
                        "begin; update bag set f = 1 where v = 'X'; alter table t rename n to price; "
                                + "update t set price = 3; commit",
                        "begin; insert into t (id) values ('b'); alter table t add k int default 7; update t set k = 8 where id = 'b'; commit",
                        "delete from bag where ctid = (select min(ctid) from bag where v = 'x')");
                replication.catchUp();
                assertThat(replication.compare())
                        .satisfies(result -> assertThat(result.differences()).isEmpty())
                        .extracting(Comparison::rows)
                        .isEqualTo(5L);

                Queries.run(
                        url(),
                        "update " + sql("public", "t") + " set k = 0 where id = 'A'",
                        "delete from " + sql("public", "t") + " where id = 'b'");
                assertThat(replication.compare().differences().values()).containsExactly(List.of("id='A'", "id='b'"));
                replication.source.run("update t set k = 9 where id = 'b'");
                assertThatThrownBy(replication::catchUp)
                        .hasMessageContainingAll("drifted from public.t", "the update found 0 rows", "cdc reload");
                assertThat(replication.compare().differences().values()).containsExactly(List.of("id='A'", "id='b'"));
            }
        }
    }

    @Nested
    class Postgres extends Dialect {
        private final TestDatabase db = TestServer.shared().newDatabase();

        @Override
        String url() {
            return db.url() + "?user=postgres";
        }

        @Override
        String sql(String schema, String table) {
            return schema + "." + table;
        }

        @ParameterizedTest
        @ValueSource(ints = {1, 100})
        void aValueThatTheServerRefusesIsNamed(int rows) throws IOException {
            db.run("create type mood as enum ('sad')");
            refusesTheValueOfItsColumn("alter mood type mood using null", rows);
        }
    }

    @Nested
    class MariaDb extends Dialect {
        private final String database = TestMariaDb.shared().newDatabase();

        @Override
        String url() {
            return TestMariaDb.shared().url(database);
        }

        @Override
        JdbcSink.Builder builder() {
            return super.builder().mapSchema("contract", database).mapSchema("public", database);
        }

        @Test
        void aValueThatTheServerRefusesIsNamed() throws IOException {
            refusesTheValueOfItsColumn("modify mood enum('sad')", 1);
        }

        @Override
        String sql(String schema, String table) {
            return table;
        }
    }

    @Nested
    class Sqlite extends Dialect {
        @TempDir
        Path folder;

        @Override
        String url() {
            return "jdbc:sqlite:" + folder.resolve("replica.db") + "?journal_mode=wal";
        }

        @Override
        String sql(String schema, String table) {
            return table;
        }
    }
}
