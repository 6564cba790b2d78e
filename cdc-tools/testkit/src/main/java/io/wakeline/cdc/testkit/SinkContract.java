package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Extend this to test a {@link ChangeSink} against crashes, replays and schema changes. Each test needs an empty
 * target.
 *
 * <p>The tests write to {@code contract.items (id int, name text)}, which later gains {@code note text}, or has a
 * column renamed to {@code title}. A sink that stores its checkpoint must show each change exactly once; any other, at
 * least once.
 */
public abstract class SinkContract {
    /** The table that the tests write to. */
    protected static final String TABLE = "contract.items";

    private static final TableSchema ITEMS = TableSchema.builder(TABLE)
            .column("id", ValueKind.INT32)
            .column("name", ValueKind.TEXT)
            .key("id")
            .build();

    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create();

    protected SinkContract() {}

    /** Creates a sink as a new process would, on the target that this test's earlier sinks wrote to. */
    protected abstract ChangeSink newSink();

    /**
     * Returns the values of one column as a reader of the target sees them now, with null for NULL or for a record that
     * lacks the column. Returns an empty list if nothing has been written.
     *
     * <p>For a sink that {@linkplain ChangeSink#keepsState keeps state}, return one value per row, ordered by id. For
     * any other sink, return the value from each change's {@linkplain Change#row row}, in delivery order, skipping
     * truncates.
     */
    protected abstract List<@Nullable String> read(String column) throws Exception;

    @Test
    void deliversChangesInOrderAndResumes() throws Exception {
        cdc.source()
                .createTable(ITEMS)
                .begin()
                .insert(TABLE, 1, "one")
                .insert(TABLE, 2, "two")
                .insert(TABLE, 3, null)
                .commit();
        publish(newSink());
        cdc.source()
                .begin()
                .update(TABLE, 1, "uno")
                .delete(TABLE, 2)
                .updateKey(TABLE, List.of(3), 2, "it's \"tres\"")
                .commit();
        publish(newSink());
        publish(newSink());

        assertHoldsTheLog("name");
    }

    @Test
    void showsNothingThatWasNotCommittedAndReturnsItsLastCheckpoint() throws Exception {
        cdc.source().createTable(ITEMS).insert(TABLE, 1, "kept");
        publish(newSink());
        Checkpoint stored = Checkpoint.at(cdc.log().state().orElseThrow().end());
        cdc.source().insert(TABLE, 2, "not committed");
        Change uncommitted = logged().get(1);
        assumeTrue(storedUnder(context()).isPresent(), "The sink stores no checkpoint");

        for (boolean aborted : List.of(true, false)) {
            ChangeSink sink = newSink();
            try (Closeable closing = sink::close) {
                assertThat(sink.open(context())).contains(stored);
                sink.write(uncommitted);
                assertThat(read("name")).containsExactly("kept");
                if (aborted) {
                    sink.abort();
                }
            }
        }

        assertThat(storedUnder(context())).contains(stored);
        assertThat(read("name")).containsExactly("kept");
        assertThat(storedUnder(new SinkContext(
                        LogId.random(), "contract", cdc.directory().resolve("another"))))
                .as("the checkpoint of another log")
                .contains(Checkpoint.START);
        assertThat(storedUnder(
                        new SinkContext(context().log(), "other", cdc.log().instanceDirectory("other"))))
                .as("the checkpoint of another instance")
                .contains(Checkpoint.START);
    }

    /**
     * Data must be visible once a commit returns: the publisher then advances its checkpoint, and a crash would skip
     * {@code close}.
     */
    @Test
    void showsWhatWasCommittedWithoutBeingClosed() throws Exception {
        cdc.source().createTable(ITEMS).insert(TABLE, 1, "committed");
        try (Publisher publisher = cdc.publish(newSink(), settings -> settings.name("contract"))) {
            cdc.awaitCaughtUp();
            assertThat(read("name"))
                    .as("column name in the target, after a commit and before the close")
                    .containsExactly("committed");
        }
    }

    @Test
    void survivesCrashesInWritesAndOnEitherSideOfACommit() throws Exception {
        cdc.source().createTable(ITEMS);
        for (int id = 0; id < 6; id++) {
            cdc.source()
                    .begin()
                    .insert(TABLE, id, "new " + id)
                    .update(TABLE, id, "changed " + id)
                    .commit();
        }
        CrashingSink sink = CrashingSink.thrice(this::newSink);
        publish(sink);

        assertThat(sink.crashes()).isGreaterThanOrEqualTo(3);
        assertHoldsTheLog("name");
    }

    @Test
    void followsANewColumnAndAReload() throws Exception {
        cdc.source().createTable(ITEMS).insert(TABLE, 1, "old shape");
        cdc.source().alterTable(ITEMS.toBuilder().column("note", ValueKind.TEXT).build());
        cdc.source().insert(TABLE, 2, "new shape", "noted");
        publish(newSink());
        assertHoldsTheLog("note");

        cdc.logger().control().suspend(TABLE);
        cdc.source().delete(TABLE, 1);
        cdc.logger().awaitCaughtUp(Duration.ofMinutes(1));
        cdc.logger().control().activate(TABLE);
        publish(newSink());
        assertHoldsTheLog("name");
    }

