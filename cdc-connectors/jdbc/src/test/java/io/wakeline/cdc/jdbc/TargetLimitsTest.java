package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class TargetLimitsTest {
    private Replication replication;

    @BeforeEach
    void open() throws IOException {
        replication = new Replication("");
    }

    @AfterEach
    void close() throws IOException {
        replication.close();
    }

    /** Runs what each failure says, until there is none. */
    private void followGrants(Consumer<String> administrator) {
        for (int advice = 0; advice < 5; advice++) {
            Throwable failure = catchThrowable(replication::catchUp);
            if (failure == null) {
                assertThat(advice).isPositive();
                return;
            }
            assertThat(failure).hasMessageContaining("Run there: ");
            Stream.of(failure.getMessage()
                            .replaceFirst("(?s).*Run there: ([^\n]*).*", "$1")
                            .split("; ", -1))
                    .forEach(administrator);
        }
        throw new AssertionError("The advice does not help");
    }

    @Test
    void mariaDbTakesALongKeyAndManyShortTexts() {
        TargetKind.MARIADB.serve(replication);
        String many = IntStream.range(0, 120)
                .mapToObj(n -> ", c" + n + " varchar(40) default repeat('€', 40)")
                .collect(Collectors.joining());
        replication.source.run(
                "create table keyed (a text, b text, c text, d text, e varchar(3), f int, primary key (a, b, c, d, e, f))",
                "insert into keyed values (repeat('€', 180), 'b', 'c', 'd', 'e', 1)",
                "create table wide (id int primary key" + many + "); insert into wide values (1)");
        replication.catchUp();
        assertThat(replication.compare().isEqual()).isTrue();

        replication.source.run("update keyed set b = repeat('x', 250)");
        assertThatThrownBy(replication::catchUp).hasMessageContainingAll("column b", "Widen");
    }

    @Test
    void aValueAboveThePacketLimitNamesTheSetting() {
        String url = TargetKind.MARIADB.serve(replication);
        String usual = Queries.rows(url, "select @@global.max_allowed_packet").get(0);
        Queries.run(url, "set global max_allowed_packet = 1048576");
        try {
            replication.source.run(
                    "create table t (id int primary key, v text); insert into t select g, repeat('x', 300000) from generate_series(1, 30) g");
            replication.catchUp();
            replication.source.run("update t set v = repeat('''', 600000) where id = 1");
            assertThatThrownBy(replication::catchUp)
                    .hasMessageContainingAll("public.t", "max_allowed_packet is 1048576");
            followGrants(statement -> Queries.run(url, statement));
            assertThat(replication.compare().isEqual()).isTrue();
        } finally {
            Queries.run(url, "set global max_allowed_packet = " + usual);
        }
    }

    @Test
    void aViewThatBlocksAWideningIsNamed() {
        replication.source.run("create table t (id int primary key, name varchar(50)); insert into t values (1, 'a')");
        replication.catchUp();
        replication.replica.run("create view weekly_report as select name from t");
        replication.source.run("alter table t alter name type varchar(100); insert into t values (2, 'b')");

        assertThatThrownBy(replication::catchUp).hasMessageContaining("weekly_report");
        replication.replica.run("drop view weekly_report");
        replication.sync();
    }

    @Test
    void aTableThatIsGoneGivesUpItsName() {
        String url = TargetKind.SQLITE.serve(replication);
        replication.source.run(
                "create schema a; create schema b; create table a.t (id int primary key); insert into a.t values (1)");
        replication.catchUp();
        replication.source.run("drop table a.t; create table b.t (id int primary key); insert into b.t values (2)");
        assertThat(replication.check()).isEmpty();
        replication.catchUp();
        assertThat(Queries.rows(url, "select id from t")).containsExactly("2");

        replication.source.run("create table a.t (id int primary key); insert into a.t values (3)");
        assertThatThrownBy(replication::catchUp).hasMessageContaining("already holds b.t");
        assertThat(Queries.rows(url, "select id from t")).containsExactly("2");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 1000})
    void aTableMayBeRenamedInLetterCaseAloneAndBack(int chunkRows) {
        String url = TargetKind.SQLITE.serve(replication);
        replication.logger = logger -> logger.chunkRows(chunkRows);
        replication.source.run("create table \"T\" (id int primary key); insert into \"T\" values (1)");
        replication.catchUp();
        replication.source.run("insert into \"T\" values (2); alter table \"T\" rename to t; insert into t values (3)");
        try (Pipeline pipeline = replication.start()) {
            pipeline.awaitCaughtUp(Replication.PATIENCE);
            assertThat(Queries.rows(url, "select id from t")).containsExactly("1", "2", "3");
            replication.source.run("alter table t rename to \"T\"; delete from \"T\" where id = 1");
            pipeline.awaitCaughtUp(Replication.PATIENCE);
        }
        assertThat(Queries.rows(url, "select id from t")).containsExactly("2", "3");
    }

    @Test
    void soMayATableWithWholeRows() {
        replication.registration = replication.registration.wholeRows();
        String url = TargetKind.SQLITE.serve(replication);
        replication.source.run("create table \"T\" (id int primary key); insert into \"T\" values (1)");
        replication.catchUp();
        replication.source.run("alter table \"T\" rename to t; insert into t values (2)");
        replication.catchUp();
        assertThat(Queries.rows(url, "select id from t")).containsExactly("1", "2");
    }

    @Test
    void soMayATableOfEvents() {
        String url = TargetKind.SQLITE.serve(replication);
        replication.registration = replication.registration.eventsOnly();
        replication.source.run("create table \"T\" (id int primary key)");
        replication.catchUp();
        replication.source.run("insert into \"T\" values (1)", "alter table \"T\" rename to t");
        replication.catchUp();
        replication.source.run("insert into t values (2)");
        replication.catchUp();
        assertThat(Queries.rows(url, "select id from t")).containsExactly("1", "2");

        replication.source.run("create table u (id int primary key)");
        replication.catchUp();
        replication.source.run("create table \"U\" (id int primary key)");
        replication.catchUp();
        replication.source.run("insert into u values (3); insert into \"U\" values (4); insert into u values (5)");
        assertThatThrownBy(replication::catchUp).hasMessageContaining("already holds public.U");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "SQLITE"})
    void aColumnMayTakeANameThatDiffersInLetterCaseAlone(TargetKind kind) {
        String url = kind.serve(replication);
        replication.source.run(
                "create table t (\"Id\" int primary key, c text, a text, \"D\" text); insert into t values (1, 'c', 'a', 'd')");
        replication.catchUp();
        replication.source.run(
                "alter table t rename \"Id\" to id; alter table t rename a to b; alter table t rename c to \"A\";"
                        + " alter table t drop \"D\"; alter table t add d int; insert into t values (2, 'c', 'a', 4)");
        replication.catchUp();
        assertThat(Queries.rows(url, "select id, A, b, d from t")).containsExactly("1|c|a|null", "2|c|a|4");
    }

    @Test
    void aMappingThatMatchesNothingIsNamedAndStopsNothing() {
        replication.source.run("create table t (id int primary key)");
        replication.sink = () -> JdbcSink.builder(replication.replica.url())
                .user("postgres")
                .mapSchema("PUBLIC", "report")
                .mapSchema("later", "report")
                .mapTable("public.typo", "report.u");

        assertThat(replication.sink.get().build().target().unusedMappings(List.of(TableName.parse("public.t"))))
                .containsExactly("schemas: later", "tables: public.typo");
        assertThat(replication.check()).isEmpty();
    }

    @Test
    void postgresSaysWhatToGrant() {
        String role = "\"Writer " + replication.replica.name() + "\"";
        replication.replica.run(
                "create role " + role
                        + " login; revoke create on schema public from public; create schema theirs; create table theirs.t (id int primary key)");
        replication.sink = () -> JdbcSink.builder(replication.replica.url()).user(role.replace("\"", ""));
        replication.source.run(
                "create schema theirs; create schema ours; create table theirs.t (id int primary key); create table ours.t (id int primary key)",
                "insert into theirs.t values (1); insert into ours.t values (1)");
        assertThat(replication.check())
                .singleElement()
                .asString()
                .contains("GRANT USAGE, CREATE ON SCHEMA public TO " + role);
        followGrants(replication.replica::run);

        replication.source.run("alter table theirs.t add v int");
        followGrants(replication.replica::run);
        replication.assertEqual();
    }

    @Test
    void mariaDbSaysWhatToGrant() {
        String database = TestMariaDb.shared().newDatabase();
        String url = TestMariaDb.shared().url(database);
        Queries.run(
                url,
                "create user " + database + "@localhost",
                "grant select on " + database + ".* to " + database + "@localhost");
        replication.sink = () -> JdbcSink.builder(url.replaceFirst("user=\\w+", "user=" + database))
                .mapSchema("public", database);
        replication.source.run("create table t (id int primary key); insert into t values (1)");

        followGrants(statement -> Queries.run(url, statement));
        assertThat(replication.compare().isEqual()).isTrue();
    }
}
