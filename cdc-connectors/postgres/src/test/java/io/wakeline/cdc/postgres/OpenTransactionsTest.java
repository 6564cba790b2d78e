package io.wakeline.cdc.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.Retention;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testing.SimulatedDisk;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Large transactions that the server sends while they are open. Here, 2,000 rows are large. */
class OpenTransactionsTest extends PostgresFixture {
    @BeforeEach
    void requireVersion() {
        assumeTrue(Integer.parseInt(db.value("show server_version_num")) >= 150_000);
    }

    @Test
    void theyArriveWholeAndInTheOrderOfTheirCommitsAndOneThatIsRolledBackDoesNot() throws SQLException {
        createTable("t");
        try (ChangeLogger logger = logger().start();
                Connection first = begin();
                Connection second = begin();
                Connection undone = begin()) {
            logger.awaitCaughtUp(PATIENCE);
            Sql.execute(first, insert(1, 2000));
            Sql.execute(undone, insert(9001, 11_000));
            Sql.execute(second, "savepoint a; " + insert(4001, 6000) + "; release a");
            Sql.execute(first, insert(2001, 4000));
            db.run(insert(0, 0));
            logger.awaitCaughtUp(PATIENCE);
            assertThat(ids()).containsExactly(0);

            undone.rollback();
            second.commit();
            first.commit();
            db.run(insert(6001, 6001));
            logger.awaitCaughtUp(PATIENCE);
        }

        assertThat(ids()).isEqualTo(ranges(0, 0, 4001, 6000, 1, 4000, 6001, 6001));
        assertThat(changes().stream()
                        .map(change -> change.position().transaction())
                        .distinct())
                .hasSize(4);
        assertThat(counted("stream_txns")).isGreaterThanOrEqualTo(3);
        assertThat(counted("spill_txns")).isZero();
    }

    @Test
    void oneThatIsOpenAcrossARestartArrivesOnce() throws SQLException {
        createTable("t");
        try (Connection writer = begin()) {
            Sql.execute(writer, insert(1, 2000));
            db.run(insert(0, 0));
            sync();
            Sql.execute(writer, insert(2001, 4000));
            writer.commit();
        }
        sync();
        sync();

        assertThat(ids()).isEqualTo(ranges(0, 4000));
    }

    @Test
    void aMigrationInsideOneHasItsPlace() {
        createTable("t");
        db.run(insert(1, 2000) + "; alter table t add n int; insert into t values (2001, 'v', 7); truncate t");
        sync();

        assertThat(story().subList(1999, 2002))
                .containsExactly("insert t {id=2000, v=private}", "insert t {id=2001, v=v, n=7}", "truncate t");
    }

    @Test
    void theRowsOfASavepointThatIsRolledBackDoNotArrive() {
        createTable("t");
        db.run("begin; " + insert(1, 2000) + "; savepoint a; " + insert(3001, 5000) + "; rollback to a; "
                + insert(2001, 2005) + "; commit");
        sync();

        assertThat(ids()).isEqualTo(ranges(1, 2005));
    }

    /** The server spills these rows, in the middle of a large value, and then sends them with no word of their rollback. */
    @Test
    void norDoThoseOfOneThatTheServerForgetsToReport() {
        createTable("t");
        db.run(
                "alter database " + db.name() + " set logical_decoding_work_mem = '8MB'",
                "alter table t alter v set storage external",
                "insert into t values (1, repeat('x', 10000))",
                "begin; " + insert(2, 2) + "; savepoint a;"
                        + " insert into t select g, repeat('x', 10000) from generate_series(101, 1100) g;"
                        + " rollback to a; " + insert(3, 3) + "; commit");
        sync();

        assertThat(ids()).containsExactly(1, 2, 3);
    }

    @Test
    void norDoesALogicalMessageOfOne() {
        createTable("t");
        Supplier<ChangeLogger.Builder> logger = () -> logger(db.source().messages("audit"));
        sync(logger.get());
        db.run("create table wakeline_filler (id int)");
        db.run("begin; select pg_logical_emit_message(true, 'audit', 'kept'); savepoint a;"
                + " select pg_logical_emit_message(true, 'audit', 'undone');"
                + " insert into wakeline_filler select generate_series(1, 2000); rollback to a; commit");
        sync(logger.get());

        assertThat(story()).containsExactly("insert messages {prefix=audit, content=kept, bytes=NULL}");
    }

    @Test
    void textThatTheServerCannotSendStopsNothingIfItIsRolledBack() {
        db = TestServer.shared().newDatabase("template template0 encoding 'SQL_ASCII'");
        createTable("t");
        db.run(
                insert(1, 1),
                "begin; insert into t values (0, convert_from('\\xff', 'SQL_ASCII')); " + insert(3, 2000)
                        + "; rollback",
                insert(2, 2));
        sync();

        assertThat(ids()).containsExactly(1, 2);
    }

