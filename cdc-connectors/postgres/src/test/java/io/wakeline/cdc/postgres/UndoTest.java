package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.testkit.testing.Captured;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The scripts run as the tables' owner, who is no superuser. */
class UndoTest extends PostgresFixture {
    private static final String SHOP = """
            create table customers (id int generated always as identity primary key, email text unique, boss int references customers);
            create table orders (id int primary key, customer int references customers on delete cascade,
                total numeric, tax numeric generated always as (total / 5) stored, note text);
            create table lines (order_id int references orders on delete cascade on update cascade, n int, primary key (order_id, n));
            create table visits (customer int references customers on delete set null, page json);
            insert into customers (email, boss) values ('a', 2), ('b', 1), ('c', null);
            insert into orders select n, n % 3 + 1, n * 1.50 from generate_series(1, 30) n;
            update orders set note = (select string_agg(md5(n::text), '') from generate_series(1, 500) n) where id = 1;
            insert into lines select id, n from orders, generate_series(1, 3) n;
            insert into visits values (1, '{}'), (1, '{}'), (1, '{}'), (null, '{}'), (3, '[]')""";

    private final String owner = db.name() + "_owner";
    private Captured log;

    private void start(String tables) {
        db.run("create role " + owner, "grant create on schema public to " + owner);
        run(tables);
        db.values(
                        "select oid::regclass from pg_class where relkind in ('r', 'p') and relnamespace = 'public'::regnamespace")
                .forEach(table -> db.run("alter table " + table + " replica identity full"));
        log = new Captured(directory, db.source().build(), "public.*").catchUp();
    }

    private void run(String script) {
        db.run("set role " + owner, script);
    }

    private List<String> content() {
        return db
                .values(
                        "select oid::regclass from pg_class where relkind = 'r' and relnamespace = 'public'::regnamespace order by 1")
                .stream()
                .flatMap(table ->
                        db.values("select tableoid::regclass || t::text from " + table + " t order by 1").stream())
                .toList();
    }

    private void checkUndo(String mistake) {
        List<String> before = content();
        run(mistake);
        assertThat(content()).as(mistake).isNotEqualTo(before);
        run(log.undoLast());
        assertThat(content()).as(mistake).isEqualTo(before);
    }

    private void checkFailure(String mistake, String later, String message) {
        run(mistake);
        String script = log.undoLast();
        run(later);
        List<String> before = content();
        assertThatThrownBy(() -> run(script)).hasMessageContaining(message);
        assertThat(content()).isEqualTo(before);
    }

    @Test
    void itReversesCascadesMassUpdatesAndMixedTransactions() {
        start(SHOP);
        checkUndo("delete from customers");
        checkUndo("update orders set total = 0");
        checkUndo("update orders set id = id + 100");
        checkUndo("delete from lines; delete from orders");
        checkUndo(
                "insert into orders values (50, 1); insert into lines values (50, 1); update orders set total = 1; update orders set total = 2 where id > 5");
        checkUndo("delete from customers where email = 'c'; insert into customers (email) values ('c')");
        checkUndo("update visits set customer = null where customer = 1; insert into visits values (3, '[]')");
    }

    @Test
    void itReversesSwappedUniqueValuesAndRowsThatChangedPartition() {
        start("""
                create table seats (id int primary key deferrable, place int unique, serial int generated always as identity);
                create table parts (id int primary key, v text) partition by range (id);
                create table low partition of parts for values from (0) to (10);
                create table high partition of parts for values from (10) to (20);
                create table base (v int); create table heir () inherits (base); insert into heir values (1);
                insert into seats values (1, 1), (2, 2), (3, 3); insert into parts values (1, 'a'), (11, 'b')""");
        checkUndo("update seats set place = -place; update seats set place = 4 + place");
        checkUndo("update seats set id = id + 1");
        checkUndo("update seats set serial = default");
        checkUndo("update parts set id = 20 - id");
        checkFailure("insert into base values (1)", "delete from only base", "1 of the 1 rows of base");
    }

