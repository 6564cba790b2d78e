package io.wakeline.cdc.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.iceberg.testing.RestServer;
import io.wakeline.cdc.iceberg.testing.TestLake;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.FencedException;
import io.wakeline.cdc.testkit.TestTransaction;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which a commit to Iceberg goes wrong. */
class ExactlyOnceTest extends LakeFixture {
    /** The commits of one round are: the control table, the two tables, and the control table again. */
    @ParameterizedTest
    @CsvSource({"0, true", "1, true", "2, true", "3, true", "0, false", "1, false", "2, false", "3, false"})
    void aCommitWithAnUnknownOutcomeTakesEffectOnce(int step, boolean succeeds) throws IOException {
        try (Publisher publisher = instance().start()) {
            catchUp(publisher);
            AtomicBoolean failed = new AtomicBoolean();
            change(1);
            HookedCatalog.once(lake, ".*", step, commit -> {
                if (succeeds) {
                    commit.run();
                }
                failed.set(true);
                throw new CommitStateUnknownException(new IOException("503"));
            });
            catchUp(publisher);
            assertThat(failed).isTrue();
            assertEqual();
            assertThat(lake.table(ORDERS).snapshots()).hasSize(2);

            change(2);
            catchUp(publisher);
        }
        assertEqual();
        for (Table table : List.of(lake.table(ORDERS), lake.table(LINES), lake.controlTable())) {
            assertThat(lake.orphans(table)).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void deletesFindTheirRowsAfterACompactionDuringTheCommit(int format) {
        settings = sink -> sink.formatVersion(format);
        try (Publisher publisher = instance().start()) {
            change(1);
            catchUp(publisher);
            change(2);
            HookedCatalog.once(lake, "shop", 0, commit -> {
                lake.compactAndExpire(lake.table(ORDERS));
                lake.compact(lake.table(LINES));
                commit.run();
            });
            catchUp(publisher);
            assertEqual();
            assertThat(lake.table(LINES).snapshots())
                    .extracting(Snapshot::operation)
                    .containsSubsequence("replace", "overwrite");

            lake.compact(lake.table(ORDERS));
            change(3);
            catchUp(publisher);
        }
        assertEqual();
    }

    @Test
    @Tag("slow")
    void aFileWhoseRowsWereAllReplacedStaysOutAfterAConflict() {
        publish();
        TestTransaction all = cdc.source().begin();
        IntStream.rangeClosed(1, 50)
                .forEach(id -> all.update(ORDERS, id, "changed").update(LINES, id, "changed"));
        all.commit();
        HookedCatalog.once(lake, "shop", 0, commit -> {
            lake.compact(lake.table(ORDERS));
            lake.table(LINES).updateProperties().set("owner", "sales").commit();
            commit.run();
        });
        publish();
        assertEqual();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 3})
    void aCommitThatSucceedsAndIsReportedAsAConflictTakesEffectOnce(int step) {
        try (Publisher publisher = instance().start()) {
            catchUp(publisher);
            change(1);
            HookedCatalog.once(lake, ".*", step, commit -> {
                commit.run();
                throw new CommitFailedException("The request was sent twice");
            });
            catchUp(publisher);
        }
        publish();
        assertEqual();
    }

    @Test
    void aHalfDoneCommitIsFinishedAfterEverythingWasCompactedAndExpired() {
        crashBeforeTheTablesGetACommit();
        for (Table table : List.of(lake.table(ORDERS), lake.table(LINES), lake.controlTable())) {
            lake.compactAndExpire(table);
        }
        change(2);
        publish();
        assertEqual();
    }

    @Test
    void aHalfDoneCommitWhoseFilesAreGoneIsDriftUntilTheTableIsLoadedAgain() throws IOException {
        crashBeforeTheTablesGetACommit();
        lake.orphans(lake.table(ORDERS)).forEach(lake.table(ORDERS).io()::deleteFile);

        for (int start = 0; start < 2; start++) {
            assertThatThrownBy(this::publish)
                    .hasMessageContaining("drifted from shop.orders: another program has removed files");
        }
        instance().reload(ORDERS);
        publish();
        assertEqual();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3})
    void aWriterThatWasPausedInsideACommitCannotUndoItsSuccessor(int step) {
        Publisher paused = instance().start();
        catchUp(paused);
        change(1);
        HookedCatalog.once(lake, ".*", step, commit -> {
            IcebergSink successor = sink();
            successor.open(context());
            successor.close();
            commit.run();
        });
        assertThatThrownBy(() -> catchUp(paused)).hasStackTraceContaining("Another process has taken over");
        paused.close();

        change(2);
        publish();
        assertEqual();
        assertThat(lake.table(ORDERS).snapshots()).hasSizeLessThanOrEqualTo(3);
    }

