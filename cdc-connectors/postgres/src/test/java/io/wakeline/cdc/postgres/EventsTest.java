package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.testkit.RecordingSink;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that are never loaded, and logical messages. */
class EventsTest extends PostgresFixture {
    private static final String OUTBOX =
            "create table outbox (id int primary key, a text, b text); insert into outbox values (0)";

    private ChangeLogger.Builder events() {
        return logger().register(CaptureRegistration.of("public.outbox").eventsOnly());
    }

    private List<String> outbox() {
        return changes().stream()
                .filter(change -> change.table().name().equals("outbox"))
                .map(change -> (change.stale() ? "stale " : "") + change.operation() + " "
                        + change.row().toMap().get("id"))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "alter table outbox add seq bigserial",
                "alter table outbox alter a type int using length(a)",
                "alter table outbox rename a to c; alter table outbox rename b to a; alter table outbox drop c",
                "alter table outbox drop constraint outbox_pkey, replica identity full",
                "alter table outbox rename to old; alter table spare rename to outbox"
            })
    void noMigrationReplaysAnEventOrLosesOne(String migration) {
        db.run(OUTBOX, "create table spare (id int primary key, a text, b text)");
        sync(events());
        db.run(
                "insert into outbox values (1)",
                "insert into outbox values (2); " + migration + "; insert into outbox values (3)");
        try (ChangeLogger logger = events().start()) {
            db.run("insert into outbox values (4)");
            logger.awaitCaughtUp(PATIENCE);
            db.run("insert into outbox values (5); delete from outbox where id = 5");
            logger.awaitCaughtUp(PATIENCE);
        }

        assertThat(outbox()).containsExactly("insert 1", "insert 2", "insert 3", "insert 4", "insert 5", "delete 5");
        assertThat(changes().get(changes().size() - 1).schema().columns())
                .noneMatch(column -> column.id() == Column.IN_DOUBT);
    }

    @Test
    void oneThatAPatternTakesLosesNothingInASwap() {
        db.run(OUTBOX, "create table outbox_new (id int primary key, a text, b text)");
        Supplier<ChangeLogger.Builder> byPattern =
                () -> logger().register(CaptureRegistration.of("public.outbox*").eventsOnly());
        sync(byPattern.get());
        db.run(
                "insert into outbox values (1)",
                "alter table outbox rename to outbox_old; alter table outbox_new rename to outbox",
                "insert into outbox values (2)");
        sync(byPattern.get());
        db.run("insert into outbox values (3)");
        sync(byPattern.get());

        assertThat(outbox()).containsExactly("insert 1", "insert 2", "insert 3");
    }

    @Test
    void noRequestAndNoNewConsumerHasItLoaded() {
        db.run(OUTBOX, "create table t (id int primary key)");
        try (ChangeLogger logger = events().start()) {
            db.run("insert into outbox values (1)");
            assertThatThrownBy(() -> logger.control().reload("public.outbox")).hasMessageContaining("never loaded");
            logger.control().reloadAll();
            logger.control().purge();
            db.run("insert into outbox values (2)");
        }
        RecordingSink late = new RecordingSink();
        try (Pipeline pipeline = Pipeline.builder(directory)
                .source(db.source().build())
                .register("*.*")
                .register(CaptureRegistration.of("public.outbox").eventsOnly())
                .publish("late", late)
                .start()) {
            pipeline.awaitCaughtUp(PATIENCE);
            Publisher.builder(pipeline.log()).name("late").reload("*.*");
            pipeline.awaitCaughtUp(PATIENCE);
        }
        assertThat(late.changes())
                .filteredOn(change -> change.table().name().equals("outbox"))
                .hasSize(1);
        assertThat(outbox()).containsExactly("insert 2");
    }

    @Test
    void aTableBecomesOneOfEventsWithNoLoadAndAnOrdinaryOneWithOne() {
        db.run(OUTBOX);
        sync();
        db.run("insert into outbox values (1)");
        sync(events());
        assertThat(outbox()).containsExactly("load 0", "insert 1");
        sync();
        assertThat(outbox()).containsExactly("load 0", "insert 1", "truncate null", "load 0", "load 1");
    }

    @Test
    void oneThatIsRegisteredLaterOrResumedIsLiveAtOnce() {
        db.run(OUTBOX, "create table t (id int primary key)");
        try (ChangeLogger logger = ChangeLogger.builder(directory)
                .source(db.source().build())
                .register("public.t")
                .start()) {
            logger.control().register(CaptureRegistration.of("public.outbox").eventsOnly());
            logger.awaitCaughtUp(PATIENCE);
            db.run("insert into outbox values (1)");
            logger.awaitCaughtUp(PATIENCE);
            logger.control().suspend("public.outbox");
            logger.awaitCaughtUp(PATIENCE);
            logger.control().activate("public.outbox");
            logger.awaitCaughtUp(PATIENCE);
            db.run("insert into outbox values (2)");
            logger.awaitCaughtUp(PATIENCE);
        }
        assertThat(outbox()).containsExactly("insert 1", "insert 2");
    }

    @Test
    void aMessageComesInItsPlaceInItsTransactionAndOnlyIfThatCommits() {
        db.run("create table t (id int primary key)");
        Supplier<ChangeLogger.Builder> withMessages = () -> ChangeLogger.builder(directory)
                .source(db.source().messages("audit").build())
                .register("public.*");
        sync(withMessages.get());
        db.run(
                "insert into t values (1); select pg_logical_emit_message(true, 'audit', 'Zoë'); insert into t values (2)",
                "begin; select pg_logical_emit_message(true, 'audit', 'rolled back'); rollback",
                "select pg_logical_emit_message(true, 'auditor', 'not asked for'), pg_logical_emit_message(false, 'audit', 'at once')",
                "select pg_logical_emit_message(true, 'audit', '\\x00ff'::bytea)");
        sync(withMessages.get());
        LoggerControl.of(directory).reloadAll();
        sync(withMessages.get());

        assertThat(story())
                .containsExactly(
                        "insert t {id=1}",
                        "insert messages {prefix=audit, content=Zoë, bytes=NULL}",
                        "insert t {id=2}",
                        "insert messages {prefix=audit, content=NULL, bytes=AP8=}",
                        "truncate t",
                        "load t {id=1}",
                        "load t {id=2}");
        assertThat(changes().subList(0, 3))
                .map(Change::transaction)
                .containsOnly(changes().get(0).transaction());
    }
}
