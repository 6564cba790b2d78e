package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Streams;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.testkit.testing.Captured;
import io.wakeline.cdc.testkit.testing.ReadingHooks;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loads by keys whose text does not say where they lie in the server's order. Each table numbers its rows in that order. */
@Tag("slow")
class CursorsTest {
    private static final String LAX = "set sql_mode = 'ALLOW_INVALID_DATES'";

    /** The type of the key's first column, and some values of it. */
    private static final Map<String, List<String>> KEYS = ImmutableMap.of(
            "varchar(4) charset cp932", List.of("'a'", "x'ed40'", "x'ed41'", "x'ed42'", "x'ee40'"),
            "varchar(4) charset sjis collate sjis_bin", List.of("x'5c'", "'a'", "x'815f41'", "x'8740'", "x'889f'"),
            "char(4) charset cp1250", List.of("'a'", "x'81'", "x'83'", "x'88'", "x'ff'"),
            "varchar(4) charset utf16", List.of("'a'", "'é'", "'中'", "'😀'", "'?'"),
            "enum('👍', '🎉', '?', '', 'a')", List.of("1", "2", "3", "4", "5"),
            "set('👍', '🎉', 'a')", List.of("0", "1", "2", "3", "6"),
            "enum('z', 'é', 'a', 'y', 'b') charset binary", List.of("1", "2", "3", "4", "5"),
            "date", List.of("'0000-00-00'", "'2020-00-00'", "'2020-02-28'", "'2020-02-30'", "'2020-03-01'"),
            "datetime(1)", List.of("0", "'2020-02-00'", "'2020-02-30 01:00:00.5'", "'2020-02-31'", "'2020-03-01'"));