    @Test
    void tellsNullFromAnEmptyTextAndFromTheValueBefore() throws Exception {
        cdc.source()
                .createTable(ITEMS)
                .begin()
                .insert(TABLE, 1, "one")
                .insert(TABLE, 2, "two")
                .commit();
        publish(newSink());
        cdc.source().begin().update(TABLE, 1, null).update(TABLE, 2, "").commit();
        publish(newSink());

        assertHoldsTheLog("name");
    }

    @Test
    void followsARenamedColumn() throws Exception {
        cdc.source().createTable(ITEMS).insert(TABLE, 1, "old name");
        publish(newSink());
        cdc.source()
                .alterTable(TableSchema.builder(TABLE)
                        .column("id", ValueKind.INT32)
                        .column("title", ValueKind.TEXT)
                        .key("id")
                        .build());
        cdc.source().insert(TABLE, 2, "new name");
        publish(newSink());

        assertHoldsTheLog("title");
    }

    @Test
    void aCopyGetsDefaultsLosesDroppedColumnsAndKeepsValuesThatWereNotSent() throws Exception {
        assumeTrue(newSink().keepsState(), "The sink keeps no copy");
        cdc.source().createTable(ITEMS).insert(TABLE, 1, "one");
        cdc.source().addColumn(TABLE, "note", ValueKind.TEXT, "by default");
        cdc.source().update(TABLE, 1, TestTransaction.UNSENT, TestTransaction.UNSENT);
        publish(newSink());
        assertHoldsTheLog("name");
        assertHoldsTheLog("note");

        cdc.source().alterTable(ITEMS);
        cdc.source().addColumn(TABLE, "note", ValueKind.TEXT, null);
        publish(newSink());
        assertHoldsTheLog("note");
    }

    @Test
    void followsALoadInChunksUnderWritesAndCrashes() throws Exception {
        cdc.source().createTable(ITEMS);
        for (int id = 0; id < 20; id++) {
            cdc.source().insert(TABLE, 10 * id, "old " + id);
        }
        publish(newSink());
        cdc.logger().close();
        // Each write lands between one chunk's snapshot and its marker, and the second moves a key across the cursor.
        Iterator<Runnable> writes = List.<Runnable>of(
                        () -> cdc.source()
                                .begin()
                                .update(TABLE, 0, "first")
                                .update(TABLE, 190, "last")
                                .commit(),
                        () -> cdc.source()
                                .begin()
                                .updateKey(TABLE, List.of(10), 185, "moved")
                                .delete(TABLE, 180)
                                .commit(),
                        () -> cdc.source()
                                .begin()
                                .delete(TABLE, 20)
                                .insert(TABLE, 5, "new")
                                .commit())
                .iterator();
        cdc.source().lagChunks(available -> {
            if (available == 0 && writes.hasNext()) {
                writes.next().run();
            }
            return available;
        });
        LoggerControl.of(cdc.directory()).reload(TABLE);
        try (ChangeLogger logger = ChangeLogger.builder(cdc.directory())
                .source(cdc.source())
                .register("*.*")
                .chunkRows(3)
                .start()) {
            logger.awaitCaughtUp(Duration.ofMinutes(1));
        }
        cdc.restart();
        publish(CrashingSink.thrice(this::newSink));
        assertThat(logged()).anyMatch(Change::stale);
        assertHoldsTheLog("name");
    }

    private SinkContext context() {
        return new SinkContext(
                cdc.log().state().orElseThrow().id(), "contract", cdc.log().instanceDirectory("contract"));
    }

    private void publish(ChangeSink sink) {
        try (Publisher publisher =
                cdc.publish(sink, settings -> settings.name("contract").commitEvery(1))) {
            cdc.awaitCaughtUp();
        }
    }

    private Optional<Checkpoint> storedUnder(SinkContext context) throws IOException {
        ChangeSink sink = newSink();
        try (Closeable closing = sink::close) {
            return sink.open(context);
        }
    }

    private List<Change> logged() {
        cdc.awaitCaughtUp();
        try (Extraction all = Extraction.builder(cdc.log()).batch()) {
            return all.stream().toList();
        }
    }

    private void assertHoldsTheLog(String column) throws Exception {
        Stream<Row> events = logged().stream()
                .filter(change -> change.operation() != Operation.TRUNCATE)
                .map(Change::row);
        Stream<Row> rows = cdc.source().rows(TABLE).stream()
                .sorted(Comparator.comparing(row -> row.cell("id").asLong()));
        List<@Nullable Object> expected = new ArrayList<>();
        (newSink().keepsState() ? rows : events)
                .forEach(row -> expected.add(row.toMap().get(column)));
        List<@Nullable Object> actual = new ArrayList<>(read(column));
        if (newSink().keepsState() || storedUnder(context()).isPresent()) {
            assertThat(actual).as("column %s in the target", column).isEqualTo(expected);
        } else {
            assertThat(actual)
                    .as("column %s in the target", column)
                    .containsSubsequence(expected)
                    .isSubsetOf(expected);
        }
    }
}
