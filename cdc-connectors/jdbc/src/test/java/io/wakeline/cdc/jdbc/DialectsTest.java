package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.logger.ChangeLog;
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
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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

        @Test
        void checkFindsAColumnThatTheSourceCannotFill() throws IOException {
            Queries.run(
                    url(),
                    "create table t (id int primary key, extra int not null, optional int, preset int not null default 1)");
            try (Replication replication = new Replication("")) {
                replication.sink = this::builder;
                replication.source.run("create table t (id int primary key)");

                assertThat(replication.check())
                        .singleElement()
                        .asString()
                        .contains("needs a value for extra, which public.t");
            }
        }

        @Test
        void aRefusedChangeIsNamedWithAllTransactionsBeforeItCommitted() throws IOException {
            Queries.run(
                    url(),
                    "create table a (id int primary key, v int, constraint small check (v < 100))",
                    "create table b (id int primary key, v int not null)");
            try (Replication replication = new Replication("")) {
                replication.sink = this::builder;
                replication.source.run(
                        "create table a (id int primary key, v int); create table b (id int primary key, v int)");
                replication.catchUp();
                replication.source.run(
                        "insert into a select i, 0 from generate_series(1, 50) i",
                        "update a set v = 1 where id = 7",
                        "insert into b select i, nullif(i, 40) from generate_series(1, 50) i",
                        "update a set v = 2 where id = 7; update a set v = 987654 where id = 7",
                        "update a set v = 3 where id = 8");

                Throwable first = catchThrowable(replication::catchUp);
                assertThat(first)
                        .hasMessageContainingAll(
                                "insert public.b at " + replication.positionOf("{id=40, v=NULL}"), "NOT NULL");
                assertThat(Queries.rows(url(), "select sum(v), (select count(*) from b) from a"))
                        .containsExactly("1|0");

                Queries.run(url(), "drop table b", "create table b (id int primary key, v int)");
                Throwable second = catchThrowable(replication::catchUp);
                assertThat(second)
                        .hasMessageContainingAll(
                                "update public.a at " + replication.positionOf("{id=7, v=987654}"), "small")
                        .hasMessageNotContaining("987654");
                assertThat(Queries.rows(url(), "select sum(v), (select count(*) from b) from a"))
                        .containsExactly("1|50");
            }
        }

        @Test
        void aColumnOfAnotherTypeKeepsItsPlaceAndItsIndexes() throws IOException, SQLException {
            try (Replication replication = new Replication("")) {
                replication.sink = this::builder;
                replication.source.run(
                        "create table t (id int primary key, v varchar(9), note text); insert into t values (1, 'seven', 'a')");
                replication.catchUp();
                Queries.run(url(), "create index mine on t (v)");
                replication.source.run("alter table t alter v type int using length(v)");
                replication.catchUp();

                assertThat(Queries.rows(url(), "select * from t")).containsExactly("1|5|a");
                assertThat(replication.compare().isEqual()).isTrue();
                Queries.run(url(), "drop index mine" + (this instanceof MariaDb ? " on t" : ""));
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
                boolean computes = this instanceof Postgres || replication.source.version() >= 18;
                assertThat(replication.compare().notCompared().values())
                        .hasSize(computes ? 0 : 1)
                        .allMatch(reason -> reason.contains("lacks its column twice"));
                Consumer<Publisher.Builder> maps = instance ->
                        instance.include("*.*").map(ExtractionMap.of("public.t").without("twice"));
                Supplier<Comparison> withoutIt = () -> Comparison.builder(
                                replication.directory,
                                replication.source.source().build(),
                                "replica",
                                builder().build())
                        .instance(maps)
                        .run();
                assertThat(withoutIt.get())
                        .matches(Comparison::isEqual)
                        .extracting(Comparison::rows)
                        .isEqualTo(5L);

                Queries.run(
                        url(),
                        "update " + sql("public", "t") + " set k = 0 where id = 'A'",
                        "delete from " + sql("public", "t") + " where id = 'b'");
                assertThat(withoutIt.get().differences().values()).containsExactly(List.of("id='A'", "id='b'"));
                replication.source.run("update t set k = 9 where id = 'b'");
                assertThatThrownBy(replication::catchUp)
                        .hasMessageContainingAll(
                                "drifted from public.t",
                                "the update found 0 rows",
                                "name(\"replica\").reload(\"public.t\")");
                assertThat(withoutIt.get().differences().values()).containsExactly(List.of("id='A'", "id='b'"));

                replication.source.run("insert into bag values ('of another table', 2)");
                Publisher.builder(ChangeLog.open(replication.directory))
                        .name("replica")
                        .reload("public.t");
                replication.catchUp();
                assertThat(withoutIt.get().isEqual()).isTrue();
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
    @Tag("slow")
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
            refusesTheValueOfItsColumn("modify mood varbinary(3)", 1);
        }

        @Test
        void aColumnOfTheUsersKeepsItsConstraintsWhenItsTypeChanges() throws IOException {
            Queries.run(
                    url(),
                    "create table t (id int primary key, n int not null default 3 comment 'mine, all', v int not null)");
            try (Replication replication = new Replication("")) {
                replication.sink = this::builder;
                replication.source.run(
                        "create table t (id int primary key, n int, v int); insert into t values (1, 1, 1)");
                replication.catchUp();
                replication.source.run("alter table t alter n type bigint, alter v type date using '2026-01-05'");
                replication.catchUp();
            }
            assertThat(Queries.rows(url(), "show create table t").get(0))
                    .contains("`n` bigint(20) NOT NULL DEFAULT 3 COMMENT 'mine, all'", "`v` date NOT NULL");
        }

        @Test
        void aCheckFindsThatTheUserMayNotCreateATable() throws IOException {
            Queries.run(
                    url(),
                    "create user " + database + "@localhost",
                    "grant all on " + database + ".* to " + database + "@localhost");
            try (Replication replication = new Replication("")) {
                replication.source.run("create table t (id int primary key)");
                replication.sink = () -> JdbcSink.builder(url().replace("root", database));
                assertThat(replication.check()).singleElement().asString().contains("public.t", "denied");

                replication.sink =
                        () -> JdbcSink.builder(url().replace("root", database)).mapSchema("public", database);
                assertThat(replication.check()).isEmpty();
                assertThat(Queries.rows(url(), "show tables")).isEmpty();
            }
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

        @ParameterizedTest
        @ValueSource(strings = {"v = cast(v as blob)", "raw = cast(raw as text)"})
        void theSameBytesInAnotherStorageClassDiffer(String change) throws IOException {
            try (Replication replication = new Replication("")) {
                replication.sink = this::builder;
                replication.source.run(
                        "create table t (id int primary key, v text, raw bytea); insert into t values (1, 'a', 'b')");
                replication.catchUp();
                assertThat(replication.compare().isEqual()).isTrue();

                Queries.run(url(), "update t set " + change);
                assertThat(replication.compare().differences().values()).containsExactly(List.of("id=1"));
            }
        }

        @ParameterizedTest
        @CsvSource({
            "text, string, true",
            "text, '', false",
            "text, nvarchar(9), false",
            "json, json, true",
            "text, any, true",
            "text, floating point, true",
            "float8, text, true",
            "date, datetime, false"
        })
        void anAffinityThatWouldConvertValuesIsRefused(String atSource, String declared, boolean refused)
                throws IOException {
            Queries.run(url(), "create table t (id integer primary key, v " + declared + ")");
            try (Replication replication = new Replication("")) {
                replication.sink = this::builder;
                replication.source.run("create table t (id int primary key, v " + atSource + ")");

                assertThat(replication.check())
                        .hasSize(refused ? 1 : 0)
                        .allMatch(problem -> problem.contains("Column v") && problem.contains("would alter values"));
            }
        }

        @Override
        String sql(String schema, String table) {
            return table;
        }
    }
}
