package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLog;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class CutoverTest {
    private static final String SCHEMA = """
            create sequence tickets increment by -5; create sequence unused;
            create table t (id serial primary key, n bigint generated always as identity, ticket int default nextval('tickets'), v text)""";

    private Replication replication;

    @BeforeEach
    void migrate() throws IOException {
        replication = new Replication("");
        replication.replica.run(SCHEMA);
        replication.source.run(SCHEMA, "insert into t (v) values ('a'), ('b')");
        replication.catchUp();
    }

    @AfterEach
    void close() throws IOException {
        replication.close();
    }

    private Cutover.Builder cutover() {
        return Cutover.builder(
                replication.directory,
                replication.source.source().build(),
                "replica",
                replication.sink.get().build());
    }

    private Cutover.Builder alone() {
        return cutover().logger(logger -> logger.register("*.*")).instance(instance -> {});
    }

    @Test
    void itCatchesUpAndTheTargetThenTakesWrites() {
        replication.source.run("insert into t (v) values ('c'); alter sequence unused restart with 70");
        replication.replica.run("select setval('t_n_seq', 1000)");
        assertThatThrownBy(cutover()::run).hasMessageContaining("logger is not running");
        Cutover result = alone().run();

        assertThat(result.isReady()).as(result::toString).isTrue();
        assertThat(result.sequences()).isEqualTo(4);
        assertThat(result.lacking()).isEmpty();
        assertThat(replication.replica.value(
                        "insert into t (v) values ('d') returning concat_ws(' ', id, n, ticket, nextval('unused'))"))
                .isEqualTo("4 1001 -16 70");
    }

    @Test
    void eachSequenceIsFoundWhereverItIsAndNoneGoesBack() {
        String more =
                "create sequence big start 100 owned by t.id; alter table t alter id set default nextval('big'); create schema util; create sequence util.ids";
        replication.replica.run(more, "select setval('unused', 100)");
        replication.source.run(
                more,
                "insert into t (v) values ('c'); select setval('util.ids', 8), setval('unused', 60); alter sequence unused increment 50");

        assertThat(alone().run().problems()).isEmpty();
        assertThat(replication.replica.value(
                        "select concat_ws(' ', nextval('big'), nextval('util.ids'), nextval('unused'))"))
                .isEqualTo("101 9 110");
    }

    @Test
    void itListsWhatTheTargetsSchemaLacks() {
        replication.replica.run(
                "create materialized view kept as select 1 with no data; create index named_otherwise on t (n)");
        replication.source.run("""
                create index by_n on t (n); create index by_v on t (v); alter table t add check (id > 0); create view shown as select 1;
                create materialized view kept as select 1; create function f() returns trigger language plpgsql as 'begin return new; end';
                create trigger f before insert on t for each row execute function f(); alter table t alter v set default 'x'""");
        try (Pipeline running = replication.start()) {
            running.awaitCaughtUp(Replication.PATIENCE);
            replication.replica.run("alter table t alter v drop default");
            Cutover result = cutover().run();

            assertThat(result.isReady()).isTrue();
            assertThat(result.lacking())
                    .containsExactlyInAnyOrder(
                            "index public.by_v on public.t",
                            "constraint t_id_check on public.t: CHECK ((id > 0))",
                            "view public.shown",
                            "trigger f on public.t",
                            "the default 'x'::text of column v of public.t",
                            "the rows of materialized view public.kept. Run: REFRESH MATERIALIZED VIEW public.kept");
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "update t set v = v | written to during the cutover: public.t",
                "begin; create table late (id int primary key); prepare transaction 'cutover' | has created a table",
                "select nextval('unused') | moved at the source during the cutover: public.unused",
                "begin; delete from t; prepare transaction 'cutover' | still open at the source have written to public.t"
            })
    void aWriteMeanwhileIsFound(String write, String problem) {
        Cutover result =
                alone().progress((done, total) -> replication.source.run(write)).run();
        replication
                .source
                .values("select gid from pg_prepared_xacts where database = current_database()")
                .forEach(gid -> replication.source.run("rollback prepared '" + gid + "'"));

        assertThat(result.isReady()).isFalse();
        assertThat(result.problems()).singleElement().asString().contains(problem);
    }

    @Test
    void aSequenceThatCannotBeSetOrARowThatDiffersKeepsItFromBeingReady() {
        replication.replica.run("drop sequence unused; alter sequence t_id_seq maxvalue 5");
        replication.source.run("select setval('t_id_seq', 9)");
        assertThat(alone().run().problems())
                .satisfiesExactly(
                        problem -> assertThat(problem).contains("public.t_id_seq is not set", "out of bounds"),
                        problem -> assertThat(problem).contains("public.unused is not set: the target has none"));

        replication.replica.run(
                "create sequence unused; alter sequence t_id_seq no maxvalue; update t set v = 'drift' where id = 1");
        Cutover result = alone().run();
        assertThat(result.problems()).isEmpty();
        assertThat(result.isReady()).isFalse();

        result.comparison()
                .repair(Publisher.builder(ChangeLog.open(replication.directory)).name("replica"));
        replication.catchUp();
        assertThat(alone().run().isReady()).isTrue();
        assertThat(replication.reloads()).isEmpty();
    }
}