    @Test
    void triggersDoNotFireAndAreOnAgainAfterwards() {
        start("""
                create table t (id int primary key, v int, version int default 0) partition by range (id);
                create table part partition of t default;
                create function bump() returns trigger language plpgsql as 'begin new.version = old.version + 1; return new; end';
                create trigger bump before update on t for each row execute function bump();
                insert into t values (1, 1)""");
        checkUndo("update t set v = 2");
        run("update t set v = 3");
        assertThat(db.value("select version from t")).isEqualTo("1");
        assertThat(log.catchUp().lines())
                .containsExactly(
                        "load [][1 1 0]", "update [1 1 0][1 2 1]", "update [1 2 1][1 1 0]", "update [1 1 0][1 3 1]");
    }

    @Test
    void itChangesNothingIfARowOrItsParentHasChangedSince() {
        start(SHOP);
        checkFailure(
                "update orders set total = 0",
                "update orders set total = 0.0 where id = 7",
                "1 of the 30 rows of orders have changed since");
        checkFailure("delete from orders where id = 2", "insert into orders values (2, 1)", "duplicate key");
        checkFailure(
                "insert into orders values (60, 1)", "insert into lines values (60, 1)", "a foreign key would cascade");
        checkFailure(
                "insert into visits values (2, '1'), (2, '1')",
                "delete from visits where ctid = (select max(ctid) from visits)",
                "1 of the 2 rows of visits");
        checkFailure(
                "delete from orders where customer = 3", "delete from customers where id = 3", "violates foreign key");
    }

    @Test
    void namesAndValuesStayText() {
        String table = "\"a'b\"\"$undo$ %s ?\n--\"";
        start("create table " + table + " (\"x'$undo$%1$s?\\\" text primary key, tables text, n text)");
        run("insert into " + table
                + " values (E'''); drop table x; --\\\\', E'$undo$\\r\\n\\\\. :a é😀', 'b'), ('\\', '', null)");
        checkUndo("update " + table + " set n = '''', tables = tables || '\\'");
        checkUndo("delete from " + table);
    }

    @Test
    void itFollowsColumnsThatWereRenamedAddedDroppedOrWidenedSince() {
        start(
                "create table t (id int primary key, a varchar(5), b int); insert into t values (1, 'a', 1), (2, 'b', 2)");
        run("delete from t where id = 1; update t set a = 'x'");
        long mistake = log.catchUp().lastTransaction();
        for (String step :
                List.of("rename a to c", "add d text not null default 'new'", "drop b", "alter c type varchar(9)")) {
            run("alter table t " + step);
            log.catchUp();
        }
        run(log.undo(mistake));
        assertThat(content()).containsExactly("t(1,a,new)", "t(2,b,new)");
    }

