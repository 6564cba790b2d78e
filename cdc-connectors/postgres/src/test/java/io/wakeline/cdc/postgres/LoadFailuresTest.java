package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.Retention;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testing.SimulatedDisk;
import io.wakeline.cdc.testkit.testing.ReadingHooks;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tables that are hard to read, and what that may not do to the stream, to other tables or to the application. */
class LoadFailuresTest extends PostgresFixture {
    @Test
    void aKeylessLoadThatFillsTheDiskGoesOnOnceThereIsRoom() {
        db.run(
                "create table t (v text); alter table t replica identity full; insert into t select repeat(n::text, 200) from generate_series(1, 10000) n");
        SimulatedDisk disk = new SimulatedDisk();
        disk.capacity(2 << 20);
        try (ChangeLogger logger = ChangeLogger.builder(disk.path("/log"))
                .source(db.source().build())
                .register("*.*")
                .retention(Retention.defaults().withReserve(1))
                .start()) {
            await().atMost(PATIENCE).until(() -> logger.status().state() == LoggerStatus.State.PAUSED);
            disk.capacity(Long.MAX_VALUE);
            logger.awaitCaughtUp(PATIENCE);
            assertThat(logger.count(Operation.LOAD)).isEqualTo(10_000);
        }
    }

    private static final String SIX_ROWS =
            "create table t (id int primary key, v int); insert into t select 10 * n, 1 from generate_series(1, 6) n";

    private final ReadingHooks hooks = new ReadingHooks();

    @Override
    ChangeLogger.Builder logger(PostgresSource.Builder source) {
        return ChangeLogger.builder(directory)
                .source(hooks.around(source.build()))
                .register("public.*")
                .chunkRows(2);
    }

    private Runnable at(int nth, String... statements) {
        AtomicInteger calls = new AtomicInteger();
        return () -> {
            if (calls.incrementAndGet() == nth) {
                db.run(statements);
            }
        };
    }

    @Test
    void aReadingLocksOnlySoManyPartitions() {
        db.run("""
            do $$ begin for t in 1..8 loop
                execute format('create table t%s (id int primary key) partition by hash (id)', t);
                for p in 0..29 loop
                    execute format('create table p%1$s_%2$s partition of t%1$s for values with (modulus 30, remainder %2$s)', t, p);
                end loop;
                execute format('insert into t%s values (1)', t);
            end loop; end $$""");
        List<Integer> locked = new CopyOnWriteArrayList<>();
        hooks.afterSnapshot = () -> locked.add(
                Integer.valueOf(
                        db.value(
                                "select count(*) from pg_locks join pg_class on oid = relation where relname ~ '^p\\d_\\d+$' and database = (select oid from pg_database where datname = current_database())")));
        sync();

        assertThat(changes()).hasSize(8);
        assertThat(locked).isNotEmpty().allMatch(count -> count <= 64);
    }

    @Test
    void aTableThatCannotBeReadIsReportedAndItsChangesGoOn() {
        String role = "reader_" + db.name();
        db.run(
                "create role " + role + " login replication; grant create on database " + db.name() + " to " + role,
                "create schema ext; create extension citext schema ext; grant usage on schema ext to " + role,
                "create table t (id ext.citext primary key); insert into t values ('a'); alter table t owner to "
                        + role);
        ChangeLogger.Builder asRole = logger(db.source().user(role));
        sync(asRole);
        db.run("revoke usage on schema ext from " + role);
        LoggerControl.of(directory).reload("public.t");

        try (ChangeLogger logger = asRole.start()) {
            for (String id : List.of("b", "c")) {
                db.run("insert into t values ('" + id + "')");
                assertThatThrownBy(() -> logger.awaitCaughtUp(PATIENCE))
                        .hasMessageContainingAll("public.t", "schema ext", "USAGE");
            }
        }
        assertThat(story()).containsExactly("load t {id=a}", "insert t {id=b}", "insert t {id=c}");
        assertThat(changes()).noneMatch(Change::stale);

        db.run("grant usage on schema ext to " + role);
        sync(asRole);
        assertThat(story()).endsWith("truncate t", "load t {id=a}", "load t {id=b}", "load t {id=c}");
    }