    private static final int ROWS = 10;

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"MariaDB", "8.4"})
    void eachRowIsLoadedOnce(String kind) {
        Maria database = Maria.on(kind);
        createTables(database);

        try (ChangeLogger logger = logger(database, new ReadingHooks())) {
            logger.awaitCaughtUp(Replica.PATIENCE);
        }

        assertThat(database.capture(directory, "*").changes()).hasSize(ROWS * KEYS.size());
        checkCopies(database);
    }

    @Test
    void aLoadEndsRightAmidWritesAndRestarts() {
        Maria database = new Maria();
        createTables(database);
        AtomicInteger readings = new AtomicInteger();
        ReadingHooks hooks = new ReadingHooks();
        hooks.beforeReading = () -> {
            int row = readings.incrementAndGet() % ROWS + 1;
            database.run(Stream.concat(
                            Stream.of(LAX),
                            tables().map(table -> "update " + table + " set v = v + 1, part = part + 100 * (n = " + row
                                    + ") where n % 3 = " + row % 3))
                    .toArray(String[]::new));
        };

        for (int start = 1; start <= 4; start++) {
            int until = 6 * start;
            try (ChangeLogger logger = logger(database, hooks)) {
                await().atMost(Replica.PATIENCE)
                        .pollInterval(Duration.ofMillis(5))
                        .until(() -> readings.get() >= until);
            }
        }
        try (ChangeLogger logger = logger(database, hooks)) {
            logger.awaitCaughtUp(Replica.PATIENCE);
        }
        database.capture(directory, "*").catchUp();

        checkCopies(database);
    }

    /** The first chunk ends on a code whose character has another code, further on. */
    @Test
    void aLoadResumesFromTheBytesOfItsCursor() {
        Maria database = new Maria();
        database.run(
                "create table t (k varchar(4) charset cp932 primary key, n int)",
                "insert into t values ('a', 1), (x'ed40', 2), (x'ed41', 3), (x'ee40', 4), (x'ee41', 5), (x'ee42', 6), (x'fa5c', 7), (x'fb40', 8), (x'fb41', 9)");

        stopAfterTheFirstChunk(database, CaptureRegistration.of(database.name() + ".t"));
        database.run("update t set n = 70 where n = 7");

        assertThat(database.capture(directory, "t").catchUp().changes())
                .map(change -> change.operation() + " " + change.row().value("n"))
                .filteredOn(line -> !line.startsWith("update"))
                .isEqualTo(IntStream.of(1, 2, 3, 4, 5, 6, 70, 8, 9)
                        .mapToObj(number -> "load " + number)
                        .toList());
    }

    @Test
    void aMaskedCursorStaysOffTheDisk() throws IOException {
        Maria database = new Maria();
        database.run(
                "create table t (k varchar(9) charset cp932 primary key)",
                "insert into t select concat('secret?', seq) from seq_1_to_9");
        CaptureRegistration masked =
                CaptureRegistration.of(database.name() + ".t").withMask("k", Mask.of("1", text -> text.substring(7)));

        stopAfterTheFirstChunk(database, masked);

        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                assertThat(Files.readString(file, StandardCharsets.ISO_8859_1)).doesNotContain("secret");
            }
        }
        assertThat(new Captured(directory, database.source().build(), masked)
                        .catchUp()
                        .lines())
                .endsWith("load [][9]");
    }

    private void stopAfterTheFirstChunk(Maria database, CaptureRegistration registration) {

        AtomicInteger readings = new AtomicInteger();
        ReadingHooks hooks = new ReadingHooks();
        hooks.afterSnapshot = () -> {
            if (readings.incrementAndGet() > 1) {
                throw new RetryableException("Not now.");
            }
        };
        try (ChangeLogger logger = ChangeLogger.builder(directory)
                .source(hooks.around(database.source().build()))
                .register(registration)
                .chunkRows(2)
                .start()) {
            await().atMost(Replica.PATIENCE).until(() -> readings.get() > 2 && logger.count(Operation.LOAD) == 2);
        }
    }

    private ChangeLogger logger(Maria database, ReadingHooks hooks) {
        return ChangeLogger.builder(directory)
                .source(hooks.around(database.source().build()))
                .register(database.name() + ".*")
                .chunkRows(2)
                .start();
    }

    /** Each value is in two rows. Their second column falls from value to value, so that no two keys have one text. */
    private static void createTables(Maria database) {
        List<String> script = new ArrayList<>(List.of(LAX));
        Streams.forEachPair(tables(), KEYS.entrySet().stream(), (table, key) -> {
            script.add("create table " + table + " (k " + key.getKey()
                    + ", part int, n int, v int default 0, primary key (k, part))");
            script.add(IntStream.range(0, ROWS)
                    .mapToObj(row -> "(" + key.getValue().get(row / 2) + ", " + (20 - row / 2 * 2 + row % 2) + ", "
                            + (row + 1) + ")")
                    .collect(Collectors.joining(", ", "insert into " + table + " (k, part, n) values ", "")));
        });
        database.run(script.toArray(String[]::new));
    }

    /** Every change has to fit a copy of its table, and the copy has to end equal. */
    private void checkCopies(Maria database) {
        List<Change> changes = database.capture(directory, "*").changes();
        Streams.forEachPair(tables(), KEYS.keySet().stream(), (table, type) -> {
            Set<String> copy = new HashSet<>();
            for (Change change : changes) {
                if (change.table().name().equals(table) && change.operation() == Operation.TRUNCATE) {
                    copy.clear();
                } else if (change.table().name().equals(table) && !change.stale()) {
                    assertThat(change.before().isEmpty() || copy.remove(text(change.before())))
                            .as("%s has the old row", type)
                            .isTrue();
                    assertThat(change.after().isEmpty() || copy.add(text(change.after())))
                            .as("%s lacks the new row", type)
                            .isTrue();
                }
            }
            assertThat(copy)
                    .as(type)
                    .containsExactlyInAnyOrderElementsOf(database.rows("select n, part, v from " + table));
        });
    }

    private static String text(Row row) {
        return row.value("n") + "|" + row.value("part") + "|" + row.value("v");
    }

    private static Stream<String> tables() {
        return IntStream.range(0, KEYS.size()).mapToObj(number -> "t" + number);
    }
}
