package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.testkit.testing.Captured;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The scripts run in a client that goes on after an error. */
class UndoTest {
    private static final String SHOP = """
            create table customers (id int auto_increment primary key, email varchar(20) unique,
                seen timestamp(6) not null default now(6) on update now(6));
            create table orders (id int primary key, customer int, total decimal(8,2), tax decimal(8,2) as (total / 5) stored,
                note varchar(20), foreign key (customer) references customers (id) on delete cascade);
            create table items (order_id int, n int, primary key (order_id, n),
                foreign key (order_id) references orders (id) on delete cascade on update cascade);
            create table visits (page varchar(9), n float);
            set sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
            insert into customers (id, email) values (0, 'a'), (1, 'b'), (2, 'c');
            insert into orders (id, customer, total, note) values (1, 0, 1.5, 'x'), (2, 1, 2.5, 'y'), (3, 2, null, null), (4, 2, 1, '');
            insert into items select id, 1 from orders union all select id, 2 from orders;
            insert into visits values ('a', 0.1), ('a', 0.1), ('A', 0.1), (null, null)""";

    @TempDir
    Path directory;

    private Maria database;
    private Captured log;

    private void start(String kind, String tables) {
        database = Maria.on(kind);
        database.run(tables);
        log = new Captured(
                        directory.resolve("log"),
                        database.source().build(),
                        CaptureRegistration.of(database.name() + ".*").wholeRows())
                .catchUp();
    }

    private List<String> checksums() {
        return database.rows("checksum table "
                + database.rows("show tables").stream().map(Literals::name).collect(Collectors.joining(", ")));
    }

    private void checkUndo(String mistake) {
        List<String> before = checksums();
        database.run("begin; " + mistake + "; commit");
        assertThat(checksums()).as(mistake).isNotEqualTo(before);
        assertThat(database.runWithClient(directory, log.undoLast()))
                .as(mistake)
                .isEmpty();
        assertThat(checksums()).as(mistake).isEqualTo(before);
    }

    private void checkFailure(String mistake, String later, String message) {
        database.run("begin; " + mistake + "; commit");
        String script = log.undoLast();
        database.run(later);
        List<String> before = checksums();
        assertThat(database.runWithClient(directory, script))
                .contains("Nothing was undone: " + message.replace("DB", database.name()));
        assertThat(checksums()).isEqualTo(before);
    }

    private void checkShop(String kind) {
        start(kind, SHOP);
        checkUndo("delete from customers");
        checkUndo("update orders set total = 0; update customers set email = upper(email)");
        checkUndo("update orders set id = id + 100");
        checkUndo(
                "update customers set email = concat('x', id); update customers set email = elt(id + 1, 'b', 'c', 'a')");
        checkUndo(
                "insert into orders (id, customer) values (50, 1); insert into items values (50, 1); delete from items where n = 2");
        checkUndo("delete from visits where page = 'a' limit 1; insert into visits values ('A', 0.1), (null, null)");

        checkFailure(
                "update orders set total = 0",
                "update orders set note = 'X' where id = 1",
                "a row of DB.orders has changed since");
        checkFailure(
                "delete from orders where id = 2", "insert into orders (id) values (2)", "a key of DB.orders is taken");
        checkFailure(
                "insert into orders (id) values (60)",
                "insert into items values (60, 1)",
                "other rows refer to a row of DB.orders");
        checkFailure(
                "delete from orders where customer = 2",
                "delete from customers where id = 2",
                "a row of DB.orders would have no parent");
        checkFailure(
                "delete from items; insert into visits values ('z', 1), ('z', 1)",
                "delete from visits where page = 'z' limit 1",
                "a row of DB.visits has changed");
    }

    @Test
    void itReversesCascadesAndMassUpdatesUnlessARowHasChangedSince() {
        checkShop("MariaDB");
    }

    @ParameterizedTest
    @ValueSource(strings = {"8.0", "9.6"})
    @Tag("slow")
    void soItDoesOnMySql(String version) {
        checkShop(version);
    }

    @Test
    void namesAndValuesStayText() {
        String table = "`a'b``; %s ?\\,`";
        start(
                "MariaDB",
                "create table " + table
                        + " (`x'%1$s?\\` varchar(50) primary key, n text, up varchar(50), foreign key (up) references "
                        + table + " (`x'%1$s?\\`))");
        database.run("insert into " + table
                + " values ('''); drop table x; --\\\\', '\\r\\n\\0\\\\g é😀', null), ('\\\\', '/* ; ''', '\\\\')");
        checkUndo("update " + table + " set n = 'b', up = null");
        checkUndo("set foreign_key_checks = 0; delete from " + table);
    }

    @Test
    void aTriggerThatChangesARestoredRowFailsTheScript() {
        start("MariaDB", "create table t (id int primary key, v int, version int); insert into t values (1, 1, 0)");
        database.run("create trigger bump before update on t for each row set new.version = old.version + 1");
        checkFailure("update t set v = 2", "do 0", "a key of DB.t is taken or a trigger has changed");
    }

    @Test
    void aCascadeThatTheLogHasNoRowsForIsRefused() {
        database = new Maria();
        database.run(SHOP);
        log = database.capture(directory, "*").catchUp();
        database.run("delete from orders");
        assertThatThrownBy(log::undoLast)
                .hasMessageContainingAll("it cascaded to " + database.name() + ".items", "wholeRows");
    }
}
