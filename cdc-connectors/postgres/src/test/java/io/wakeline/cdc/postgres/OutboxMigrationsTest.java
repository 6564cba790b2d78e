package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.logger.ChangeLogger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each insert into a table of events arrives once, whatever happens to the table's key and partitions. */
class OutboxMigrationsTest extends PostgresFixture {
    private ChangeLogger.Builder events() {
        return logger().register(CaptureRegistration.of("*.outbox").eventsOnly());
    }

    private List<String> inserts() {
        return changes().stream()
                .filter(change -> change.operation() == Operation.INSERT)
                .map(change -> change.table().schema() + " " + change.row().value("id"))
                .toList();
    }

    @Test
    void noneIsLostWhileTheKeyIsReplacedAndTheTableCanBeWrittenMeanwhile() {
        db.run("create table outbox (id int primary key, a text not null default '')");
        sync(events());
        db.run("insert into outbox values (1); alter table outbox drop constraint outbox_pkey");
        sync(events());
        db.run("insert into outbox values (2); delete from outbox", "alter table outbox add primary key (a, id)");
        sync(events());
        db.run("insert into outbox values (3); delete from outbox");
        sync(events());

        assertThat(story())
                .containsExactly(
                        "insert outbox {id=1, a=}",
                        "insert outbox {id=2, a=}",
                        "insert outbox {id=3, a=}",
                        "delete outbox {id=3, a=}");
    }

    @Test
    void aTableAndItsPartitionsNeedNoKey() {
        db.run(
                "create table outbox (id int, day int) partition by list (day)",
                "create table day1 partition of outbox (primary key (id)) for values in (1)",
                "create schema bare; create table bare.outbox (id int)");
        sync(events());
        db.run("create table day2 partition of outbox for values in (2)", "insert into outbox values (1, 1), (2, 2)");
        sync(events());
        db.run("insert into outbox values (3, 1), (4, 2); insert into bare.outbox values (5)", "delete from outbox");
        sync(events());

        assertThat(inserts()).containsExactly("public 1", "public 2", "public 3", "public 4", "bare 5");
        ChangeLogger.drop(directory, db.source().build());
        assertThat(db.values("select pubname from pg_publication")).isEmpty();
    }

    @Test
    void theEventsOfTheMigrationThatCreatesATableComeOnceAndFirst() {
        db.run(
                "create schema north; create table north.outbox (id int primary key); insert into north.outbox values (0)");
        sync(events());
        db.run(
                "create schema south; create type pair as (a int, b int)",
                """
                create table south.outbox (id int primary key, "é '" char(3), ok boolean, raw bytea, nulls pair, none text);
                insert into south.outbox values (2, 'ü', true, '\\x00ff', (null, null), null)""",
                "insert into south.outbox (id) values (1)");
        sync(events());
        db.run("insert into south.outbox select 3, \"é '\", ok, raw, nulls, none from south.outbox where id = 2");
        sync(events());
        sync(events());

        assertThat(inserts()).containsExactly("south 2", "south 1", "south 3");
        assertThat(changes().get(0).row().toString().replace("id=2", "id=3"))
                .isEqualTo(changes().get(2).row().toString());
    }

    @Test
    void noneIsLostOrRepeatedIfANewTableIsWrittenWhileItIsPublished() {
        try (ChangeLogger logger = events().start()) {
            db.run(
                    "create table outbox (id int) partition by hash (id); create table all_ids partition of outbox for values with (modulus 1, remainder 0)");
            CompletableFuture<Void> writer = CompletableFuture.runAsync(
                    () -> db.run(
                            "do $$ begin for n in 1..500 loop insert into outbox values (n); commit; perform pg_sleep(0.002); end loop; end $$"));
            await().pollInterval(Duration.ofMillis(5))
                    .until(() -> !db.values("select id from outbox").isEmpty());
            logger.awaitCaughtUp(PATIENCE);
            writer.join();
            logger.awaitCaughtUp(PATIENCE);
        }

        assertThat(inserts())
                .isEqualTo(IntStream.rangeClosed(1, 500)
                        .mapToObj(id -> "public " + id)
                        .toList());
    }

    @Test
    void rowsFromBeforeTheRegistrationAndCopiesInAReplacementAreNoEvents() {
        db.run("create schema old");
        sync(events().exclude("old.outbox"));
        db.run("create table old.outbox (id int primary key); insert into old.outbox values (1)");
        sync(events());
        db.run("insert into old.outbox values (2)");
        db.run(
                "alter table old.outbox rename to outbox_before; create table old.outbox (id int primary key)",
                "insert into old.outbox table old.outbox_before; drop table old.outbox_before");
        sync(events());

        assertThat(inserts()).containsExactly("old 2");
    }

