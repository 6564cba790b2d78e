package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What happens to databases every day does not end capture. */
class OrdinaryEventsTest extends PostgresFixture {

    @Test
    void aWriteFromBeforeDropExpressionIsStillLogged() {
        db.run("create table t (id int primary key, g int generated always as (id * 2) stored)");
        sync();
        db.run("insert into t values (1)", "alter table t alter g drop expression");
        sync();

        assertThat(story())
                .hasSize(3)
                .endsWith("truncate t", "load t {id=1, g=2}")
                .first()
                .asString()
                .startsWith("insert t {id=1");
    }

    @Test
    void aTableThatCannotBeReadFailsAloneAndALoadOfAllRecovers() {
        db.close();
        db = TestServer.shared().newDatabase("encoding 'SQL_ASCII' template template0");
        db.run("create table bad (id int primary key, v text); create table good (id int primary key)");
        sync();
        db.run("insert into bad values (1, convert_from('\\xe9', 'SQL_ASCII')); insert into good values (1)");
        assertThatThrownBy(this::sync).hasMessageContaining("reloadAll()");

        LoggerControl.of(directory).reloadAll();
        assertThatThrownBy(this::sync).hasMessageContaining("Table public.bad cannot be read");
        assertThat(story()).containsExactly("truncate good", "load good {id=1}");

        db.run("update bad set v = 'mended'");
        sync();
        assertThat(story()).endsWith("load bad {id=1, v=mended}");
    }

    @Test
    void aLostSlotCanBeLeftBehindEvenBeforeAnyTableWasLogged() {
        sync();
        await().ignoreExceptions().until(() -> {
            db.close();
            return db.slots().isEmpty();
        });
        db.run("create table t (id int primary key); insert into t values (1)");
        assertThatThrownBy(this::sync).isInstanceOf(GapException.class);

        LoggerControl.of(directory).reloadAll();
        sync();
        assertThat(story()).containsExactly("load t {id=1}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "alter table t rename to x; alter table fresh rename to t; alter table x rename to fresh",
                "alter table fresh set unlogged",
                "drop table fresh; create view fresh as select 1"
            })
    void ddlThatRacesWithPublishingEndsNothing(String ddl) throws SQLException {
        db.run("create table t (id int primary key); create table other (id int primary key)");
        sync();
        db.run("create table fresh (id int primary key)");
        try (Connection migration = db.connect()) {
            migration.setAutoCommit(false);
            Sql.execute(migration, ddl);
            try (ChangeLogger logger = logger().start()) {
                await().until(() -> logger.status().loads().stream()
                        .anyMatch(load -> load.waiting().contains("has yet to be published")));
                Sql.execute(migration, "insert into other values (1)");
                migration.commit();
                logger.awaitCaughtUp(PATIENCE);
            }
        }
        sync();
        assertThat(story()).contains("insert other {id=1}");
    }

    @Test
    void aFirstStartOutwaitsAnIndexBuildAndDoesNotMakeItFail() throws SQLException {
        db.run(
                "create table t (id int primary key); insert into t values (1)",
                "create function slow(int) returns int immutable language plpgsql as 'begin perform pg_advisory_xact_lock(1); return $1; end'");
        try (Connection brake = db.connect()) {
            Sql.execute(brake, "select pg_advisory_lock(1)");
            CompletableFuture<Void> build =
                    CompletableFuture.runAsync(() -> db.run("create index concurrently on t (slow(id))"));
            await().until(() -> !db.values("select 1 from pg_locks where locktype = 'advisory' and not granted")
                    .isEmpty());
            CompletableFuture<Void> logging = CompletableFuture.runAsync(this::sync);
            await().atMost(PATIENCE)
                    .until(() -> !db.values("select 1 from pg_publication").isEmpty());
            await().during(Duration.ofMillis(300)).until(() -> !logging.isDone());
            Sql.execute(brake, "select pg_advisory_unlock(1)");
            build.join();
            logging.join();
        }
        assertThat(story()).containsExactly("load t {id=1}");
    }

    @Test
    void writesToADetachedPartitionAreNotItsFormerTables() {
        db.run("create table p (id int primary key) partition by list (id); create table rest partition of p default");
        ChangeLogger.Builder builder = ChangeLogger.builder(directory)
                .source(db.source().build())
                .register(CaptureRegistration.of("public.p").keepingDroppedPartitions());
        sync(builder);
        db.run(
                "insert into p values (1)",
                "alter table p detach partition rest",
                "insert into rest values (2)",
                "delete from rest");
        sync(builder);

        assertThat(story()).containsExactly("insert p {id=1}");
    }

    @Test
    void partitionsThatEachHaveAKeyNeedNoneOnTheirTable() {
        db.run(
                "create table p (day int, id int, v text) partition by list (day); create table p1 partition of p (primary key (id)) for values in (1); insert into p values (1, 1, 'a')");
        sync();
        db.run(
                "create table p2 partition of p (primary key (id)) for values in (2); insert into p values (2, 2, 'b')",
                "update p set v = 'c' where id = 2",
                "update p set id = 3 where id = 2",
                "delete from p where id = 1");
        sync();

        assertThat(story())
                .containsExactly(
                        "load p {day=1, id=1, v=a}",
                        "insert p {day=2, id=2, v=b}",
                        "update p {id=2} {day=2, id=2, v=c}",
                        "update p {id=2} {day=2, id=3, v=c}",
                        "delete p {id=1}");
    }

    @Test
    void aConsumerInDirectModeGoesOnAfterAGapByItsMessageAndAfreshAfterADrop() {
        db.run("create table t (id int primary key); insert into t values (1)");
        List<String> seen = new ArrayList<>();
        DirectSource source = DirectSource.of(directory, db.source().build(), "public.*");
        Publisher.Builder instance = Publisher.builder(source)
                .name("direct")
                .sink(change -> seen.add(change.operation() + " " + change.row()));
        instance.runBatch();
        await().ignoreExceptions().until(() -> {
            db.close();
            return db.slots().isEmpty();
        });
        db.run("update t set id = 2");
        assertThatThrownBy(instance::runBatch)
                .hasMessageContaining("Publisher.builder(source).name(name).reload(\"*.*\")");

        Publisher.builder(source).name("direct").reload("*.*");
        instance.runBatch();
        assertThat(seen).startsWith("load {id=1}").endsWith("truncate {}", "load {id=2}");

        seen.clear();
        source.drop("direct");
        instance.runBatch();
        assertThat(seen).containsExactly("load {id=2}");
    }
}
