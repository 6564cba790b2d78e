package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BadRowTest {
    @Test
    void onlyTheRefusedChangeOfARowIsLeftOutAndLandsInATableOfDeadLetters() throws IOException {
        try (Replication replication = new Replication("");
                TestDatabase letters = TestServer.shared().newDatabase()) {
            replication.source.run(
                    "create table t (id int primary key, n int, v text)", "insert into t values (1, 1), (2, 1)");
            replication.sync();
            replication.replica.run(
                    "alter table t add constraint positive check (n > 0); alter table t alter n type smallint; delete from t where id = 2");
            replication.source.run("""
                    update t set v = 'kept' where id = 1; update t set n = -1 where id = 1; insert into t values (3, 1);
                    insert into t values (4, 100000); update t set n = 2 where id = 2; insert into t values (5, 1)""");
            replication.instance = instance -> instance.deadLetters(
                    JdbcSink.builder(letters.url()).user("postgres").build());
            replication.catchUp();

            assertThat(replication.replica.values("select t::text from t order by id"))
                    .containsExactly("(1,1,kept)", "(3,1,)", "(5,1,)");
            assertThat(
                            letters.values(
                                    "select (change::json #>> '{after,id}') || error from wakeline.dead_letters order by position"))
                    .satisfiesExactly(
                            letter -> assertThat(letter).startsWith("1").contains("positive"),
                            letter -> assertThat(letter).startsWith("4").contains("cannot hold"),
                            letter -> assertThat(letter).startsWith("2").contains("drifted"));
        }
    }

    @Test
    void twoInstancesPutTheirDeadLettersIntoTheirOwnSqliteFile() throws IOException {
        try (Replication replication = new Replication("")) {
            String url = TargetKind.SQLITE.serve(replication);
            replication.source.run(
                    "create table a (id int primary key); create table b (id int primary key); insert into a values (1); insert into b values (1)");
            Function<String, Publisher.Builder> instance =
                    table -> Publisher.builder(ChangeLog.open(replication.directory))
                            .name(table)
                            .include("public." + table)
                            .sink(JdbcSink.builder(url).build())
                            .deadLetters(JdbcSink.builder(url).build());
            replication.instance = unused -> unused.exclude("*.*");
            replication.catchUp();
            Stream.of("a", "b").map(instance).forEach(Publisher.Builder::runBatch);
            Queries.run(url, "delete from a", "delete from b");
            replication.source.run("insert into a values (2); delete from a where id = 1; delete from b");
            replication.catchUp();
            Stream.of("a", "b").map(instance).forEach(Publisher.Builder::runBatch);

            assertThat(Queries.rows(url, "select instance from dead_letters order by 1"))
                    .containsExactly("a", "b");
            assertThat(Queries.rows(url, "select id from a")).containsExactly("2");
        }
    }

    @Test
    void aMissingPrivilegeIsNoBadRow() throws IOException {
        try (Replication replication = new Replication("")) {
            String role = "sink_" + replication.replica.name();
            replication.replica.run("create role " + role + " login; grant all on schema public to " + role);
            replication.sink = () -> JdbcSink.builder(replication.replica.url()).user(role);
            replication.source.run("create table t (id int primary key)");
            replication.sync();
            List<Change> letters = new CopyOnWriteArrayList<>();
            replication.instance = instance -> instance.deadLetters((change, error) -> letters.add(change));
            replication.replica.run("revoke insert on t from " + role);
            replication.source.run("insert into t values (1)");

            assertThatThrownBy(replication::catchUp)
                    .hasMessageContaining("GRANT")
                    .hasMessageNotContaining("skip");
            assertThat(letters).isEmpty();
        }
    }
}
