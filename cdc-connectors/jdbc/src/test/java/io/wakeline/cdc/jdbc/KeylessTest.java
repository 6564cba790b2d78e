package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.jdbc.testing.Queries;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Tables whose rows are found by all of their values. */
@Tag("slow")
class KeylessTest {
    private Replication replication;

    @BeforeEach
    void open() throws IOException {
        replication = new Replication("");
    }

    @AfterEach
    void close() throws IOException {
        replication.close();
    }

    @ParameterizedTest
    @EnumSource(TargetKind.class)
    void duplicatesAndNullsCountExactly(TargetKind kind) {
        String url = kind.serve(replication);
        replication.source.run(
                "create table t (n int, place text, copies numeric, f float8, j json); alter table t replica identity full",
                """
                insert into t select nullif(g % 40, 0), (array['a', 'A', 'a ', null])[g % 4 + 1], (array[1.0, 1.00])[g % 2 + 1], g % 3, '{}'::json
                from generate_series(1, 1200) g union all select 99, 'many', 1, 1, null from generate_series(1, 300)""");
        replication.catchUp();
        for (String change : List.of(
                "delete from t where ctid in (select ctid from t order by md5(ctid::text) limit 500)",
                "update t set place = 'A' where n < 10; update t set n = n + 1; insert into t select * from t where n = 5; delete from t where n = 6",
                "delete from t where n is null",
                "delete from t")) {
            replication.source.run(change);
            replication.catchUp();
            assertThat(replication.compare().differences()).as(change).isEmpty();
            assertThat(Queries.rows(url, "select count(*) from t"))
                    .containsExactly(replication.source.value("select count(*) from t"));
        }
    }

    @ParameterizedTest
    @EnumSource(TargetKind.class)
    void aRowThatIsMissingFromABatchIsDrift(TargetKind kind) {
        String url = kind.serve(replication);
        replication.source.run(
                "create table t (n int); alter table t replica identity full; insert into t select g / 2 from generate_series(1, 20) g");
        replication.catchUp();
        Queries.run(url, "delete from t where n = 3", "insert into t values (3)");
        replication.source.run("delete from t");

        assertThatThrownBy(replication::catchUp).hasMessageContaining("found 0 rows");
        assertThat(Queries.rows(url, "select count(*) from t")).containsExactly("19");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "a int, b int | a",
                "a int, b int, extra int default 7, unique (b, a) | a",
                "a int, b int | nullif(a, 19990)"
            })
    void aBatchDoesNotScanTheTableForEachRow(String inTarget, String value) {
        replication.replica.run("create table t (" + inTarget + ")");
        replication.source.run(
                "create table t (a int, b int); alter table t replica identity full; insert into t select " + value
                        + ", 1 from generate_series(1, 20000) a");
        replication.catchUp();
        replication.source.run("update t set b = 2 where a <= 200", "delete from t where a > 19800 or a is null");
        replication.sync();

        await().until(() -> replication
                .replica
                .value("select n_tup_del >= 200 from pg_stat_user_tables where relname = 't'")
                .equals("t"));
        assertThat(Integer.parseInt(
                        replication.replica.value("select seq_scan from pg_stat_user_tables where relname = 't'")))
                .isLessThan(20);
    }

    @Test
    void aCollationOfTheTargetsDoesNotMakeTwoRowsOne() {
        String url = TargetKind.SQLITE.serve(replication);
        Queries.run(url, "create table t (a text collate nocase)");
        replication.source.run(
                "create table t (a text); alter table t replica identity full; insert into t values ('a'), ('A'), ('b'), ('c'), ('d')");
        replication.catchUp();
        replication.source.run("delete from t where a <> 'a'");
        replication.catchUp();

        assertThat(Queries.rows(url, "select a from t")).containsExactly("a");
    }
}