    @Test
    void itRefusesWhatTheLogLacksAndSaysWhy() {
        db.run(
                "create table t (id int primary key, secret text); create table other (id int primary key); insert into t values (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')");
        log = new Captured(directory, db.source().build(), "public.*");
        assertThatThrownBy(log::undoLast).hasMessageContaining("no transaction of the source");
        assertThatThrownBy(() -> log.undo(99)).hasMessageContaining("The log has no transaction 99");

        db.run("delete from t where id = 1; insert into other values (1)");
        assertThatThrownBy(log::undoLast)
                .hasMessageContainingAll("lacks the whole old rows of public.t", "REPLICA IDENTITY FULL");
        db.run(log.undo(log.lastTransaction(), "public.other"));
        assertThat(db.values("table other")).isEmpty();

        db.run("alter table t replica identity full");
        log = new Captured(
                        directory,
                        db.source().build(),
                        CaptureRegistration.of("public.t").withMask("secret", Mask.constant("x")))
                .catchUp();
        db.run("delete from t where id = 2");
        assertThatThrownBy(log::undoLast).hasMessageContaining("column secret of public.t is masked");

        log = new Captured(
                        directory,
                        db.source().build(),
                        CaptureRegistration.of("public.t").withColumns("id").wholeRows())
                .catchUp();
        db.run("delete from t where id = 3");
        assertThatThrownBy(log::undoLast).hasMessageContaining("the registration of public.t leaves out columns");
        long partial = log.lastTransaction();
        log = new Captured(
                        directory,
                        db.source().build(),
                        CaptureRegistration.of("public.t").wholeRows())
                .catchUp();
        assertThatThrownBy(() -> log.undo(partial))
                .hasMessageContaining("public.t has been marked stale or loaded again since");

        log = new Captured(directory, db.source().build(), "public.*").catchUp();
        db.run("truncate t");
        assertThatThrownBy(log::undoLast).hasMessageContaining("a truncate of public.t");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void itRefusesATableThatWasRewrittenSinceButNotTheOthers(boolean wholeRows) {
        db.run(
                "create table t (id int primary key, total int); create table other (id int primary key); create table idle (id int primary key)",
                "alter table t replica identity full; insert into t values (1, 5); insert into other values (1)");
        CaptureRegistration all = CaptureRegistration.of("public.*");
        log = new Captured(directory, db.source().build(), wholeRows ? all.wholeRows() : all).catchUp();
        db.run("delete from t; delete from other");
        long mistake = log.catchUp().lastTransaction();

        db.run("create table fresh (id int primary key); alter table idle add n float8 default random()");
        assertThat(log.catchUp().undo(mistake)).contains("'5'");

        db.run("alter table t alter total type bigint using total * 100");
        log.catchUp();
        assertThatThrownBy(() -> log.undo(mistake))
                .hasMessageContaining("public.t has been marked stale or loaded again since");
        db.run(log.undo(mistake, "public.other"));
        assertThat(db.values("table other")).containsExactly("1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void itRefusesATransactionThatMetALoadEvenAfterThatHasEnded(boolean wholeRows) {
        db.run("create table t (id int primary key); insert into t select generate_series(1, 1000)");
        CaptureRegistration all = CaptureRegistration.of("public.*");
        log = new Captured(directory, db.source().build(), wholeRows ? all.wholeRows() : all);
        try (ChangeLogger logger = ChangeLogger.builder(directory)
                .source(log.source())
                .register(log.registration())
                .chunkRows(10)
                .loadRate(10)
                .start()) {
            await().until(() -> !log.changes().isEmpty());
            db.run("delete from t");
            await().until(() -> log.changes().stream().anyMatch(change -> change.operation() == Operation.DELETE));
        }
        long mistake = log.changes().stream()
                .filter(change -> change.operation() == Operation.DELETE)
                .findFirst()
                .orElseThrow()
                .transaction();
        for (int turn = 0; turn < 2; turn++) {
            assertThatThrownBy(() -> log.undo(mistake)).hasMessageContaining("public.t was stale or loading then");
            log.catchUp();
        }
    }

    @Test
    void aClientThatGoesOnAfterAFailedInsertCommitsNothing() {
        start("create table t (id int primary key, v text); insert into t values (1, 'a')");
        run("update t set v = 'b'");
        String script = log.undoLast();

        String[] parts = script.split("(?=INSERT INTO \"pg_temp\".\"wakeline_old_1\")|(?=ANALYZE)", -1);
        assertThat(parts).hasSize(3);
        assertThatThrownBy(() -> run(parts[0] + parts[2]))
                .hasMessageContaining("an earlier statement of this script has failed");
        assertThat(content()).containsExactly("t(1,b)");
    }

    @Test
    @Tag("slow")
    void withWholeRowsItReversesATruncateOfMoreRowsThanItKeepsInMemory() {
        db.run(
                "create table t (id int primary key, v text); insert into t select n, repeat(md5(n::text), 30) from generate_series(1, 10000) n");
        String checksum = "select md5(string_agg(t::text, '' order by id)) from t";
        String before = db.value(checksum);
        log = new Captured(
                        directory,
                        db.source().build(),
                        CaptureRegistration.of("public.t").wholeRows())
                .catchUp();
        for (String mistake :
                List.of("truncate t", "update t set v = v || 'x'; update t set v = 'y' || v where id % 2 = 0")) {
            db.run(mistake);
            db.run(log.undoLast());
            assertThat(db.value(checksum)).as(mistake).isEqualTo(before);
        }
    }
}