    /** A REST catalog checks nothing for a commit that changes only properties, so each of the sink's commits has a snapshot. */
    @Test
    void aRestCatalogRefusesTheCheckpointOfAnEarlierWriter() throws Exception {
        try (RestServer server = new RestServer(lake.catalog())) {
            IcebergSink earlier = IcebergSink.builder(Map.of("type", "rest", "uri", server.uri()))
                    .build();
            IcebergSink later = IcebergSink.builder(Map.of("type", "rest", "uri", server.uri()))
                    .build();
            earlier.open(context());
            later.open(context());
            Checkpoint stored = Checkpoint.at(Position.endOf(context().log(), 1, 7));
            later.commit(stored);

            assertThatThrownBy(() -> earlier.commit(
                            Checkpoint.at(Position.endOf(context().log(), 1, 3))))
                    .isInstanceOf(FencedException.class);
            earlier.close();
            later.close();
            assertThat(later.open(context())).isEqualTo(stored);
            later.close();
        }
    }

    @Test
    void theControlTableNamesSnapshotsThatShowTheSameTransaction() {
        crashBeforeTheTablesGetACommit(1);
        assertThat(lake.lines(ORDERS)).isNotEqualTo(lake.lines(LINES));
        assertThat(consistentSet())
                .hasSize(2)
                .allMatch(lines -> !lines.contains("101|new"))
                .containsOnly(consistentSet().get(0));

        publish();
        assertThat(consistentSet()).containsExactly(lake.lines(ORDERS), lake.lines(ORDERS));
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void aDataFileNeverHasMoreThanOneDeleteFileAndNoneIsAnEqualityDelete(int format) {
        settings = sink -> sink.formatVersion(format);
        publish();
        for (int number = 1; number <= 3; number++) {
            change(number);
            publish();
        }
        assertEqual();
        assertThat(lake.files(ORDERS).stream().flatMap(task -> task.deletes().stream()))
                .singleElement()
                .satisfies(deletes -> {
                    assertThat(deletes.content()).isEqualTo(FileContent.POSITION_DELETES);
                    assertThat(deletes.format()).isEqualTo(format == 2 ? FileFormat.PARQUET : FileFormat.PUFFIN);
                    assertThat(deletes.recordCount()).isEqualTo(6);
                });
        assertThat(lake.table(ORDERS).currentSnapshot().summary()).containsEntry("total-delete-files", "1");
    }

    @Test
    void aTableCanBeUpgradedToFormat3() {
        settings = sink -> sink.formatVersion(2);
        publish();
        change(1);
        publish();
        lake.table(ORDERS).updateProperties().set("format-version", "3").commit();
        change(2);
        publish();
        assertEqual();
        assertThat(lake.files(ORDERS).stream().flatMap(task -> task.deletes().stream()))
                .extracting(DeleteFile::format)
                .containsExactly(FileFormat.PUFFIN);
    }

    private List<List<String>> consistentSet() {
        return TestLake.rows(IcebergGenerics.read(lake.controlTable())).stream()
                .filter(row -> row.get("snapshot_id") != null)
                .map(row ->
                        TestLake.lines(TestLake.rows(IcebergGenerics.read(lake.table((String) row.get("table_name")))
                                .useSnapshot((Long) row.get("snapshot_id")))))
                .toList();
    }

    private void crashBeforeTheTablesGetACommit() {
        crashBeforeTheTablesGetACommit(0);
    }

    private void crashBeforeTheTablesGetACommit(int exceptForTables) {
        publish();
        change(1);
        HookedCatalog.once(lake, "shop", exceptForTables, commit -> {
            throw new IllegalStateException("The process has died");
        });
        assertThatThrownBy(this::publish).hasStackTraceContaining("The process has died");
    }
}
