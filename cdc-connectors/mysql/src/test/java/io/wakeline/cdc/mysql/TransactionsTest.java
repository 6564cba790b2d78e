package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.testkit.testing.Captured;
import io.wakeline.cdc.testkit.testing.ReadingHooks;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransactionsTest {
    private final Maria database = new Maria();
    private Captured log;

    @BeforeEach
    void capture(@TempDir Path directory) {
        database.run("create table t (id int primary key, v longtext); create table plain (id int) engine = MyISAM");
        log = database.capture(directory, "t").catchUp();
    }

    /** With many rows, the events are too many to keep, and are read again. */
    @ParameterizedTest
    @ValueSource(ints = {1, 3000})
    void rowsThatAreLoggedAndThenRolledBackNeverArrive(int rows) {
        String undone = "insert into t select seq + 100, repeat('x', 1000) from seq_1_to_" + rows;
        database.run("begin", undone, "create temporary table z (i int)", "rollback");
        database.run(
                "begin",
                "insert into t values (1, '')",
                "savepoint `é b`",
                undone,
                "savepoint inner_one",
                "insert into plain values (1)",
                "rollback to `E B`",
                "insert into t values (2, '')",
                "commit");
        database.run(
                "begin",
                "savepoint first",
                undone,
                "insert into plain values (1)",
                "rollback to first",
                "insert into t values (3, '')",
                "commit");

        assertThat(ids(log)).containsExactly(List.of(1L, 2L), List.of(3L));
    }

    /** Only the latest savepoints are kept in memory, so these are found by reading the transaction again. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2 << 20})
    void aRollbackReachesASavepointBehindThousandsOfOthers(int bytes) {
        database.run(
                "begin; insert into t values (1, repeat('x', " + bytes
                        + ")); savepoint early; insert into t values (2, '')",
                IntStream.range(0, 2100)
                        .mapToObj(number -> "savepoint s" + number)
                        .collect(Collectors.joining("; ")),
                "insert into plain values (1); insert into t values (3, ''); rollback to s5; insert into t values (4, '')",
                "rollback to early; insert into t values (5, ''); commit");

        assertThat(ids(log)).containsExactly(List.of(1L, 5L));
    }

    @Test
    void anXaTransactionCountsAtItsCommitAcrossRestarts() {
        checkXaAcrossRestarts(database, log);
    }

    @ParameterizedTest
    @ValueSource(strings = {"8.0", "8.4", "9.6"})
    @Tag("slow")
    void anXaTransactionCountsAtItsCommitOnMySqlToo(String version, @TempDir Path directory) {
        Maria mySql = Maria.on(version);
        mySql.run("create table t (id int primary key, v longtext)");

        checkXaAcrossRestarts(mySql, mySql.capture(directory, "t").catchUp());
    }

    private static void checkXaAcrossRestarts(Maria database, Captured log) {
        for (String name : List.of("kept", "lost")) {
            database.run(
                    "xa start '" + name + "'",
                    "insert into t values (" + (name.equals("kept") ? 10 : 20) + ", '')",
                    "xa end '" + name + "'",
                    "xa prepare '" + name + "'");
        }
        database.run("insert into t values (1, '')");
        assertThat(ids(log)).containsExactly(List.of(1L));

        database.run("flush binary logs", "xa rollback 'lost'", "xa commit 'kept'");
        database.run(
                "xa start 'a', 'b', 7",
                "insert into t values (2, '')",
                "xa end 'a', 'b', 7",
                "xa prepare 'a', 'b', 7",
                "xa commit 'a', 'b', 7");
        database.run("xa start 'one'", "insert into t values (3, '')", "xa end 'one'", "xa commit 'one' one phase");
        assertThat(ids(log)).containsExactly(List.of(1L), List.of(10L), List.of(2L), List.of(3L));
    }

    @Test
    void anXaTransactionFromBeforeCaptureIsNotMissed(@TempDir Path directory) {
        database.run("xa start 'early'", "insert into t values (1, '')", "xa end 'early'", "xa prepare 'early'");
        Captured late = database.capture(directory, "t").catchUp();
        database.run("xa commit 'early'");

        assertThat(late.catchUp().lines()).containsExactly("truncate [][]", "load [][1 ]");
    }

    @Test
    void compressedEventsAreRead() {
        database.run("set global log_bin_compress = on, global log_bin_compress_min_len = 10");
        try {
            database.run(
                    "insert into t values (1, repeat('a', 500)); alter table t add n int default 5; update t set id = 2; delete from t");
        } finally {
            database.run("set global log_bin_compress = off");
        }

        assertThat(log.catchUp().lines())
                .map(line -> line.replace("a".repeat(500), "A"))
                .containsExactly("insert [][1 A]", "update [1 A 5][2 A 5]", "delete [2 A 5][]");
    }

    @Test
    void anIncidentMakesEveryTableStale() {
        database.run("set global max_binlog_stmt_cache_size = 4096, global binlog_stmt_cache_size = 4096");
        try {
            assertThatThrownBy(() -> database.run("insert into plain select seq from seq_1_to_100000"))
                    .hasMessageContaining("max_binlog_stmt_cache_size");
        } finally {
            database.run("set global max_binlog_stmt_cache_size = default, global binlog_stmt_cache_size = default");
        }

        assertThat(log.catchUp().lines()).containsExactly("truncate [][]");
    }

    @Test
    void aConnectionThatIsLostInsideATransactionNeitherLosesNorRepeats() {
        database.run("insert into t select seq, repeat('x', 1000) from seq_1_to_40000");
        ReadingHooks hooks = new ReadingHooks();
        AtomicInteger inserts = new AtomicInteger();
        hooks.beforeWrite = method -> {
            if (method.equals("insert") && inserts.incrementAndGet() == 100) {
                database.rows("select id from information_schema.processlist where command = 'Binlog Dump'")
                        .forEach(id -> database.run(
                                "begin not atomic declare continue handler for sqlexception begin end; kill " + id
                                        + "; end"));
            }
        };
        new Captured(log.directory(), hooks.around(log.source()), log.registration()).catchUp();

        assertThat(inserts).as("the inserts of both attempts").hasValueGreaterThan(40_100);
        assertThat(ids(log))
                .singleElement()
                .isEqualTo(LongStream.rangeClosed(1, 40_000).boxed().toList());
    }

    /** By transaction. */
    private static Collection<List<Long>> ids(Captured log) {
        return log.catchUp().changes().stream()
                .collect(Collectors.groupingBy(
                        Change::transaction,
                        TreeMap::new,
                        Collectors.mapping(change -> change.row().cell("id").asLong(), Collectors.toList())))
                .values();
    }
}
