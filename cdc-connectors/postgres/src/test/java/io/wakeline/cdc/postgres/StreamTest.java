package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.testing.Relay;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StreamTest extends PostgresFixture {
    @Test
    void loadsThenStreamsOnlyWhatWasCommitted() {
        db.run("create table t (id int primary key, v text); insert into t values (1, 'a')");
        sync();
        db.run(
                "begin; insert into t values (2, null); savepoint s; insert into t values (3, 'x'); rollback to s; commit",
                "begin; delete from t; rollback",
                "update t set v = 'b' where id = 1",
                "update t set id = 5 where id = 2",
                "delete from t where id = 1",
                "truncate t");
        sync();

        assertThat(story())
                .containsExactly(
                        "load t {id=1, v=a}",
                        "insert t {id=2, v=NULL}",
                        "update t {id=1} {id=1, v=b}",
                        "update t {id=2} {id=5, v=NULL}",
                        "delete t {id=1}",
                        "truncate t");
    }

    /** The server's sender can sleep through a commit, and any message wakes it. */
    @Test
    void speaksToTheServerWithNothingNewToAcknowledge() {
        db.run("create table t (id int primary key)");
        try (ChangeLogger logger =
                logger(db.source().timeout(Duration.ofDays(1))).start()) {
            logger.awaitCaughtUp(PATIENCE);
            SetMultimap<String, String> timesByPosition = HashMultimap.create();

            await().atMost(PATIENCE).untilAsserted(() -> {
                String[] status = db.value("select concat(write_lsn, '|', reply_time) from pg_stat_replication "
                                + "join pg_replication_slots on active_pid = pid where database = current_database()")
                        .split("\\|", -1);
                timesByPosition.put(status[0], status[1]);
                assertThat(timesByPosition.get(status[0])).hasSizeGreaterThan(2);
            });
        }
    }

    @Test
    void theTransactionThatWritesFirstAndCommitsLastIsNotLostInARestart() {
        db.run("create table t (id int primary key)");
        sync();
        db.run("begin; insert into t values (1); prepare transaction 'slow'", "insert into t values (2)");
        sync();
        db.run("commit prepared 'slow'");
        sync();

        assertThat(story()).containsExactly("insert t {id=2}", "insert t {id=1}");
    }

    @Test
    void rowsThatShareAPositionAndSpilledSavepointsComeOutWhole() {
        db.run(
                "create table t (id int primary key)",
                "alter database " + db.name() + " set logical_decoding_work_mem = '64kB'");
        sync();
        db.run(
                "copy t from program 'seq 1 5000'",
                "begin; insert into t select generate_series(5001, 5500); savepoint s; "
                        + "insert into t select generate_series(9001, 9500); rollback to s; insert into t values (5501); commit");
        sync();

        assertThat(changes())
                .map(change -> change.after().value("id"))
                .isEqualTo(IntStream.rangeClosed(1, 5501).boxed().toList());
    }

    @Test
    void anUnchangedLargeValueIsNotPresentUnlessTheOldRowHasIt() {
        db.run(
                "create table t (id int primary key, n int, body text); alter table t alter body set storage external",
                "insert into t values (1, 0, repeat('x', 9000))");
        sync();
        db.run(
                "update t set n = 1",
                "update t set id = 2",
                "alter table t replica identity full",
                "update t set n = 2");
        sync();

        assertThat(changes())
                .map(change ->
                        change.operation() + " " + change.after().cell("body").isPresent())
                .containsExactly("load true", "update false", "update false", "update true");
        assertThat(changes().get(3).after().value("body")).isEqualTo("x".repeat(9000));
    }

    @Test
    void theKeyIsTheRealOneWhateverTheIdentity() {
        db.run(
                "create table whole (a int, id int primary key deferrable, b int); alter table whole replica identity full",
                "create table coded (id int primary key, code text not null unique); alter table coded replica identity using index coded_code_key");
        sync();
        db.run(
                "insert into whole values (null, 1, 2); delete from whole; insert into coded values (1, 'a'); delete from coded");
        sync();

        assertThat(story()).contains("delete whole {a=NULL, id=1, b=2}", "delete coded {code=a}");
        assertThat(changes())
                .map(change -> change.key().toString())
                .containsExactly("{id=1}", "{id=1}", "{code=a}", "{code=a}");
        assertThat(changes())
                .map(change -> change.schema().key() + " " + change.schema().deferrableKey())
                .containsOnly("[id] true", "[id] false");
    }

    @Test
    void partitionsArriveUnderTheirRootAndHeirsUnderTheirOwnName() {
        db.run(
                "create table t (id int primary key) partition by range (id)",
                "create table low partition of t for values from (0) to (10)",
                "create table parent (id int primary key); create table heir (primary key (id)) inherits (parent); create unlogged table scratch (id int)",
                "insert into t values (1); insert into heir values (7)");
        sync();
        db.run("create table high partition of t for values from (10) to (20)", "update t set id = 11");
        sync();

        assertThat(story()).containsExactly("load heir {id=7}", "load t {id=1}", "delete t {id=1}", "insert t {id=11}");
    }

    @Test
    void aGeneratedColumnIsTheSameInLoadAndStream() {
        db.run(
                "create table t (id int primary key, twice int generated always as (id * 2) stored, z int); insert into t (id, z) values (1, 0)");
        sync();
        db.run("delete from t; insert into t (id, z) values (1, 0)");
        sync();

        assertThat(changes().get(2).after()).isEqualTo(changes().get(0).after());
        assertThat(changes().get(2).schema().columns().get(1).expression()).isEqualTo("(id * 2)");
    }

    @Test
    void caughtUpIncludesAsynchronousCommits() {
        db.run("create table t (id int primary key)");
        try (ChangeLogger logger = logger().start()) {
            for (int id = 1; id <= 5; id++) {
                db.run("set synchronous_commit = off", "insert into t values (" + id + ")");
                logger.awaitCaughtUp(PATIENCE);
                assertThat(changes()).hasSize(id);
            }
        }
    }

    @Test
    void aLoadUnderConstantWritesMissesAndDoublesNothing() {
        db.run("create table t (id int primary key)");
        CompletableFuture<Void> writes = CompletableFuture.runAsync(
                () -> db.run(
                        "do $$ begin for i in 1..3000 loop insert into t values (i); commit; perform pg_sleep(0.0001); end loop; end $$"));
        await().until(() -> !db.value("select count(*) from t").equals("0"));
        sync();
        writes.join();
        sync();

        assertThat(changes())
                .map(change -> change.after().value("id"))
                .isEqualTo(IntStream.rangeClosed(1, 3000).boxed().toList());
        assertThat(changes()).map(Change::operation).contains(Operation.LOAD, Operation.INSERT);
    }

    @Test
    void aTableRewrittenAfterTheSnapshotIsNotLoadedAsEmpty() throws IOException {
        db.run("create table t (id int primary key); insert into t values (1)");
        try (Relay relay = new Relay(db.port())) {
            relay.before("lock table", () -> db.run("alter table t alter id type int using id + 1"));
            sync(logger(new TestDatabase(relay.port(), db.name()).source()));
        }

        assertThat(story()).containsExactly("load t {id=2}");
        assertThat(ChangeLog.open(directory).state().orElseThrow().lastTransaction())
                .isOne();
    }

    @Test
    void withoutTheInitialLoadOnlyLaterTablesAreLoaded() {
        db.run("create table t (id int primary key); insert into t values (1)");
        logger().skipInitialLoad().start().close();
        db.run("insert into t values (2)", "create table later (id int primary key); insert into later values (3)");
        sync(logger().skipInitialLoad());

        assertThat(story()).containsExactly("insert t {id=2}", "load later {id=3}");
    }

    @Test
    void theSlotAdvancesWhileOnlyOtherTablesChange() {
        db.run("create table t (id int primary key); create table other (id int)");
        ChangeLogger.Builder builder =
                ChangeLogger.builder(directory).source(db.source().build()).register("public.t");
        try (ChangeLogger logger = builder.start()) {
            logger.awaitCaughtUp(PATIENCE);
            db.run("insert into other select generate_series(1, 10000)");
            String end = db.value("select pg_current_wal_insert_lsn()");

            await().atMost(PATIENCE)
                    .until(() -> db.value("select confirmed_flush_lsn >= '" + end
                                    + "' from pg_replication_slots where slot_name = '" + slot() + "'")
                            .equals("t"));
        }
        sync(builder);
        assertThat(db.values("select tablename from pg_publication_tables")).containsExactly("t");
    }

    @Test
    void reconnectsAfterTheServerDropsTheConnectionOrGoesSilent() throws IOException {
        db.run("create table t (id int primary key)");
        try (Relay relay = new Relay(db.port());
                ChangeLogger logger = logger(new TestDatabase(relay.port(), db.name())
                                .source()
                                .timeout(Duration.ofSeconds(1)))
                        .start()) {
            logger.awaitCaughtUp(PATIENCE);
            db.run(
                    "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'wakeline' and datname = current_database()",
                    "insert into t values (1)");
            logger.awaitCaughtUp(PATIENCE);

            relay.silence();
            db.run("insert into t values (2)");
            await().atMost(PATIENCE)
                    .pollInterval(Duration.ofMillis(20))
                    .until(() -> logger.status().state() == LoggerStatus.State.RECONNECTING);
            assertThat(logger.status().error().orElseThrow()).hasMessageContaining("has not answered for 1 s");
            relay.heal();
            logger.awaitCaughtUp(PATIENCE);
        }

        assertThat(story()).containsExactly("insert t {id=1}", "insert t {id=2}");
    }

    @Test
    void aLongTransactionOutlastsTheSendersTimeout() {
        db.run(
                "create table t (id int primary key)",
                "alter database " + db.name() + " set wal_sender_timeout = '100ms'");
        try (ChangeLogger logger =
                logger(db.source().timeout(Duration.ofSeconds(2))).start()) {
            logger.awaitCaughtUp(PATIENCE);
            String sender = "select active_pid from pg_replication_slots where database = current_database()";
            String before = db.value(sender);
            db.run("insert into t select generate_series(1, 200000)", "select pg_sleep(2.5)");
            logger.awaitCaughtUp(PATIENCE);

            assertThat(db.value(sender)).isEqualTo(before);
        }
    }

    @Test
    void closingWhileASlotWaitsForAnOpenTransactionLeavesNothing() throws Exception {
        db.run(
                "create table t (id int primary key)",
                "begin; create table pending (id int); prepare transaction 'blocker'");
        try {
            Thread starting = new Thread(new FutureTask<>(() -> logger().start()));
            starting.start();
            await().until(() -> !db.slots().isEmpty());
            starting.interrupt();
            starting.join();
        } finally {
            db.run("rollback prepared 'blocker'");
        }

        assertThat(db.slots()).isEmpty();
        assertThat(db.values("select pubname from pg_publication")).isEmpty();
    }

    @Test
    void aChangeTellsTheServersOwnTransactionAndWhereItCommitted() {
        db.run("create table t (id int primary key, v text)", "insert into t values (0)");
        sync();
        String before = db.value("select pg_current_wal_insert_lsn()");
        db.run("insert into t select g, repeat('x', 100) from generate_series(1, 2000) g");
        String after = db.value("select pg_current_wal_insert_lsn()");
        sync();

        List<SourceTransaction> sources =
                changes().stream().map(Change::source).distinct().toList();
        assertThat(sources).hasSize(2).first().isEqualTo(SourceTransaction.NONE);
        assertThat(sources.get(1).id()).isEqualTo(db.value("select xmin from t where id = 1"));
        assertThat(db.value("select '%s'::pg_lsn between '%s' and '%s'"
                        .formatted(sources.get(1).position(), before, after)))
                .isEqualTo("t");
    }
}
