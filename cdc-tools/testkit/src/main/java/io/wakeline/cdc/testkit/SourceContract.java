package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.spi.ChangeSource;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Extend this to test a {@link ChangeSource} against crashes, replays and schema changes. For a database with a JDBC
 * driver, extend {@link SqlSourceContract}, which supplies the SQL statements.
 */
public abstract class SourceContract {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private final List<Path> directories = new ArrayList<>();
    private @Nullable TableName table;

    protected SourceContract() {}

    /** Creates a source as a new process would. */
    protected abstract ChangeSource newSource();

    /** Creates an empty table with an integer primary key {@code id} and a text column {@code name}. */
    protected abstract TableName createTable() throws Exception;

    /** Inserts a row named {@code "row N"} for each id, in one transaction. */
    protected abstract void insert(int... ids) throws Exception;

    /** Inserts a row in a transaction that is then rolled back. */
    protected abstract void insertAndRollBack(int id) throws Exception;

    /** Sets the {@code name} of one row, and commits. */
    protected abstract void rename(int id, String name) throws Exception;

    /** Deletes one row, and commits. */
    protected abstract void delete(int id) throws Exception;

    /** Adds a text column {@code note}, and then sets it in one row. */
    protected abstract void addNote(int id, String note) throws Exception;

    @BeforeEach
    void createTheTable(@TempDir Path directory) throws Exception {
        directories.add(directory);
        table = createTable();
    }

    @AfterEach
    void dropWhatTheSourceKeeps() {
        directories.forEach(directory -> ChangeLogger.drop(directory, newSource()));
    }

    @Test
    void loadsAndThenStreamsWholeCommittedTransactionsAcrossRestarts() throws Exception {
        insert(1);
        catchUp(newSource());
        insert(2, 3);
        insertAndRollBack(4);
        catchUp(newSource());
        rename(2, "two");
        delete(1);
        catchUp(newSource());
        catchUp(newSource());

        List<Change> changes = logged();
        assertThat(changes)
                .map(change -> change.operation() + " " + idOf(change))
                .containsExactly("load 1", "insert 2", "insert 3", "update 2", "delete 1");
        assertThat(changes)
                .map(Change::transaction)
                .satisfies(numbers -> assertThat(Set.copyOf(numbers)).hasSize(4));
        assertThat(changes.get(1).transaction()).isEqualTo(changes.get(2).transaction());
        assertThat(cell(changes.get(3), "name").asText()).isEqualTo("two");
    }

    @Test
    void neitherLosesNorRepeatsAChangeWhenItCrashesAndIsNeverAcknowledged() throws Exception {
        insert(IntStream.range(0, 10).toArray());
        CrashingSource source = new CrashingSource(this::newSource, Set.of(5, 22, 33, 34), () -> {});
        catchUp(source);
        for (int first = 10; first < 40; first += 10) {
            insert(IntStream.range(first, first + 10).toArray());
        }
        catchUp(source);
        catchUp(newSource());

        assertThat(source.crashes()).isEqualTo(4);
        assertThat(logged())
                .map(SourceContract::idOf)
                .containsExactlyElementsOf(LongStream.range(0, 40).boxed().toList());
    }

    @Test
    void aLoadUnderWritesMeetsTheStreamExactly() throws Exception {
        CompletableFuture<Void> starting = CompletableFuture.runAsync(() -> catchUp(newSource()));
        int count = 0;
        while (count < 20 || (!starting.isDone() && count < 5000)) {
            insert(count++);
        }
        starting.join();
        catchUp(newSource());

        assertThat(logged().stream().map(SourceContract::idOf).sorted().toList())
                .isEqualTo(LongStream.range(0, count).boxed().toList());
    }

    /** A source that reads no chunks loads the table in one piece, so none of the concurrent writes happen. */
    @Test
    void aLoadInChunksResumesAfterCrashesAndFitsTheWritesThatOvertakeIt() throws Exception {
        insert(IntStream.range(0, 30).toArray());
        Map<Long, String> expected = new TreeMap<>();
        LongStream.range(0, 30).forEach(id -> expected.put(id, "row " + id));
        AtomicInteger snapshots = new AtomicInteger();
        CrashingSource source = new CrashingSource(
                this::newSource, Set.of(8, 19), () -> overtake(snapshots.incrementAndGet(), expected));
        try (ChangeLogger logger = logger(source).chunkRows(4).start()) {
            logger.awaitCaughtUp(TIMEOUT);
        }
        catchUp(newSource());

        Map<Long, String> copy = new TreeMap<>();
        for (Change change : logged()) {
            assertThat(change.operation()).as("a first load starts only once").isNotEqualTo(Operation.TRUNCATE);
            boolean adds = change.operation() == Operation.LOAD || change.operation() == Operation.INSERT;
            String old = change.operation() == Operation.DELETE
                    ? copy.remove(idOf(change))
                    : copy.put(idOf(change), cell(change, "name").asText());
            assertThat(old == null).as("a copy lacks the row of the %s", change).isEqualTo(adds);
        }
        assertThat(copy).isEqualTo(expected);
        assertThat(source.crashes()).isEqualTo(2);
    }

    /** Changes rows behind the nth chunk, in or near it, and ahead of it. */
    private void overtake(int nth, Map<Long, String> expected) {
        if (nth > 5) {
            return;
        }
        try {
            for (int id : new int[] {0, 4 * nth - 2, 29}) {
                rename(id, "after snapshot " + nth);
                expected.put((long) id, "after snapshot " + nth);
            }
            delete(4 * nth - 1);
            expected.remove(4L * nth - 1);
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }

    @Test
    void eachChangeHasTheShapeThatItsTableHadThen() throws Exception {
        catchUp(newSource());
        insert(1);
        addNote(1, "noted");
        catchUp(newSource());

        List<Change> changes = logged();
        assertThat(changes.get(0).schema().columns()).hasSize(2);
        assertThat(cell(changes.get(changes.size() - 1), "note").asText()).isEqualTo("noted");
    }

    private void catchUp(ChangeSource source) {
        try (ChangeLogger logger = logger(source).start()) {
            logger.awaitCaughtUp(TIMEOUT);
        }
    }

    private ChangeLogger.Builder logger(ChangeSource source) {
        return ChangeLogger.builder(directories.get(0)).source(source).register(String.valueOf(table));
    }

    private List<Change> logged() {
        try (Extraction all =
                Extraction.builder(ChangeLog.open(directories.get(0))).batch()) {
            return all.stream().toList();
        }
    }

    private static long idOf(Change change) {
        return Long.parseLong(cell(change, "id").asText());
    }

    private static Cell cell(Change change, String column) {
        return change.row().cell(change.schema().find(column).map(Column::name).orElse(column));
    }
}