    @Test
    void earlyEventsOutlastOpenTransactionsAndANewExclusionAndKeepTheirOrder() throws SQLException {
        sync(events());
        db.run("create table outbox (id serial primary key)");
        try (Connection early = db.connect();
                Connection one = db.connect();
                Connection two = db.connect()) {
            early.createStatement().execute("begin; select txid_current()");
            db.run("insert into outbox default values");
            early.createStatement().execute("insert into outbox default values; commit");
            one.createStatement().execute("begin; select txid_current()");
            two.createStatement().execute("begin; select txid_current()");
            sync(events().exclude("public.other"));
        }

        assertThat(inserts()).containsExactly("public 1", "public 2");
    }

    @Test
    @Tag("slow")
    void aNewTableWhoseEventsAreDeletedIsPublishedUnderALongTransaction() throws SQLException {
        sync(events());
        db.run("create table outbox (id int primary key); insert into outbox values (1)", "delete from outbox");
        try (Connection open = db.connect()) {
            open.createStatement().execute("begin; insert into outbox values (2)");
            try (ChangeLogger logger = events().start()) {
                await().atMost(PATIENCE)
                        .until(() -> !db.values("select 1 from pg_publication_tables")
                                .isEmpty());
                db.run("insert into outbox values (3); delete from outbox");
                await().until(() -> !inserts().isEmpty());
                open.createStatement().execute("rollback");
                logger.awaitCaughtUp(PATIENCE);
            }
        }

        assertThat(inserts()).containsExactly("public 3");
    }

    @Test
    void anotherTenantsEventWithTheSameNumberIsNoMove() {
        db.run(
                "create table outbox (tenant int, id int, v text, primary key (tenant, id)) partition by list (tenant)",
                "create table p1 partition of outbox for values in (1); create table p2 partition of outbox default");
        sync(events());
        db.run("insert into outbox values (1, 1, 'a')", "delete from outbox; insert into outbox values (2, 1, 'b')");
        sync(events());

        assertThat(inserts()).containsExactly("public 1", "public 1");
    }

    @Test
    void aMessageFromAnyOtherTransactionIsNoEvent() {
        db.run("create table outbox (id int primary key)");
        sync(events());
        db.run(
                "select pg_logical_emit_message(true, '" + slot() + "_early', 'not a row')",
                "insert into outbox values (1)");
        sync(events());

        assertThat(inserts()).containsExactly("public 1");
    }

    @Test
    void aRowThatMovesToAnotherPartitionIsUpdatedAndOtherDeletesAndInsertsStayApart() {
        db.run(
                "create table outbox (id int, part int, v text, primary key (id, part)) partition by list (part)",
                "create table p1 partition of outbox for values in (1); create table p2 partition of outbox default");
        sync(events());
        db.run(
                "insert into outbox values (1, 1, 'a')",
                "update outbox set part = 2, v = 'handled'",
                "insert into outbox values (2, 1, 'b'); update outbox set part = 2 where id = 2",
                "delete from outbox where id = 1; insert into outbox values (3, 1, 'c')",
                "insert into outbox values (4, 1, 'd'); delete from outbox where id = 4; insert into outbox values (4, 2, 'e')",
                "delete from outbox where id = 2");
        sync(events());

        assertThat(changes())
                .map(change -> change.operation() + " " + change.key().value("id"))
                .containsExactly(
                        "insert 1",
                        "update 1",
                        "insert 2",
                        "update 2",
                        "delete 1",
                        "insert 3",
                        "insert 4",
                        "delete 4",
                        "insert 4",
                        "delete 2");
    }

    @Test
    @Tag("slow")
    void aLogThatBeganWithoutEventsGetsTheSecondPublicationWithNoGap() {
        db.run("create table t (id int primary key); create table outbox (id int primary key)");
        sync(logger().exclude("public.outbox"));
        db.run("insert into t values (1)");
        try (ChangeLogger logger = events().start()) {
            await().atMost(Duration.ofMinutes(2))
                    .pollInterval(Duration.ofMillis(500))
                    .until(() -> {
                        db.run("checkpoint");
                        logger.awaitCaughtUp(PATIENCE);
                        return db.values("select pubname from pg_publication_tables where tablename = 'outbox'")
                                        .size()
                                == 2;
                    });
            db.run("alter table outbox drop constraint outbox_pkey");
            logger.awaitCaughtUp(PATIENCE);
            db.run("insert into outbox values (2)");
            logger.awaitCaughtUp(PATIENCE);
        }
        sync(events());

        assertThat(inserts()).containsExactly("public 1", "public 2");
    }
}
