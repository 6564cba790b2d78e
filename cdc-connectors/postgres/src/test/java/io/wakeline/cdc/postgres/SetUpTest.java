package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.io.IOException;
import java.util.Map;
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
        refusal.getMessage()
                .lines()
                .map(line -> line.replaceFirst("(?i).*run: ", "").replaceFirst("; or .*", ""))
                .forEach(db::run);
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
    void aServerThatCannotDecodeSaysSo() throws IOException {
        try (TestServer server = new TestServer(Map.of("wal_level", "replica", "max_replication_slots", "1"))) {
            assertThatThrownBy(
                            () -> logger(server.database("postgres").source()).start())
                    .hasMessageContainingAll(
                            "ALTER SYSTEM SET wal_level = logical", "ALTER SYSTEM SET max_replication_slots = 2");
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

        assertThatThrownBy(extraction::batch).hasMessageContaining("Run: ALTER TABLE public.t REPLICA IDENTITY FULL");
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
                "jdbc:postgresql://127.0.0.1?password=hunter2"
            })
    void noMessageShowsThePassword(String url) {
        assertThatThrownBy(() -> logger(PostgresSource.builder(url)).start())
                .isInstanceOf(WakelineException.class)
                .hasMessageNotContaining("hunter2");
    }
}