    @Test
    void aPublicationThatIsDroppedOnlyInOneThatIsRolledBackIsNoGap() {
        createTable("t");
        db.run(insert(1, 1), "begin; drop publication " + slot() + "; " + insert(3, 2000) + "; rollback", insert(2, 2));
        sync();

        assertThat(ids()).containsExactly(1, 2);
    }

    @Test
    void oneOfVeryManySavepointsIsReadAfterItsCommit() {
        createTable("t");
        db.run(
                "do $$ begin for id in 1..10500 loop begin insert into t values (id); exception when others then end; end loop; end $$");
        sync();

        assertThat(ids()).isEqualTo(ranges(1, 10_500));
        assertThat(counted("spill_txns")).isPositive();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aPauseGivesUpWhatIsHeld() throws SQLException {
        createTable("t");
        try (ChangeLogger logger = logger().retention(Retention.defaults().withMaxSize(1 << 20))
                        .start();
                Connection writer = begin()) {
            Publisher.builder(logger.log()).name("slow").sink(change -> {}).runBatch();
            Sql.execute(writer, insert(1, 2000));
            logger.awaitCaughtUp(PATIENCE);
            assertThat(heldFiles()).isNotEmpty();

            db.run("insert into t select -g, repeat('x', 100) from generate_series(1, 20000) g");

            await().atMost(PATIENCE)
                    .until(() -> logger.status().state() == LoggerStatus.State.PAUSED
                            && heldFiles().isEmpty());
        }
    }

    @Test
    void anOldDescriptionOfATableDoesNotFollowANewerOne() throws SQLException {
        db.run("create schema old");
        createTable("old.u");
        try (Connection writer = begin()) {
            Sql.execute(writer, insert(1, 2000).replace(" t ", " old.u "));
            db.run("alter schema old rename to renamed", "insert into renamed.u values (0)");
            writer.commit();
        }
        db.run("insert into renamed.u values (2001)");
        sync();

        assertThat(counted("spill_txns")).isPositive();
        assertThat(changes().stream().filter(change -> change.table().schema().equals("renamed") && !change.stale()))
                .hasSize(2002);
    }

    @Test
    void withLittleRoomOnDiskTheyAreReadAfterTheirCommit() {
        SimulatedDisk disk = new SimulatedDisk();
        disk.capacity(20L << 30);
        directory = disk.path("/log");
        createTable("t");
        db.run(insert(1, 2000));
        sync(logger().retention(Retention.defaults().withReserve(19L << 30)));

        assertThat(ids()).isEqualTo(ranges(1, 2000));
        assertThat(counted("spill_txns")).isPositive();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void whatIsHeldShowsNoValueAndGoesWithItsTransaction() throws SQLException, IOException {
        createTable("t");
        try (ChangeLogger logger = logger().start();
                Connection writer = begin()) {
            Sql.execute(writer, insert(1, 2000));
            logger.awaitCaughtUp(PATIENCE);

            assertThat(heldFiles()).hasSize(1);
            assertThat(Files.readString(heldFiles().get(0), ISO_8859_1))
                    .hasSizeGreaterThan(20_000)
                    .doesNotContain("private");

            writer.rollback();
            logger.awaitCaughtUp(PATIENCE);
            assertThat(heldFiles()).isEmpty();
        }
    }

    private void createTable(String name) {
        db.run(
                "alter database " + db.name() + " set logical_decoding_work_mem = '64kB'",
                "create table " + name + " (id int primary key, v text)");
        sync();
    }

    private Connection begin() throws SQLException {
        Connection connection = db.connect();
        connection.setAutoCommit(false);
        return connection;
    }

    private static String insert(int first, int last) {
        return "insert into t select g, 'private' from generate_series(" + first + ", " + last + ") g";
    }

    /** Takes the first and the last of each. */
    private static List<Integer> ranges(int... ends) {
        return IntStream.range(0, ends.length / 2)
                .flatMap(range -> IntStream.rangeClosed(ends[2 * range], ends[2 * range + 1]))
                .boxed()
                .toList();
    }

    private List<Integer> ids() {
        return changes().stream()
                .map(change -> (int) change.after().cell(0).asLong())
                .toList();
    }

    private long counted(String statistic) {
        return Long.parseLong(
                db.value("select " + statistic + " from pg_stat_replication_slots where slot_name = '" + slot() + "'"));
    }

    /** They have no name, so they are found among this process's open files. */
    private List<Path> heldFiles() {
        return Stream.of(new File("/proc/self/fd").listFiles())
                .map(File::toPath)
                .filter(descriptor -> {
                    try {
                        Path file = Files.readSymbolicLink(descriptor);
                        return file.startsWith(directory) && file.toString().endsWith(".tmp (deleted)");
                    } catch (IOException closed) {
                        return false;
                    }
                })
                .toList();
    }
}
