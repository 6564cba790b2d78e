package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerControl;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A comparison says "equal" only of what it has compared. */
class VerdictsTest {
    private Replication replication;

    @BeforeEach
    void replicate() throws IOException {
        replication = new Replication("");
        replication.source.run(
                "create table t (id int primary key, v int, twice int generated always as (v * 2) stored); create table u (id int primary key); insert into t values (1, 1)");
        replication.sync();
        assertThat(replication.compare().isEqual()).isTrue();
    }

    @AfterEach
    void close() throws IOException {
        replication.close();
    }

    private void assertNames(String table, String reason) {
        Comparison result = replication.compare();
        assertThat(result.isEqual()).isFalse();
        assertThat(result.notCompared())
                .containsOnlyKeys(TableName.parse(table))
                .allSatisfy((name, why) -> assertThat(why).contains(reason));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "create table late (id int primary key)  | select 1                  | public.late    | not captured yet",
                "create table keyless (a int)            | select 1                  | public.keyless | has no primary key",
                "alter table t add k int                 | select 1                  | public.t       | columns have changed",
                "drop table u                            | select 1                  | public.u       | source does not have it",
                "select 1                                | drop table u              | public.u       | target has no table",
                "select 1                                | alter table t drop twice  | public.t       | lacks its column twice",
                "select 1                                | update wakeline_tables set consumer = 'other' where target like '%\"u\"' | public.u | of other",
            })
    void aTableThatCouldNotBeComparedIsNamed(String atSource, String atTarget, String table, String reason) {
        replication.source.run(atSource);
        replication.replica.run(atTarget);
        assertNames(table, reason);
    }

    @Test
    void soIsOneThatIsStaleOrSuspended() {
        LoggerControl control = LoggerControl.of(replication.directory);
        control.reload("public.u");
        assertNames("public.u", "stale");
        control.suspend("public.u");
        assertNames("public.u", "suspended");
        control.retire("public.u");
        assertThat(replication.compare().isEqual()).isTrue();
    }

    @Test
    void aGeneratedColumnIsCompared() {
        replication.replica.run("alter table t drop twice, add twice int generated always as (v * 3) stored");
        assertThat(replication.compare().differences().values()).containsExactly(List.of("id=1"));
    }

    @Test
    void nothingIsOnItsWayToAnInstanceThatDoesNotRun() {
        replication.source.run("insert into u values (1)");
        try (ChangeLogger logger = ChangeLogger.builder(replication.directory)
                .source(replication.source.source().build())
                .register("*.*")
                .start()) {
            assertThat(replication.compare().differences()).containsOnlyKeys(TableName.parse("public.u"));
        }
    }

    @Test
    void aTableThatTheInstanceDoesNotReadDoesNotCount() {
        replication.instance = instance -> instance.exclude("public.late");
        replication.source.run("create table late (id int primary key)");
        replication.catchUp();

        assertThat(replication.compare().isEqual()).isTrue();
        assertThat(Comparison.builder(
                                replication.directory,
                                replication.source.source().build(),
                                "replica",
                                replication.sink.get().build())
                        .instance(widened -> {})
                        .run()
                        .notCompared())
                .containsOnlyKeys(TableName.parse("public.late"));
    }
}
