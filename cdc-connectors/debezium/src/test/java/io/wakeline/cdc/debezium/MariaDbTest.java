package io.wakeline.cdc.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.jdbc.JdbcSink;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.logger.LoggerControl;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MariaDbTest {
    private final Maria database = new Maria();

    @TempDir
    Path directory;

    private Captured all() {
        return new Captured(directory, database.source().build(), database.name + ".*");
    }

    @Test
    void valuesArriveWholeInALoadAndInTheStream() {
        String values =
                "255, 65535, 4294967295, 18446744073709551615, -12345678901234567890.120, 0.1, 7, null, 'grüß 😀', x'00ff', 'b,c', 0,"
                        + " '0001-01-01', '9999-12-31 23:59:59.999999', '2026-03-29 02:30:00.000001', '12:34:56.000007', '-838:59:59', '0000-00-00', '0000-00-00 00:00:00', 1.2345678, 'é€')";
        database.run(
                "create table t (id int primary key, a tinyint unsigned, b smallint unsigned, c int unsigned, d bigint unsigned, e decimal(30,3),"
                        + " f double, g boolean, h int default 5, i varchar(9), j blob, k enum('a','b,c'), l year, m date, n datetime(6), o timestamp(6) null,"
                        + " p time(6), q time, r date not null, s datetime not null, t float, u varchar(5) charset latin1)",
                "set time_zone = '+00:00'",
                "insert into t values (1, " + values);
        Captured log = all().catchUp();
        database.run("set time_zone = '+00:00'", "insert into t values (2, " + values);

        String expected =
                " 255 65535 4294967295 18446744073709551615 -12345678901234567890.120 0.1 7 NULL grüß 😀 AP8= b,c 0"
                        + " 0001-01-01 9999-12-31T23:59:59.999999 2026-03-29T02:30:00.000001Z 12:34:56.000007 -838:59:59 0000-00-00 0000-00-00 00:00:00 1.2345678 é€]";
        assertThat(log.catchUp().lines()).containsExactly("load [][1" + expected, "insert [][2" + expected);
    }

    @Test
    void aSinkThatWouldWriteIntoACapturedTableIsRefused() {
        database.run("create table t (id int primary key)", "insert into t values (1)");
        Pipeline.Builder loop = Pipeline.builder(directory)
                .source(database.source().build())
                .register(database.name + ".t")
                .publish(
                        "back",
                        JdbcSink.builder(database.url().replace("127.0.0.1", "localhost"))
                                .replaceExistingRows()
                                .build());

        assertThatThrownBy(() -> {
                    try (Pipeline pipeline = loop.start()) {
                        pipeline.awaitCaughtUp(Duration.ofMinutes(1));
                    }
                })
                .hasMessageContaining("source's own database");
    }

    @Test
    void aChangeOfKeyIsOneUpdateAndATruncateComesOnceEvenWhenDdlIsLast() {
        database.run("create table t (id int primary key, v text)", "insert into t values (1, 'a')");
        Captured log = all().catchUp();
        database.run("update t set id = 2", "truncate t");
        log.catchUp();
        database.run("create index by_v on t (id, v(3))", "flush binary logs");
        log.catchUp();
        database.run("insert into t values (3, 'c')", "alter table t add note int");
        log.catchUp();
        database.run("update t set note = 4");

        assertThat(log.catchUp().lines())
                .containsExactly(
                        "load [][1 a]",
                        "update [1 a][2 a]",
                        "truncate [][]",
                        "insert [][3 c]",
                        "update [3 c NULL][3 c 4]");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "alter table t add n int default 7",
                "alter table t drop v; alter table t add v text",
                "drop table t; create table t (id int primary key, v text)",
                "create table u (id int primary key)"
            })
    void whatItCannotFollowStopsItUntilAllIsLoadedAgain(String ddl) {
        database.run("create table t (id int primary key, v text)");
        Captured log = all().catchUp();
        database.run(ddl.split("; "));
        database.run("insert into t (id) values (1)");
        assertThatThrownBy(log::catchUp).hasMessageContaining("LoggerControl.of(directory).reloadAll()");
        assertThat(log.lines()).isEmpty();

        LoggerControl.of(directory).reloadAll();
        assertThat(log.catchUp().lines()).last().asString().startsWith("load [][1 NULL");
    }

    @Test
    void rowsThatTheServerLogsAndThenRollsBackAreNeverDelivered() {
        database.run("create table t (id int primary key)", "create table plain (id int) engine = MyISAM");
        Captured log = new Captured(directory, database.source().build(), database.name + ".t").catchUp();
        database.run("begin", "insert into t values (1)", "create temporary table z (i int)", "rollback");
        log.catchUp();
        database.run("insert into t values (2)");
        database.run(
                "begin",
                "insert into t values (3)",
                "savepoint a",
                "insert into t values (4)",
                "insert into plain values (1)",
                "rollback to a",
                "commit");

        assertThatThrownBy(log::catchUp).hasMessageContaining("rolled back to a savepoint");
        assertThat(log.lines()).isSubsetOf("insert [][2]");
    }

    @Test
    void anExchangeWithAnotherTablesPartitionStopsIt() {
        database.run(
                "create table t (id int primary key)",
                "create table parts (id int primary key) partition by hash (id) partitions 1");
        Captured log = new Captured(directory, database.source().build(), database.name + ".t").catchUp();
        database.run("alter table parts exchange partition p0 with table t");

        assertThatThrownBy(log::catchUp).hasMessageContaining("cannot follow");
    }

    @Test
    void aPurgedLogStopsIt() {
        database.run("create table t (id int primary key)");
        Captured log = all().catchUp();
        database.run("insert into t values (1)");
        String first = Queries.rows(database.url(), "show binary logs").stream()
                .reduce((older, newer) -> newer)
                .orElseThrow()
                .split("\\|", -1)[0];
        await().atMost(Duration.ofSeconds(30)).until(() -> {
            database.run("flush binary logs", "purge binary logs before now() + interval 1 day");
            return !Queries.rows(database.url(), "show binary logs").toString().contains(first);
        });

        assertThatThrownBy(log::catchUp).hasMessageContaining("has purged");
    }

    @Test
    void aCascadeIsRefusedUnlessConsumersHandleIt() {
        database.run(
                "create table parent (id int primary key)",
                "create table child (id int primary key, foreign key (id) references parent (id) on delete cascade)");
        assertThatThrownBy(all()::catchUp).hasMessageContainingAll(database.name + ".child", "consumersHandleCascades");

        database.run("insert into parent values (1)");
        assertThat(new Captured(
                                directory,
                                database.source().consumersHandleCascades().build(),
                                database.name + ".*")
                        .catchUp()
                        .lines())
                .containsExactly("load [][1]");
    }

    @Test
    void aColumnListLeavesOutWhatCannotBeCarried() {
        database.run(
                "create table `a,b` (id int primary key, place point, v text)",
                "insert into `a,b` values (1, point(1, 2), 'a')");
        assertThatThrownBy(all()::catchUp).hasMessageContainingAll("place", "column list");

        Captured log = new Captured(
                        directory.resolve("listed"),
                        database.source().build(),
                        CaptureRegistration.of(database.name + ".\"a,b\"").withColumns("id", "v"))
                .catchUp();
        database.run("update `a,b` set v = 'b'");
        assertThat(log.catchUp().lines()).containsExactly("load [][1 a]", "update [1 a][1 b]");
    }
}
