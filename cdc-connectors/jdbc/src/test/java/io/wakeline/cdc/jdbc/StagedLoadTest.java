package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.jdbc.internal.replica.Stages;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testkit.testing.ReadingHooks;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A table that readers use is loaded again, in chunks of ten rows. */
@Tag("slow")
class StagedLoadTest {
    private static final String SUMMARY = "select count(*), min(v), max(v) from ";

    private Replication replication;
    private final ReadingHooks hooks = new ReadingHooks();

    @BeforeEach
    void fill() throws IOException {
        replication = new Replication("");
        replication.source.run(
                "create table t (id int primary key, v int); insert into t select generate_series(1, 100), 1",
                "create table beat (id int primary key)");
        replication.logger = logger -> logger.chunkRows(10)
                .source(hooks.around(replication.source.source().build()));
        replication.instance = instance -> instance.flushLatency(Duration.ZERO);
    }

    @AfterEach
    void close() throws IOException {
        replication.close();
    }

    /** Reads the view without pause while the work goes on, and returns all that it showed. */
    private static Set<String> seenDuring(String url, Runnable work) {
        Set<String> seen = new LinkedHashSet<>(Queries.rows(url, SUMMARY + "shown"));
        CompletableFuture<Void> working = CompletableFuture.runAsync(work);
        for (boolean done = false; !done; ) {
            done = working.isDone();
            seen.addAll(Queries.rows(url, SUMMARY + "shown"));
        }
        working.join();
        return seen;
    }

    @ParameterizedTest
    @EnumSource(TargetKind.class)
    void readersSeeTheOldTableOrTheNewOneAndItKeepsWhatTheyAdded(TargetKind kind) {
        String url = kind.serve(replication);
        replication.catchUp();
        Queries.run(url, "create index mine on t (v)", "create view shown as select v from t");
        List<String> indexes = kind.indexes(url);
        replication.source.run("alter table t alter v type int using 2", "delete from t where id > 90");
        AtomicInteger readings = new AtomicInteger();
        hooks.afterSnapshot = () -> {
            if (readings.incrementAndGet() == 5) {
                // Another table's change arrives in the middle of the load, and then the pipeline is cut short.
                replication.source.run("insert into beat values (1)");
                await().until(() ->
                        Queries.rows(url, "select count(*) from beat").contains("1"));
                assertThat(kind.tables(url)).anyMatch(table -> table.startsWith(Stages.PREFIX));
                throw new WakelineException("Stopped on purpose", new IOException());
            }
        };

        assertThat(seenDuring(url, () -> {
                    assertThatThrownBy(replication::catchUp).hasMessageContaining("on purpose");
                    replication.source.run("delete from t where id in (1, 90)");
                    replication.catchUp();
                }))
                .containsExactly("100|1|1", "88|2|2");
        assertThat(kind.indexes(url)).isEqualTo(indexes).contains("mine");
        assertThat(kind.tables(url)).containsExactlyInAnyOrder("t", "beat", "wakeline_tables", "wakeline_checkpoints");
        assertThat(replication.reloads()).containsExactly("t");
        replication.source.run("update t set v = 3");
        replication.catchUp();
        assertThat(replication.compare().isEqual()).isTrue();
    }

    @ParameterizedTest
    @EnumSource(TargetKind.class)
    void columnsAndKeysMayChangeBeforeTheLoadAndDuringIt(TargetKind kind) {
        String url = kind.serve(replication);
        replication.catchUp();
        for (String change : List.of(
                "alter v type text using 'text', add r float8 default random()",
                "rename v to w; alter table t alter r type float8 using 1",
                "drop constraint t_pkey, add primary key (w, id)")) {
            replication.source.run("alter table t " + change);
            AtomicInteger readings = new AtomicInteger();
            hooks.beforeReading = () -> {
                if (readings.incrementAndGet() == 4) {
                    replication.source.run(
                            "alter table t add c" + change.length() + " int default 7",
                            "update t set id = -id where id % 9 = 0");
                }
            };
            replication.catchUp();
            assertThat(replication.compare().isEqual()).as(change).isTrue();
        }
        assertThat(kind.tables(url)).noneMatch(table -> table.startsWith(Stages.PREFIX));
    }

