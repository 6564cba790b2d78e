package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testkit.testing.Captured;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class CascadesTest {
    private static final String FAMILY = """
            create table parent (id int primary key, v int);
            create table child (id int primary key, parent int, foreign key (parent) references parent (id) on delete cascade on update cascade);
            create table friend (id int primary key, parent int, foreign key (parent) references parent (id) on delete set null on update set null);
            insert into parent select seq, 0 from seq_1_to_20; insert into child select seq, seq % 20 + 1 from seq_1_to_60; insert into friend select * from child""";

    private static final String DESCENDANTS = """
            create table grandchild (child int, n int, primary key (child, n), foreign key (child) references child (id) on delete cascade on update cascade);
            create table keyless (child int, foreign key (child) references child (id) on delete set null on update cascade);
            create table tree (id int primary key, up int, foreign key (up) references tree (id) on delete cascade);
            insert into grandchild select id, seq from child, seq_1_to_2; insert into keyless select child from grandchild;
            insert into tree select seq, nullif(seq div 2, 0) from seq_1_to_63""";

    private final Maria database = new Maria();

    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource(Replica.Target.class)
    void aReplicaFollowsEveryKindWithNoLoad(Replica.Target target) {
        Replica replica = new Replica(database, target, directory)
                .after(FAMILY, DESCENDANTS, """
                        create table code (a varchar(50), b binary(2), primary key (a, b)); insert into code values ('abc', 'x'), ('d', 'x');
                        create table coded (id int primary key, a varchar(50), b binary(2), foreign key (a, b) references code (a, b) on delete cascade on update cascade);
                        insert into coded values (1, 'ABC ', 'x'), (2, 'abc', 'x'), (3, 'D', 'x'), (4, 'd', null)""")
                .after(
                        "delete from parent where id < 4; update parent set id = id + 100 where id < 8; update parent set v = 1; update child set id = -id where id < 30",
                        "delete from tree where id = 2; delete from code where a = 'abc'; update code set a = 'e'; replace into parent values (9, 9)",
                        "begin; delete from parent where id = 10; insert into parent values (10, 0); insert into child values (1000, 10); commit",
                        "set foreign_key_checks = 0; delete from parent where id = 11")
                .after(
                        "alter table friend drop foreign key friend_ibfk_1; alter table friend drop parent; alter table child rename column parent to mother; delete from parent where id = 12");

        assertThat(replica.rows("coded", "id, a")).containsExactly("3|e", "4|d");
        assertThat(replica.rows("tree", "count(*)")).containsExactly("32");
        assertThat(replica.reloads()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a varchar(9) collate utf8mb4_general_ci, b varchar(9) collate utf8mb4_bin; ('x', 'ab'), ('x', 'AB'); ('X', 'ab'), ('x', 'AB')",
                "a varchar(9) collate utf8mb4_general_nopad_ci, b int; ('a', 1), ('a ', 1); ('a', 1), ('a ', 1)",
                "a varchar(9) collate utf8mb4_bin, b int; ('a', 1); ('a ', 1)",
                "a varchar(9), b int; ('Ж', 1); ('ж', 1)"
            })
    void textsAreComparedAsTheServerDoes(String columnsParentsAndChildren) {
        String[] parts = columnsParentsAndChildren.split("; ", -1);
        database.run(
                "create table p (" + parts[0] + ", n serial, primary key (a, b)); insert into p (a, b) values "
                        + parts[1],
                "create table c (" + parts[0]
                        + ", n serial primary key, foreign key (a, b) references p (a, b) on delete cascade); insert into c (a, b) values "
                        + parts[2],
                "create table whole like c; alter table whole add foreign key (a, b) references p (a, b) on delete cascade; insert into whole select * from c");
        Replica replica = new Replica(database, Replica.Target.SQLITE, directory);
        replica.registrations = List.of(
                replica.registrations.get(0),
                CaptureRegistration.of(database.name() + ".whole").wholeRows());

        assertThat(replica.after().after("delete from p where n = 1").rows("c", "n"))
                .doesNotContain("1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "alter table friend add tenfold int as (parent * 10) virtual; delete from parent where id = 1",
                "alter table parent change id old int, add id int; update parent set id = old + 1; delete from parent where old = 1; alter table parent drop id; alter table parent change old id int",
                "create table top (id int primary key); insert into top values (0); alter table parent add constraint passing foreign key (v) references top (id) on delete cascade; delete from top; alter table parent drop foreign key passing"
            })
    void whatCannotBeToldIsLoadedAgain(String history) {
        Replica replica = new Replica(database, Replica.Target.SQLITE, directory);
        replica.registrations = List.of(CaptureRegistration.of(database.name() + ".friend"));
        String[] steps = history.split("; ", 2);

        assertThat(replica.after(FAMILY).after(steps[0]).after(steps[1]).reloads())
                .contains("friend");
    }

    /** MySQL logs the first row that it has joined although the cascade has deleted or changed it by then. */
    @ParameterizedTest
    @ValueSource(strings = {"MariaDB", "8.4", "9.6"})
    void oneStatementMayNameAParentAndItsDescendants(String kind) {
        Maria source = Maria.on(kind);
        Replica replica = new Replica(source, Replica.Target.SQLITE, directory)
                .after(
                        """
                create table p (id int primary key);
                create table c (id int primary key, p int, v int, foreign key (p) references p (id) on delete cascade on update cascade);
                create table g (id int primary key, foreign key (id) references c (id) on delete cascade);
                create table keyless (id int, p int, foreign key (p) references p (id) on delete set null on update cascade)""",
                        "insert into p select seq from " + source.sequence(1, 8),
                        "insert into c select id, id, 0 from p; insert into c select id + 10, id, 0 from p; insert into g select id from c",
                        "insert into keyless select id, p from c");

        replica.after(
                "delete p, c from p join c on c.p = p.id where p.id = 1",
                "update p join c on c.p = p.id set p.id = p.id + 100, c.v = 7 where p.id = 2");
        assertThat(replica.reloads()).isEmpty();

        replica.after(
                "delete p, keyless from p join keyless on keyless.p = p.id where p.id = 3",
                "delete p, g from p join c on c.p = p.id join g on g.id = c.id where g.id = 4");
        replica.after(
                "create trigger by_hand before delete on p for each row delete from c where id = old.id",
                "delete from p where id in (5, 6)");
        assertThat(replica.rows("g", "count(*)")).containsExactly("6");
    }

    @Test
    void aCascadeThroughATableThatIsNotLoggedReachesThoseBelowIt() {
        Replica replica = new Replica(database, Replica.Target.SQLITE, directory);
        replica.registrations = List.of(
                CaptureRegistration.of(database.name() + ".grandchild"),
                CaptureRegistration.of(database.name() + ".child").withStatus(CaptureRegistration.Status.INACTIVE));
        replica.inactive = List.of("child");

        assertThat(replica.after(FAMILY, DESCENDANTS)
                        .after("delete from parent where id = 1")
                        .reloads())
                .containsExactly("grandchild");
    }

    @Test
    void aMariaDbTargetKeepsTheSourcesTimesOfUpdate() {
        String table =
                " (id int primary key, parent int, up timestamp not null default '2020-01-01' on update current_timestamp";
        database.run(
                FAMILY,
                "create database " + database.name() + "_copy",
                "create table " + database.name() + "_copy.post" + table + ")",
                "create table post" + table
                        + ", foreign key (parent) references parent (id) on delete set null); insert into post (id, parent) values (1, 1), (2, 2)");
        Replica replica = new Replica(database, Replica.Target.MARIADB, directory);

        replica.after().after("alter table post add c int not null default 7; delete from parent where id = 1");

        assertThat(replica.rows("post", "id, year(up)")).containsExactly("1|2020", "2|2020");
    }

    @Test
    void loadsEndAmidDeletesThatCascadeThroughThem() {
        database.run(
                "create table author (id int primary key); insert into author select seq from seq_1_to_5000",
                "create table comment (id int primary key, author int, up int, foreign key (author) references author (id) on delete cascade, foreign key (up) references comment (id) on delete cascade)",
                "insert into comment select seq, seq, null from seq_1001_to_2000; insert into comment select seq, 5000, seq + 1000 from seq_1_to_1000",
                "create table liked (id int primary key, foreign key (id) references comment (id) on delete cascade); insert into liked select seq from seq_1_to_50");
        Replica replica = new Replica(database, Replica.Target.SQLITE, directory);
        replica.logger = logger -> logger.chunkRows(50);
        AtomicInteger next = new AtomicInteger(2000);
        Runnable delete =
                () -> database.run("delete from author where id = " + next.getAndUpdate(id -> Math.max(1, id - 1)));
        try (Pipeline running = replica.start()) {
            for (boolean again : List.of(false, true)) {
                if (again) {
                    running.logger().orElseThrow().control().reload(database.name() + ".comment");
                }
                int reloads = again ? replica.reloads().size() : 0;
                CompletableFuture<Void> caughtUp =
                        CompletableFuture.runAsync(() -> running.awaitCaughtUp(Replica.PATIENCE));
                while (!caughtUp.isDone()) {
                    delete.run();
                    running.log()
                            .awaitCommit(running.log().state().orElseThrow().commit(), Duration.ofMillis(10));
                }
                caughtUp.join();
                assertThat(replica.reloads().stream().skip(reloads)).isSubsetOf(again ? List.of() : List.of("liked"));
            }
        }

        replica.after();
    }

    @Test
    void aChildIsRefusedIfItsParentsDeletesAreNotLogged() {
        database.run(
                "create table p (id int primary key) with system versioning; create table c (id int primary key, foreign key (id) references p (id) on delete cascade)");

        assertThatThrownBy(database.capture(directory, "c")::catchUp)
                .hasMessageContaining("whose changes cannot be read");
    }

    @Test
    void theParentNeedNotBeCapturedButATableThatACascadePassesThroughHasTo() {
        Replica replica = new Replica(database, Replica.Target.SQLITE, directory);
        replica.registrations = List.of(CaptureRegistration.of(database.name() + ".friend"));

        assertThat(replica.after(FAMILY, DESCENDANTS)
                        .after("delete from parent where id = 1")
                        .reloads())
                .isEmpty();
        assertThatThrownBy(database.capture(directory.resolve("other"), "grandchild")::catchUp)
                .hasMessageContaining("through " + database.name() + ".child");
        assertThat(replica.after("set binlog_format = statement; delete from parent where id = 2")
                        .reloads())
                .containsExactly("friend");
    }

    @Test
    void anyOtherConsumerIsRefusedUnlessItIsAcceptedOrTheTableHasWholeRows() {
        database.run(
                FAMILY,
                "create user if not exists reader@localhost",
                "grant select, replication slave, replication client on *.* to reader@localhost");
        Captured log = new Captured(
                        directory.resolve("plain"),
                        database.source().user("reader").build(),
                        database.name() + ".child")
                .catchUp();
        Captured whole = new Captured(
                        directory.resolve("whole"),
                        log.source(),
                        log.registration().wholeRows())
                .catchUp();
        database.run("delete from parent where id = 1");

        assertThat(whole.catchUp().lines())
                .filteredOn(line -> !line.startsWith("load"))
                .containsExactly("delete [20 1][]", "delete [40 1][]", "delete [60 1][]");
        assertThatThrownBy(log.catchUp()::lines)
                .hasMessageContainingAll("child_ibfk_1", "wholeRows", "consumersHandleCascades");
        assertThat(Pipeline.builder(log.directory())
                        .source(log.source())
                        .register(log.registration())
                        .publish("callback", change -> {})
                        .check()
                        .instances()
                        .get(0)
                        .problems())
                .singleElement()
                .asString()
                .contains("consumersHandleCascades");
        assertThat(new Captured(
                                log.directory(),
                                database.source().consumersHandleCascades().build(),
                                log.registration())
                        .catchUp()
                        .lines())
                .hasSize(60);
    }

    @Test
    void whereItsValuesAreMaskedOrMappedTheTableIsLoadedAgain() throws IOException {
        Replica replica = new Replica(database, Replica.Target.POSTGRESQL, directory);
        replica.instance = instance ->
                instance.map(ExtractionMap.of(database.name() + ".friend").asText("parent"));
        replica.registrations = List.of(
                CaptureRegistration.of(database.name() + ".friend"),
                CaptureRegistration.of(database.name() + ".child").withMask("parent", Mask.constant("0")));

        assertThat(replica.after(FAMILY)
                        .after("delete from parent where id = 1")
                        .reloads())
                .containsExactly("child");
        assertThat(replica.rows("friend", "count(parent)")).containsExactly("57");
    }

    /** Chunks of three rows, so that cascades meet every part of a load. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void loadsUnderRandomCascadesEndEqual(boolean wholeRows) throws SQLException {
        Replica replica = new Replica(database, Replica.Target.POSTGRESQL, directory);
        replica.logger = logger -> logger.chunkRows(3);
        replica.registrations = wholeRows ? List.of(replica.registrations.get(0).wholeRows()) : replica.registrations;
        database.run(FAMILY, DESCENDANTS);
        Random luck = new Random(18);
        List<String> writes = List.of(
                "delete from parent where id = %1$d % 25",
                "insert ignore into parent values (%1$d % 25, 0)",
                "insert ignore into parent values (%2$d % 25, 0)",
                "update ignore parent set id = %2$d % 25 where id = %1$d % 25",
                "insert ignore into child values (%1$d, %2$d % 25)",
                "insert ignore into child values (%2$d, %1$d % 25)",
                "update child left join child taken on taken.id = %2$d set child.id = %2$d where child.id = %1$d and taken.id is null",
                "insert ignore into friend values (%1$d + 60, %2$d % 25)",
                "insert ignore into grandchild values (%1$d, %2$d)",
                "insert ignore into keyless values (%1$d)",
                "insert ignore into tree select %1$d, id from tree where id = %1$d div 2",
                "delete from tree where id = %1$d + 8");
        try (Connection connection = database.connect()) {
            for (int round = 0; round < 3; round++) {
                try (Pipeline running = replica.start()) {
                    for (int step = 0; step < 400; step++) {
                        Sql.execute(
                                connection,
                                writes.get(luck.nextInt(writes.size()))
                                        .replace("% ", "%% ")
                                        .formatted(luck.nextInt(64), luck.nextInt(64)));
                        running.log()
                                .awaitCommit(running.log().state().orElseThrow().commit(), Duration.ofMillis(2));
                        if (round > 0 && step % 100 == 0) {
                            running.logger()
                                    .orElseThrow()
                                    .control()
                                    .reload(database.name() + "."
                                            + List.of("child", "friend", "grandchild", "tree")
                                                    .get(luck.nextInt(4)));
                        }
                    }
                }
                replica.after();
            }
        }
    }

    @Test
    void directModeNeedsNoStore() {
        database.run(FAMILY, DESCENDANTS);
        Replica replica = new Replica(database, Replica.Target.SQLITE, directory);
        try (Publisher direct = Publisher.builder(
                        DirectSource.of(directory, database.source().build(), database.name() + ".*"))
                .name("direct")
                .sink(replica.sink())
                .start()) {
            direct.awaitCaughtUp(Replica.PATIENCE);
            database.run("delete from parent where id < 5");
            direct.awaitCaughtUp(Replica.PATIENCE);
        }

        for (String table : List.of("child", "grandchild")) {
            assertThat(replica.rows(table, "count(*)")).isEqualTo(database.rows("select count(*) from " + table));
        }
    }
}
