package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.Retention;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testkit.testing.ReadingHooks;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The ways in which a chunk and the stream can fail to meet. Chunks have two rows, and each test acts at a chosen one. */
@Tag("slow")
class LoadTrapsTest extends PostgresFixture {
    private static final String SIX_ROWS = """
            create table t (id int primary key, v text, big text); alter table t alter big set storage external;
            insert into t select 10 * n, 'old', repeat(n::text, 5000) from generate_series(1, 6) n""";

    private final ReadingHooks hooks = new ReadingHooks();

    @Override
    ChangeLogger.Builder logger(PostgresSource.Builder source) {
        return ChangeLogger.builder(directory)
                .source(hooks.around(source.build()))
                .register("*.*")
                .chunkRows(2);
    }

    /** Runs the statements at the nth call. */
    private Runnable at(int nth, String... statements) {
        AtomicInteger calls = new AtomicInteger();
        return () -> {
            if (calls.incrementAndGet() == nth) {
                db.run(statements);
            }
        };
    }

    private void reload() {
        LoggerControl.of(directory).reload("public.t");
        sync();
    }

    /** Applies all that is not stale to a copy that refuses what does not fit, and compares that with the table. */
    private void assertCopyEndsEqual() {
        List<Row> copy = new ArrayList<>();
        for (Change change : changes()) {
            if (change.operation() == Operation.TRUNCATE) {
                copy.clear();
            } else if (!change.stale()) {
                Optional<Row> old = change.before().isEmpty()
                        ? Optional.empty()
                        : Optional.of(copy.stream()
                                .filter(row -> fits(row, change.before()))
                                .findFirst()
                                .orElseThrow(() -> new AssertionError("The copy lacks the row of " + change)));
                old.ifPresent(copy::remove);
                if (!change.after().isEmpty()) {
                    copy.add(old.map(change.after()::over).orElse(change.after()));
                }
            }
        }
        List<Row> present = new ArrayList<>();
        db.source().build().scan(changes().get(changes().size() - 1).schema(), present::add);
        assertThat(copy).containsExactlyInAnyOrderElementsOf(present);
    }

    private static boolean fits(Row row, Row image) {
        return StreamSupport.stream(image.spliterator(), false)
                .filter(Cell::isPresent)
                .allMatch(cell -> cell.sameAs(row.cell(cell.column().name())));
    }

    private List<String> outline() {
        return changes().stream()
                .map(change -> change.operation()
                        + (change.row().isEmpty() ? "" : " " + change.row().value("id"))
                        + (change.stale() ? " stale" : ""))
                .toList();
    }

    private static void awaitObstacle(ChangeLogger logger, String obstacle) {
        await().atMost(PATIENCE)
                .until(() -> logger.status().loads().stream()
                        .anyMatch(load -> load.waiting().contains(obstacle)));
    }