    @ParameterizedTest
    @EnumSource(TargetKind.class)
    void aCancelledLoadLeavesTheOldRowsAndNoStage(TargetKind kind) {
        String url = kind.serve(replication);
        replication.catchUp();
        replication.logger = logger -> logger.loadRate(5);
        try (Pipeline pipeline = replication.start()) {
            Publisher.builder(pipeline.log()).name("replica").reload("public.t");
            await().until(() -> kind.tables(url).stream().anyMatch(table -> table.startsWith(Stages.PREFIX)));

            LoggerControl.of(replication.directory).cancelLoad("public.t");
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(Replication.PATIENCE))
                    .hasMessageContaining("cancelled");
        }
        assertThat(Queries.rows(url, SUMMARY + "t")).containsExactly("100|1|1");
        assertThat(kind.tables(url)).noneMatch(table -> table.startsWith(Stages.PREFIX));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "true | alter table t add extra serial, add check (v > 0), set (fillfactor = 70); create unique index on t (id, v) where v > 0",
                "true | comment on table t is 'It''s ours'; comment on column t.v is 'A value'; alter table t replica identity full",
                "true | grant select on t to public; grant update (v) on t to pg_monitor with grant option; alter table t owner to pg_signal_backend",
                "true | alter default privileges grant select on tables to public; create view one with (security_barrier) as select * from t; create view two as select * from one",
                "true | alter table t alter v set statistics 7, alter v set (n_distinct = 5)",
                "false | create table child (id int references t)",
                "false | create access method other type table handler heap_tableam_handler; set default_table_access_method = other; create table u (like t including all); insert into u table t; drop table t; alter table u rename to t",
                "false | create materialized view kept as select * from t",
                "false | alter table t enable row level security; create policy few on t using (id < 5)",
                "true | alter table t add extra int generated always as identity",
                "false | create function f() returns trigger language plpgsql as 'begin return new; end'; create trigger f before insert on t for each row execute function f()",
            })
    void postgresKeepsAllThatIsAttachedToTheTable(boolean swaps, String attachments) {
        String attached = """
                select concat_ws(' ', relname, relacl, relowner, reloptions, relreplident, relrowsecurity, obj_description(c.oid), pg_get_indexdef(c.oid), pg_get_viewdef(c.oid),
                    (select array_agg(concat_ws(' ', attname, attacl, attidentity, attstattarget, 'n_distinct=5' = any (attoptions), col_description(c.oid, attnum)) order by attnum) from pg_attribute where attrelid = c.oid),
                    (select array_agg(conname || pg_get_constraintdef(oid) order by conname) from pg_constraint where conrelid = c.oid),
                    (select count(*) from pg_depend where refobjid = c.oid))
                from pg_class c where relnamespace = 'public'::regnamespace order by relname""";
        replication.catchUp();
        replication.replica.run("grant all on t to postgres", attachments);
        List<String> before = replication.replica.values(attached);
        String oid = replication.replica.value("select 't'::regclass::oid");
        replication.source.run("alter table t alter v type int using 2");
        replication.catchUp();

        assertThat(replication.replica.value("select sum(v) from t")).isEqualTo("200");
        assertThat(replication.replica.values(attached)).isEqualTo(before);
        assertThat(replication.replica.value("select 't'::regclass::oid").equals(oid))
                .isEqualTo(!swaps);
    }

    @ParameterizedTest
    @EnumSource(TargetKind.class)
    void whatIsAddedToTheTableDuringItsLoadStays(TargetKind kind) {
        String url = kind.serve(replication);
        replication.catchUp();
        replication.source.run("alter table t alter v type int using 2");
        AtomicInteger readings = new AtomicInteger();
        hooks.afterSnapshot = () -> {
            if (readings.incrementAndGet() == 4) {
                await().until(() -> kind.tables(url).stream().anyMatch(table -> table.startsWith(Stages.PREFIX)));
                Queries.run(url, "alter table t add late int", "create index mine on t (v)");
            }
        };
        replication.catchUp();

        assertThat(Queries.rows(url, "select sum(v), count(late) from t")).containsExactly("200|0");
        assertThat(kind.indexes(url)).contains("mine");
    }

    @ParameterizedTest
    @EnumSource(TargetKind.class)
    void aResetGivesUpTheLoadAndLaterChangesReachTheTable(TargetKind kind) {
        String url = kind.serve(replication);
        replication.catchUp();
        replication.logger = logger -> logger.loadRate(5);
        try (Pipeline pipeline = replication.start()) {
            Publisher.builder(pipeline.log()).name("replica").reload("public.t");
            await().until(() -> kind.tables(url).stream().anyMatch(table -> table.startsWith(Stages.PREFIX)));
        }
        replication.logger = logger -> {};
        try (ChangeLogger logger = ChangeLogger.builder(replication.directory)
                .source(replication.source.source().build())
                .register("public.*")
                .start()) {
            logger.awaitCaughtUp(Replication.PATIENCE);
            Publisher.builder(logger.log())
                    .name("replica")
                    .sink(replication.sink.get().build())
                    .fromEnd()
                    .reset();
        }
        replication.source.run("update t set v = 2 where id = 1");
        replication.catchUp();

        assertThat(Queries.rows(url, SUMMARY + "t")).containsExactly("100|1|2");
        assertThat(kind.tables(url)).noneMatch(table -> table.startsWith(Stages.PREFIX));
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void whatIsAddedToTheTableWhileTheSwapWaitsForItsLockStays(TargetKind kind) throws SQLException {
        String url = kind.serve(replication);
        replication.catchUp();
        replication.source.run("alter table t alter v type int using 2");
        boolean postgres = kind == TargetKind.POSTGRES;
        AtomicInteger readings = new AtomicInteger();
        try (Connection user = DriverManager.getConnection(url)) {
            hooks.afterSnapshot = () -> {
                if (readings.incrementAndGet() == 4) {
                    await().until(() -> kind.tables(url).stream().anyMatch(table -> table.startsWith(Stages.PREFIX)));
                    await().until(() -> {
                        Sql.execute(user, postgres ? "begin; lock table t in row share mode" : "lock tables t write");
                        return true;
                    });
                }
            };
            CompletableFuture<Void> load = CompletableFuture.runAsync(replication::catchUp);
            await().pollInterval(Duration.ofMillis(10))
                    .atMost(Replication.PATIENCE)
                    .until(() -> !Queries.rows(
                                    url,
                                    postgres
                                            ? "select 1 from pg_locks where not granted and relation = 't'::regclass"
                                            : "select 1 from information_schema.processlist where db = database() and info like 'rename%'")
                            .isEmpty());
            Sql.execute(user, "create index mine on t (v)");
            Sql.execute(user, postgres ? "commit" : "unlock tables");
            load.join();
        }
        assertThat(Queries.rows(url, SUMMARY + "t")).containsExactly("100|2|2");
        assertThat(kind.indexes(url)).contains("mine");
    }

    @Test
    void aGrantThatOnlyTheStageGotIsNotKept() {
        replication.catchUp();
        replication.source.run("alter table t alter v type int using 2");
        AtomicInteger readings = new AtomicInteger();
        hooks.afterSnapshot = () -> {
            if (readings.incrementAndGet() == 4) {
                await().until(() -> !replication
                        .replica
                        .values("select 1 from pg_tables where tablename ^@ 'wakeline_load'")
                        .isEmpty());
                replication.replica.run(
                        "grant select on all tables in schema public to pg_monitor; revoke select on t from pg_monitor");
            }
        };
        replication.catchUp();
        assertThat(replication.replica.value("select has_table_privilege('pg_monitor', 't', 'select')::text"))
                .isEqualTo("false");
    }

    @Test
    void aVersionedTableKeepsItsHistory() {
        String url = TargetKind.MARIADB.serve(replication);
        replication.catchUp();
        Queries.run(url, "alter table t add system versioning");
        replication.source.run("alter table t alter v type int using 2");
        replication.catchUp();
        assertThat(Queries.rows(url, SUMMARY + "t for system_time all")).containsExactly("200|1|2");
    }

    @Test
    void aNewTypeWaitsForOlderSnapshotsWhichWouldSeeNoRows() throws SQLException {
        replication.catchUp();
        replication.source.run("alter table t alter v type text using 'new'");
        try (Connection reader = replication.replica.connect()) {
            Sql.execute(reader, "begin isolation level repeatable read; select 1");
            CompletableFuture<Void> load = CompletableFuture.runAsync(replication::catchUp);
            await().atMost(Replication.PATIENCE)
                    .until(() -> load.isDone()
                            || !replication
                                    .replica
                                    .values(
                                            "select 1 from pg_stat_activity where datname = current_database() and query ^@ 'select virtualxid' and xact_start < now() - interval '2 s'")
                                    .isEmpty());
            assertThat(Sql.rows(reader, SUMMARY + "t")).containsExactly(List.of("100", "1", "1"));
            Sql.execute(reader, "commit");
            load.join();
        }
        assertThat(replication.replica.value("select min(v) from t")).isEqualTo("new");
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void aSnapshotFromTheMiddleOfTheLoadStillSeesTheOldTable(TargetKind kind) throws SQLException {
        String url = kind.serve(replication);
        replication.catchUp();
        replication.source.run("alter table t alter v type int using 2");
        try (Connection reader = DriverManager.getConnection(url)) {
            reader.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            reader.setAutoCommit(false);
            Sql.texts(reader, "select count(*) from beat");
            replication.catchUp();
            assertThat(Sql.rows(reader, SUMMARY + "t")).containsExactly(List.of("100", "1", "1"));
        }
        assertThat(Queries.rows(url, SUMMARY + "t")).containsExactly("100|2|2");
    }

    @Test
    void aRoleThatCannotCreateTheStageIsToldSo() {
        replication.catchUp();
        String role = "writer_" + replication.replica.name();
        replication.replica.run("create role " + role
                + " login; revoke create on schema public from public; grant all on all tables in schema public to "
                + role);
        replication.sink = () -> JdbcSink.builder(replication.replica.url()).user(role);
        replication.source.run("alter table t alter v type int using 2");
        assertThatThrownBy(replication::catchUp).hasMessageContainingAll("public.t", "privilege CREATE");

        replication.replica.run("grant create on schema public to " + role);
        replication.sync();
    }
}
