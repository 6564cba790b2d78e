package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.extract.Pipeline;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Many changes in one batch, on tables where their order matters. */
class BatchesTest {
    private Replication replication;

    @BeforeEach
    void open() throws IOException {
        replication = new Replication("");
    }

    @AfterEach
    void close() throws IOException {
        replication.close();
    }

    /** Creates the same tables on both sides, and loads the replica's. */
    private void create(String tables, String rows) {
        replication.replica.run(tables);
        replication.source.run(tables, rows);
        replication.sync();
    }

    /** Returns how many statements have written the rows that the replica's table has afterwards. */
    private long statementsFor(String changes) {
        replication.source.run(changes);
        replication.sync();
        return Long.parseLong(replication.replica.value("select count(distinct (xmin::text, cmin::text)) from t"));
    }

    @Test
    void aSecondUniqueIndexDoesNotMakeEachRowGoAlone() {
        create(
                "create table t (id int primary key, email text unique, n int)",
                "insert into t select i, i, 0 from generate_series(1, 300) i");

        assertThat(statementsFor("""
                do $$ begin for i in 1..100 loop
                  delete from t where id = i;
                  update t set email = i where id = i + 100;
                  insert into t values (i + 300, i + 100, 0);
                  update t set n = n + 1 where id = i + 200;
                end loop; end $$""")).isEqualTo(2);
    }

    @Test
    void rowsThatSwapAUniqueValueLeaveTheOtherChangesInBulk() {
        create("create table t (id int primary key, place int unique)", "insert into t values (1, 1), (2, 2), (3, 3)");

        assertThat(statementsFor("""
                update t set place = 0 where id = 3;
                insert into t select i, i from generate_series(10, 19) i;
                update t set place = 3 where id = 1;
                update t set place = 1 where id = 2;
                update t set place = 2 where id = 1;
                insert into t select i, i from generate_series(20, 29) i;
                delete from t where id = 3""")).isEqualTo(3);
    }

    @Test
    void aTriggerThatIsEnabledForReplicasSeesEachChangeInOrder() {
        create("create table t (id int primary key, n int)", "insert into t values (1, 0), (2, 0)");
        replication.replica.run("""
                create table seen (place serial, what text);
                create function note() returns trigger language plpgsql as $$ begin insert into public.seen (what) values (tg_op || coalesce(new, old)); return null; end $$;
                create trigger note after insert or update or delete on t for each row execute function note();
                alter table t enable replica trigger note""");

        replication.source.run(
                "update t set n = 1 where id = 2; update t set n = 1 where id = 1; update t set n = 2 where id = 2; insert into t values (3, 0); delete from t where id = 3");
        replication.sync();

        assertThat(replication.replica.values("select what from seen order by place"))
                .containsExactly("UPDATE(2,1)", "UPDATE(1,1)", "UPDATE(2,2)", "INSERT(3,0)", "DELETE(3,0)");
    }

    @Test
    void keysOfAnyTypeAreFoundAndValuesStayText() {
        create("""
                create type mood as enum ('so so', '"glad"');
                create domain code as char(4);
                create table t ("a?" code, "{b}" int[], c mood, v text, w bit(3), x box[], primary key ("a?", "{b}", c))""", """
                insert into t select i, array[i, null], m from generate_series(1, 4) i, unnest(enum_range(null::mood)) m""");

        assertThat(statementsFor("""
                update t set v = (array['NULL', '', E'\\\\"{,}''; --\\n', null])["a?"::int], w = '101', x = array[box '(1,1),(0,0)', box '(2,2),(0,0)'];
                delete from t where c = 'so so' and "a?" > '2'""")).isEqualTo(1);
    }

    @Test
    void aValueThatIsTooLongForADomainInADomainIsNotCut() {
        String tables =
                "create domain a as varchar(%d); create domain b as a; create domain c as b[]; create table t (id int primary key, v c)";
        replication.replica.run(tables.formatted(3));
        replication.source.run(tables.formatted(9), "insert into t values (1, '{abc}'), (2, '{abcdef}')");

        assertThatThrownBy(replication::catchUp).hasMessageContaining("public.t");
        assertThat(replication.replica.values("select v from t where id = 2")).isEmpty();
    }

    @Test
    void aTriggerFindsTheRowsOfTablesThatWereWrittenBeforeItsOwn() {
        create("create table orders (id int primary key); create table items (id int primary key)", "select 1");
        replication.replica.run("""
                create table seen (orders bigint);
                create function note() returns trigger language plpgsql as $$ begin insert into public.seen select count(*) from public.orders; return null; end $$;
                create trigger note after insert on items for each row execute function note();
                alter table items enable always trigger note""");

        replication.source.run("begin; insert into orders values (1); insert into items values (1); commit");
        replication.sync();

        assertThat(replication.replica.values("table seen")).containsExactly("1");
    }

    @Test
    void aUsersCastFromTextIsNotApplied() {
        create("""
                create type state as enum ('new', 'New');
                create function lowered(text) returns state language sql as $$ select 'new'::public.state $$;
                create cast (text as state) with function lowered;
                create table t (id int primary key, v state)""", "insert into t values (1, 'New'), (2, 'New')");

        assertThat(replication.replica.values("select v from t")).containsExactly("New", "New");
    }

    @Test
    void aColumnThatIsNarrowedAtTheTargetWhileTheSinkRunsRoundsNothing() {
        create("create table t (id int primary key, n numeric)", "insert into t values (1, 1), (2, 2)");
        try (Pipeline pipeline = replication.start()) {
            replication.source.run("update t set n = 3");
            pipeline.awaitCaughtUp(Replication.PATIENCE);
            replication.replica.run("alter table t alter n type numeric(5, 1)");

            replication.source.run("update t set n = 1.25");

            assertThatThrownBy(() -> pipeline.awaitCaughtUp(Replication.PATIENCE))
                    .hasMessageContaining("numeric(5,1)");
        }
        assertThat(replication.replica.values("select n from t")).containsExactly("3.0", "3.0");
    }

    @Test
    void aRowThatIsMissingAmongManyIsDrift() {
        create("create table t (id int primary key, n int)", "insert into t select i, 0 from generate_series(1, 50) i");
        replication.replica.run("delete from t where id = 17");
        replication.source.run("update t set n = 1");

        assertThatThrownBy(replication::catchUp).hasMessageContaining("found 0 rows");
    }

    @Test
    @Tag("slow")
    void manyTablesShareACommit() {
        replication.source.run(
                "do $$ begin for n in 1..150 loop execute format('create table t%s (id int primary key)', n); end loop; end $$");
        replication.sync();
        replication.source.run(
                "do $$ begin for n in 1..150 loop execute format('insert into t%s values (1)', n); commit; end loop; end $$");
        replication.instance = instance -> instance.flushLatency(Duration.ofMinutes(1));
        replication.sync();

        assertThat(replication.replica.value("select xmin from t1"))
                .isEqualTo(replication.replica.value("select xmin from t150"));
    }
}
