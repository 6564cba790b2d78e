package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SetUpTest extends PostgresFixture {
    private String role() {
        return "cdc_" + db.name();
    }

    private void assertNothingWasCreated() {
        assertThat(db.slots()).isEmpty();
        assertThat(db.values("select pubname from pg_publication")).isEmpty();
    }

    private void runEveryRemedy(Throwable refusal) {
        String script = refusal.getMessage().substring(refusal.getMessage().indexOf("\n-- "));
        script.lines().filter(line -> line.endsWith(";")).forEach(db::run);
    }

    @Test
    void everyProblemIsReportedAtOnceWithSqlThatMendsIt() {
        db.run(
                "create role " + role() + " login",
                "create schema \"Odd.one\"",
                "create table \"Odd.one\".\"select\" (a int)",
                "create table late (id int primary key deferrable)",
                "create table hidden (id int primary key); insert into hidden values (1)",
                "alter table hidden enable row level security, force row level security",
                "create table parts (id int) partition by list (id); alter table parts replica identity full",
                "create table part partition of parts default");
        ChangeLogger.Builder builder = logger(db.source().user(role()));

        Throwable refusal = catchThrowable(builder::start);

        assertThat(refusal)
                .hasMessageContainingAll(
                        "may not replicate",
                        "GRANT CREATE ON DATABASE",
                        "GRANT USAGE ON SCHEMA",
                        "GRANT SELECT",
                        "only by its owner",
                        "has no primary key, so publishing it would make your own updates fail",
                        "deferrable primary key",
                        "row-level security",
                        "ALTER TABLE public.part REPLICA IDENTITY FULL");
        assertNothingWasCreated();
        db.run("update \"Odd.one\".\"select\" set a = 1");

        runEveryRemedy(refusal);
        sync(builder);
        assertThat(story()).containsExactly("load hidden {id=1}");
    }

    @Test
    void ordinarySchemasStartOnceTheScriptIsPastedAndKeepTheirOwner() {
        String owner = "app_" + db.name();
        db.run(
                "create role " + role() + " login replication; create role " + owner
                        + "; grant create on schema public to " + owner,
                "set role " + owner,
                "create table joined (a int not null, b int not null, c int); create unique index \"The pair\" on joined (a, b)",
                "create unique index nullable on joined (c); create unique index partial on joined (a) where b > 0",
                "create table parts (id int not null unique) partition by list (id); create table part partition of parts default",
                "create table migrations (version text)");
        ChangeLogger.Builder builder = logger(db.source().user(role())).exclude("public.migrations");

        Throwable refusal = catchThrowable(builder::start);
        assertThat(refusal)
                .hasMessageContainingAll(
                        "REPLICA IDENTITY USING INDEX \"The pair\";",
                        "ALTER TABLE public.parts ADD PRIMARY KEY (id);",
                        "GRANT " + owner + " TO ")
                .hasMessageNotContainingAny("FULL", "migrations", "OWNER TO");
        runEveryRemedy(refusal);
        sync(builder);
        db.run(
                "set role " + owner,
                "create table one partition of parts for values in (1); insert into parts values (1); delete from parts",
                "insert into joined values (1, 2); delete from joined");
        sync(builder);

        assertThat(story())
                .containsExactly(
                        "insert parts {id=1}",
                        "delete parts {id=1}",
                        "insert joined {a=1, b=2, c=NULL}",
                        "delete joined {a=1, b=2}");
    }

    @Test
    void aPatternPassesOverAnExtensionsTableAndANameDoesNot() {
        db.run(
                "create extension citext; create table named (id int primary key); create table keyless (a int); insert into named values (1)",
                "alter extension citext add table named; alter extension citext add table keyless");
        sync();
        assertThat(story()).isEmpty();

        sync(logger().register("public.named"));
        assertThat(story()).containsExactly("load named {id=1}");
    }

    @Test
    void rowsInHeirsAreRefusedAtFirstAndLaterReportedWhileCaptureGoesOn() {
        db.run(
                "create table t (id int primary key); create schema chunks; create table chunks.c1 (primary key (id)) inherits (t)");
        ChangeLogger.Builder builder =
                ChangeLogger.builder(directory).source(db.source().build()).register("public.t");
        assertThatThrownBy(builder::start)
                .hasMessageContainingAll("public.t has rows in tables that inherit", ".exclude(\"chunks.c1\")");
        assertNothingWasCreated();
        sync(builder.exclude("chunks.c1"));

        db.run(
                "create table chunks.c2 (primary key (id)) inherits (t); insert into chunks.c2 values (2); insert into t values (1)");
        assertThatThrownBy(() -> sync(builder)).hasMessageContaining("chunks.c2");
        sync(builder.register("chunks.*"));

        assertThat(story()).containsExactly("insert t {id=1}", "load c2 {id=2}");
    }

    @Test
    void theAdviceForManyHeirsExcludesThemAndNothingElse() {
        db.run("create table t (id int primary key)");
        List<String> heirs =
                IntStream.range(10, 40).mapToObj(number -> "public.c" + number).toList();
        heirs.forEach(heir -> db.run("create table " + heir + " () inherits (t)"));

        assertThat(ChangeLogger.builder(directory)
                        .source(db.source().build())
                        .register("public.t")
                        .check())
                .singleElement()
                .asString()
                .contains(" and 10 more", Remedies.exclude(heirs));
    }

    @Test
    void largeObjectsAreRefusedUntilTheUserDoesWithout() {
        db.run("create domain blob as oid; create table t (id int primary key, body blob, more oid[])");
        assertThat(logger().check()).isEmpty();
        db.run("insert into t values (1, lo_from_bytea(77777, 'x'))");

        assertThatThrownBy(this::sync)
                .hasMessageContainingAll(
                        "public.t may refer to large objects in column body, more", "skipLargeObjects");
        assertThat(logger().register(CaptureRegistration.of("public.t").withColumns("id"))
                        .check())
                .isEmpty();
        sync(logger(db.source().skipLargeObjects()));
        assertThat(story()).containsExactly("load t {id=1, body=77777, more=NULL}");
    }

    @Test
    void aServerThatCannotDecodeSaysSo() throws IOException {
        try (TestServer server = new TestServer(Map.of("wal_level", "replica", "max_replication_slots", "0"))) {
            assertThatThrownBy(
                            () -> logger(server.database("postgres").source()).start())
                    .hasMessageContainingAll(
                            "ALTER SYSTEM SET wal_level = logical", "ALTER SYSTEM SET max_replication_slots = 1");
        }
    }

    @Test
    void aRoleThatOnlyReadsUsesAnAdministratorsPublication() {
        db.run(
                "create role " + role() + " login replication",
                "create table t (id int primary key); create table unwanted (id int primary key)",
                "insert into t values (1); grant select on t to " + role(),
                "create publication \"Admin's\" for table unwanted with (publish = 'insert')");
        PostgresSource source = db.source().user(role()).publication("Admin's").build();
        ChangeLogger.Builder builder =
                ChangeLogger.builder(directory).source(source).register("public.t");

        runEveryRemedy(catchThrowable(builder::start));
        sync(builder);
        db.run("insert into unwanted values (1); insert into t values (2)");
        sync(builder);
        ChangeLogger.drop(directory, source);

        assertThat(story()).containsExactly("load t {id=1}", "insert t {id=2}");
        assertThat(db.slots()).isEmpty();
        assertThat(db.values("select tablename from pg_publication_tables")).containsExactlyInAnyOrder("t", "unwanted");
    }

    @Test
    void dropRemovesSlotAndPublicationButNotUnderARunningLogger() {
        db.run("create table t (id int primary key)");
        try (ChangeLogger logger = logger().start()) {
            logger.awaitCaughtUp(PATIENCE);
            assertThat(db.slots())
                    .containsExactly(
                            "wakeline_" + logger.log().state().orElseThrow().id());
            assertThatThrownBy(() -> ChangeLogger.drop(directory, db.source().build()))
                    .hasMessageContaining("already running");
        }

        assertThat(ChangeLogger.drop(directory, db.source().build())).isTrue();
        assertNothingWasCreated();
    }

    @Test
    void aTableThatLosesItsKeyIsUnpublishedWhileTheOthersGoOn() {
        db.run("create table t (id int primary key); create table u (id int primary key); insert into t values (1)");
        try (ChangeLogger logger = logger().start()) {
            logger.awaitCaughtUp(PATIENCE);
            db.run("alter table t drop constraint t_pkey", "insert into u values (1)");

            assertThatThrownBy(() -> logger.awaitCaughtUp(PATIENCE))
                    .hasMessageContaining("public.t has no primary key");
            assertThat(logger.status().problems()).hasSize(1);
            db.run("update t set id = 2", "alter table t add primary key (id)");
            logger.awaitCaughtUp(PATIENCE);
        }

        assertThat(story()).containsExactly("load t {id=1}", "insert u {id=1}", "truncate t", "load t {id=2}");
    }

    @Test
    void aColumnListWorksWithWholeBeforeImages() {
        db.run(
                "create table t (id int primary key, secret text); alter table t replica identity full; insert into t values (1, 's')");
        ChangeLogger.Builder builder =
                logger().register(CaptureRegistration.of("public.t").withColumns("id"));
        sync(builder);
        db.run("update t set secret = 'still works'");
        sync(builder);

        assertThat(story()).containsExactly("load t {id=1}", "update t {id=1} {id=1}");
    }

    @Test
    void beforeImagesAreRefusedUntilTheSqlInTheMessageIsRun() {
        db.run("create table t (id int primary key, v int); insert into t values (1, 1)");
        sync();
        Extraction.Builder extraction = Extraction.builder(ChangeLog.open(directory))
                .map(ExtractionMap.of("public.t").withBeforeImages("v"));

        assertThatThrownBy(extraction::batch)
                .hasMessageContaining("Run at the source: ALTER TABLE public.t REPLICA IDENTITY FULL");
        db.run("ALTER TABLE public.t REPLICA IDENTITY FULL", "update t set v = 2");
        sync();
        try (Extraction changes = extraction.batch()) {
            assertThat(changes.stream().map(change -> change.after().toString()))
                    .containsExactly("{id=1, v=1, DTL__BI_v=NULL}", "{id=1, v=2, DTL__BI_v=1}");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:postgresql://127.0.0.1:1/db?password=hunter2",
                "postgres://me:hunter2@127.0.0.1/db",
                "jdbc:postgresql://me:hunter2@127.0.0.1/db",
                "jdbc:postgresql://127.0.0.1?password=hunter2",
                "jdbc:postgresql://127.0.0.1:1/db&password=hunter2",
                "jdbc:postgresql:me:hunter2@127.0.0.1"
            })
    void noMessageShowsThePassword(String url) {
        assertThatThrownBy(() -> logger(PostgresSource.builder(url)).start())
                .isInstanceOf(WakelineException.class)
                .hasMessageNotContaining("hunter2");
    }
}