    @Test
    void aKeyWithoutOverlapsIsLoadedInChunks() {
        assumeTrue(db.version() >= 18, "WITHOUT OVERLAPS needs PostgreSQL 18");
        db.run(
                "create extension btree_gist",
                "create table t (id int, plan varchar(5), during int4range, primary key (id, plan, during without overlaps))",
                "insert into t select n % 2, 'p', int4range(9 - n, 10 - n) from generate_series(1, 5) n");

        sync(logger().chunkRows(2));

        assertThat(changes())
                .map(change -> change.row().value("id") + " " + change.row().value("during"))
                .containsExactly("0 [5,6)", "0 [7,8)", "1 [4,5)", "1 [6,7)", "1 [8,9)");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "citext | array['a', 'B', 'c', 'D', 'e', 'F']",
                "text collate \"und-x-icu\" | array['a', 'B', 'é', 'F', 'g', 'Z']",
                "size | array['small', 'medium', 'large', 'huge', 'giant', 'awful']",
                "sized | array['small', 'medium', 'large', 'huge', 'giant', 'awful']",
                "char(3) | array['a', 'a b', 'a!', 'b', '''', '\\']",
                "uuid | array(select repeat(x, 32) from unnest(array['0', '7', '8', '9', 'e', 'f']) x)",
                "bytea | array['\\x00', '\\x7f', '\\x80', '\\xff', '\\xff00', '\\x']",
                "date | array['-infinity', '0044-03-15 BC', '0001-01-01 BC', '2026-01-01', '12000-01-01', 'infinity']",
                "timestamptz | array['-infinity', '0044-03-15 BC', '2026-01-01', '2026-01-01 00:00:00.5', '12000-01-01', 'infinity']",
                "numeric | array['-1e30', '1.0', '1.01', '2', '1e30', 'NaN']",
                "float4 | array['-infinity', '-1e-30', '0.1', '16777216', 'infinity', 'NaN']",
                "int[] | array['{}', '{1}', '{1,2}', '{2}', '{10}', '{10,null}']",
                "money | array['-1000', '-2', '0', '3', '20', '1000']",
            })
    void keysAreComparedAsTheServerSortsThem(String type, String values) {
        db.close();
        db = TestServer.shared().newDatabase("encoding 'UTF8' template template0");

        db.run(
                "create extension citext; create type size as enum ('small', 'medium', 'large', 'huge', 'giant', 'awful'); create domain sized as size",
                "create table t (id " + type + " primary key, v int)",
                "insert into t select x::" + type + ", 0 from unnest(" + values + ") x");
        hooks.afterSnapshot = () -> db.run("update t set v = v + 1");
        sync();

        assertThat(changes())
                .filteredOn(change -> change.operation() == Operation.LOAD)
                .hasSize(6);
        assertThat(changes())
                .filteredOn(change -> change.operation() == Operation.UPDATE)
                .hasSize(2 + 4);
        assertCopyEndsEqual();
    }

    @Test
    void anUpdateThatLeavesOutALargeValuePatchesTheChunk() {
        db.run(SIX_ROWS);
        hooks.afterSnapshot = at(2, "update t set v = 'new' where id = 30", "update t set id = 35 where id = 40");
        sync();

        assertThat(outline())
                .containsExactlyInAnyOrder("load 10", "load 20", "load 30", "load 35", "load 50", "load 60");
        assertThat(hooks.rowsRead).as("each row, and one past each full chunk").hasValue(6 + 2);
        assertCopyEndsEqual();
    }

    @Test
    void aKeyThatMovesAcrossTheCursorIsADeleteAndAnInsert() {
        db.run(SIX_ROWS);
        sync();
        hooks.afterSnapshot = at(
                2,
                "update t set id = 70 where id = 10",
                "update t set id = 1, big = 'small' where id = 50",
                "update t set id = 2 where id = 60",
                "update t set id = 3 where id = 2",
                "update t set id = 35 where id = 20");
        reload();

        assertThat(outline())
                .containsSequence(
                        "truncate",
                        "load 10",
                        "load 20",
                        "delete 10",
                        "insert 70 stale",
                        "delete 50 stale",
                        "insert 1",
                        "update 2 stale",
                        "update 3 stale",
                        "delete 20",
                        "insert 35 stale");
        assertThat(outline()).contains("load 3", "load 35", "load 70");
        assertCopyEndsEqual();
    }

    @Test
    void aNewTableWaitsForThoseWhoWroteToItEarlierAndForNoOthers() throws SQLException {
        db.run("create table other (id int primary key)");
        sync();
        db.run(SIX_ROWS);
        try (Connection early = db.connect();
                Connection unrelated = db.connect();
                Connection late = db.connect()) {
            for (Connection each : List.of(early, unrelated, late)) {
                each.setAutoCommit(false);
            }
            Sql.execute(early, "update t set v = 'early' where id = 10");
            Sql.execute(unrelated, "insert into other values (1)");
            try (ChangeLogger logger = logger().start()) {
                awaitObstacle(logger, "before it was published");
                Sql.execute(late, "update t set v = 'late' where id = 20");
                early.commit();
                logger.awaitCaughtUp(PATIENCE);
                logger.control().reload("public.t");
                logger.awaitCaughtUp(PATIENCE);
                late.commit();
                logger.awaitCaughtUp(PATIENCE);
            }
        }
        assertThat(story())
                .filteredOn(line -> line.startsWith("load t {id=10,"))
                .allMatch(line -> line.contains("v=early"));
        assertCopyEndsEqual();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "truncate t; insert into t values (5), (55) | 1",
                "alter table t rename id to key; alter table t rename key to id; alter table t rename v to w | 1",
                "vacuum full t | 1",
                "alter table t alter v type text using upper(v) | 2",
                "alter table t alter id type text | 2",
                "alter table t add u int; update t set u = -id; alter table t alter u set not null; create unique index u on t (u desc); alter table t replica identity using index u; update t set v = 'x' | 2",
            })
    void whatHappensBetweenChunksIsFollowedOrStartsTheLoadAgain(String statements, int loads) {
        db.run(SIX_ROWS);
        hooks.beforeReading = at(2, statements.split("; "));
        sync();
        db.run("delete from t where id::text = '60'");
        sync();

        AtomicInteger begun = new AtomicInteger();
        try (Extraction all = Extraction.builder(ChangeLog.open(directory))
                .onNotice(notice -> begun.addAndGet(notice.kind() == TableNotice.Kind.LOADING ? 1 : 0))
                .batch()) {
            all.forEach(change -> {});
        }
        assertThat(begun).hasValue(loads);
        assertCopyEndsEqual();
    }

    @Test
    void aTableWithNoKeyKeepsItsDuplicatesAndStartsAgainAfterARestart() {
        db.run(
                "create table t (id int); alter table t replica identity full; insert into t select n % 20 from generate_series(1, 100) n");
        hooks.afterSnapshot = at(
                1,
                "delete from t where ctid = (select ctid from t where id = 3 limit 1)",
                "insert into t values (4), (4)");
        try (ChangeLogger logger = logger().loadRate(5).start()) {
            await().until(() -> logger.count(Operation.LOAD) > 0);
            db.run("update t set id = id + 1");
            await().until(() -> logger.count(Operation.UPDATE) == 101);
            assertThat(logger.count(Operation.LOAD)).isLessThan(100);
        }
        sync();

        assertThat(outline()).containsOnlyOnce("truncate");
        assertCopyEndsEqual();
    }

    @Test
    void aTableWithNoKeyGetsTheChangesBetweenItsSnapshotAndItsMarker() {
        db.run("create table t (id int); alter table t replica identity full; insert into t values (1), (1), (2), (3)");
        hooks.afterSnapshot = at(1, "update t set id = 4 where id = 2; delete from t where ctid = '(0,1)'");
        sync();

        assertThat(outline()).containsExactlyInAnyOrder("load 1", "load 3", "load 4");
    }

    @Test
    void rowsMayShareADeferrableKeyWhileTheyAreLoaded() {
        db.run(
                "create table t (id int primary key deferrable, v int); alter table t replica identity full; insert into t select n, n from generate_series(1, 6) n");
        hooks.afterSnapshot = at(2, "update t set id = id + 1", "update t set id = 8 - id");
        sync();
        assertCopyEndsEqual();
    }

    @Test
    void rowsThatShareTheKeyOfTheirPartitionsStayInOneChunk() {
        db.run("create table t (part int, id int) partition by list (part)");
        for (int part = 0; part < 5; part++) {
            db.run(
                    "create table t%d partition of t (primary key (id)) for values in (%1$d); insert into t values (%1$d, 1), (%1$d, 2)"
                            .formatted(part));
        }
        sync();
        assertCopyEndsEqual();
    }

    @Test
    void aChunkOfLargeRowsEndsByItsBytes() {
        db.run(
                "create table t (id int primary key, big text); insert into t select n, repeat('x', 1000000) from generate_series(1, 40) n");
        sync(logger().chunkRows(50_000));

        assertThat(changes().stream()
                        .collect(Collectors.groupingBy(Change::transaction, Collectors.counting()))
                        .values())
                .allMatch(rows -> rows <= 5);
        assertThat(outline()).hasSize(40).doesNotHaveDuplicates();
    }

    @Test
    void aLoadThatIsCutShortAgainAndAgainReadsEachRowAboutOnce() {
        db.run("create table t (id int primary key); insert into t select generate_series(1, 3000)");
        for (int run = 0; run < 4; run++) {
            try (ChangeLogger logger = logger().chunkRows(100).loadRate(2000).start()) {
                await().pollDelay(Duration.ZERO)
                        .pollInterval(Duration.ofMillis(5))
                        .until(() -> logger.count(Operation.LOAD) >= 200);
                assertThat(db.slots()).hasSize(1);
            }
        }
        sync(logger().chunkRows(100));

        assertThat(outline()).hasSize(3000).doesNotHaveDuplicates();
        assertThat(hooks.rowsRead).hasValueLessThan(3000 + 30 + 4 * 101 + 1);
    }

    @Test
    void aTableThatIsDoubtedAgainAndAgainRestsUntilSomebodyWaitsForIt() {
        db.run("create table t (id int primary key); insert into t select generate_series(1, 6)");
        try (ChangeLogger logger = logger().loadRate(2).start()) {
            logger.awaitCaughtUp(PATIENCE);
            db.run("alter table t alter id type int using id + 1", "insert into t values (0)");
            await().atMost(PATIENCE)
                    .until(() -> outline().contains("truncate")
                            && logger.status().loads().isEmpty());
            db.run("alter table t alter id type int using id + 1", "delete from t where id > 2");
            awaitObstacle(logger, "loaded a short while ago");
            logger.awaitCaughtUp(PATIENCE);
        }
        assertCopyEndsEqual();
    }

    @Test
    void aLoadThatIsPausedHoldsNoLock() {
        db.run(
                "create table t (id int primary key, v text); insert into t select n, md5(n::text) from generate_series(1, 20000) n");
        try (ConsumerHold hold = ChangeLog.open(directory).hold("stopped")) {
            hold.store(Checkpoint.START);
        }
        try (ChangeLogger logger = logger().chunkRows(100)
                .retention(Retention.defaults().withMaxSize(100_000))
                .start()) {
            await().until(() -> logger.status().state() == LoggerStatus.State.PAUSED);
            db.run("set lock_timeout = '10s'", "alter table t add z int");
            assertThat(logger.count(Operation.LOAD)).isBetween(1L, 19_999L);
        }
    }
}