    @Test
    void aTableThatAViewReplacesDuringItsLoadStopsNoOther() {
        db.run(SIX_ROWS, "create table other (id int primary key)");
        hooks.beforeReading = at(
                2,
                "alter table t set schema information_schema; create materialized view t as select 1; insert into other values (1)");
        sync();

        assertThat(story()).contains("insert other {id=1}");
    }

    @Test
    void aPartitionThatComesAndGoesDuringALoadLeavesNoRows() {
        db.run(
                "create table t (id int primary key) partition by range (id); create table low partition of t for values from (0) to (10)",
                "create table high partition of t for values from (20) to (30); insert into t select n from generate_series(0, 29) n where n / 10 <> 1",
                "create table middle (id int primary key); insert into middle values (10), (11); alter table middle set schema information_schema");
        Runnable attach =
                at(4, "alter table t attach partition information_schema.middle for values from (10) to (20)");
        Runnable detach = at(9, "alter table t detach partition information_schema.middle");
        hooks.beforeReading = () -> {
            attach.run();
            detach.run();
        };
        sync();

        Set<Object> copy = new HashSet<>();
        try (Extraction all = Extraction.builder(ChangeLog.open(directory))
                .onNotice(notice -> {
                    if (notice.kind() == TableNotice.Kind.LOADING) {
                        copy.removeIf(id -> notice.bounds().contains(Row.of(notice.schema(), id)));
                    }
                })
                .batch()) {
            all.stream()
                    .filter(change -> change.operation() == Operation.LOAD)
                    .forEach(change -> copy.add(change.row().value("id")));
        }
        assertThat(copy).hasSize(20).doesNotContain(10, 11);
    }

    @Test
    void aRowOfAnOldTransactionDoesNotHideARewrite() throws SQLException {
        db.run(SIX_ROWS, "alter table t alter v set not null");
        sync();
        try (Connection old = db.connect()) {
            Sql.execute(old, "begin; select pg_current_xact_id()");
            db.run("alter table t alter v drop not null");
            sync();
            db.run("alter table t alter v type int using 100");
            Sql.execute(old, "insert into t values (70, 7); commit");
        }
        sync();

        assertThat(story()).contains("load t {id=10, v=100}");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "id desc | 60 50 40 30 20 10",
                "v nulls first, id desc nulls last | 60 50 40 30 20 10",
                "id nulls first | 10 20 30 40 50 60"
            })
    void aTableIsReadInTheDirectionOfItsIndex(String columns, String order) {
        db.run(
                SIX_ROWS,
                "alter table t drop constraint t_pkey, alter v set not null; create unique index own on t (" + columns
                        + "); alter table t replica identity using index own");
        hooks.afterSnapshot = at(2, "delete from t where id in (10, 60); insert into t values (10, 1), (60, 1)");
        sync();

        String[] ids = order.split(" ", -1);
        assertThat(changes())
                .filteredOn(change -> change.operation() == Operation.LOAD)
                .extracting(change -> change.row().cell("id").asText())
                .containsExactly(ids);
        assertThat(changes())
                .filteredOn(change -> change.operation() == Operation.INSERT)
                .extracting(change -> change.row().cell("id").asText())
                .containsExactly(ids[0]);
    }

    @Test
    void theLimitHoldsForAConsumerThatNeedsTheWholeTableForAPartition() {
        db.run(
                "create table t (id int primary key) partition by list (id); create table one partition of t for values in (1)",
                "create table rest partition of t default; insert into t values (1), (2)");

        try (Pipeline pipeline = Pipeline.builder(directory)
                .source(db.source().build())
                .register("public.*")
                .logger(logger -> logger.reloadLimit(1))
                .publish("lake", change -> {})
                .start()) {
            pipeline.awaitCaughtUp(PATIENCE);
            db.run("drop table one");
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE))
                    .hasMessageContainingAll("stale for lake", "not loaded unasked");
            assertThat(pipeline.logger().orElseThrow().count(Operation.LOAD)).isEqualTo(2);

            Publisher.builder(pipeline.log()).name("lake").reload("public.t");
            await().atMost(PATIENCE).until(() -> pipeline.logger().orElseThrow().count(Operation.LOAD) == 3);
            pipeline.awaitCaughtUp(PATIENCE);
        }
    }
}
