package io.wakeline.cdc.iceberg;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Streams;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.iceberg.testing.TestLake;
import io.wakeline.cdc.testkit.TestTransaction;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class UpkeepTest extends LakeFixture {
    @Test
    void filesAndSnapshotsStayFew() throws IOException {
        settings = sink -> sink.keepSnapshots(4);
        commitOften(20);
        assertThat(lake.table(ORDERS).snapshots()).hasSizeBetween(4, 5);
        assertThat(lake.files(ORDERS)).hasSizeLessThan(6);
        assertThat(lake.orphans(lake.table(ORDERS))).isEmpty();
    }

    @Test
    @Tag("slow")
    void afterAThousandCommitsWithDefaultSettingsTheFilesAndTheMetadataAreBounded() throws IOException {
        commitOften(1000);
        assertThat(lake.files(ORDERS)).hasSizeLessThan(6);
        for (Table table : List.of(lake.table(ORDERS), lake.controlTable())) {
            try (Stream<Path> all = Files.walk(Path.of(table.location()))) {
                List<File> files = all.map(Path::toFile).filter(File::isFile).toList();
                assertThat(files).hasSizeLessThan(800);
                assertThat(files.stream().mapToLong(File::length).sum()).isLessThan(8 << 20);
            }
            assertThat(lake.orphans(table)).isEmpty();
        }
    }

    @Test
    void aDeletedRowLeavesAllFilesInTimeEvenIfTheSourceIsIdle() {
        settings = sink -> sink.eraseWithin(Duration.ofMillis(300))
                .keepSnapshotsFor(Duration.ofMillis(300))
                .tableProperty("write.parquet.compression-codec", "uncompressed");
        cdc.source().insert(ORDERS, 60, "Ada's secret");
        try (Publisher publisher = instance().start()) {
            catchUp(publisher);
            cdc.source().delete(ORDERS, 60);
            catchUp(publisher);
            assertThat(filesWith("Ada's secret")).isNotEmpty();

            await().atMost(Duration.ofSeconds(30)).until(() -> {
                catchUp(publisher);
                return filesWith("Ada's secret").isEmpty();
            });
        }
        assertEqual();
    }

    /** One commit deletes from two files, and later ones replace the deletion vector of only one of them. */
    @Test
    void expiryLeavesTheDeletionVectorsThatAreStillInUse() {
        settings = sink -> sink.keepSnapshots(1);
        try (Publisher publisher = instance().start()) {
            catchUp(publisher);
            TestTransaction more = cdc.source().begin();
            IntStream.rangeClosed(101, 150).forEach(id -> more.insert(ORDERS, id, "second file"));
            more.commit();
            catchUp(publisher);
            cdc.source().begin().delete(ORDERS, 1).delete(ORDERS, 101).commit();
            catchUp(publisher);
            for (int id = 2; id <= 4; id++) {
                cdc.source().delete(ORDERS, id);
                catchUp(publisher);
            }
        }
        assertEqual();
    }

    @Test
    void aTableThatWasExcludedAndThenDroppedOrReplacedIsNoLongerLookedAfter() throws InterruptedException {
        settings = sink -> sink.keepSnapshotsFor(Duration.ofMillis(700));
        publish();
        change(1);
        publish();
        Table orders = lake.table(ORDERS);
        lake.catalog().dropTable(TableIdentifier.parse(ORDERS));
        lake.catalog().dropTable(TableIdentifier.parse(LINES));
        lake.catalog().createTable(TableIdentifier.parse(ORDERS), orders.schema());
        lake.append(ORDERS, Map.of("id", 1));
        lake.append(ORDERS, Map.of("id", 2));
        Thread.sleep(700);

        publish();
        assertThat(lake.table(ORDERS).snapshots()).hasSize(2);
    }

    @Test
    void eachOfManyPartitionsGetsOneFileInWhateverOrderItsRowsCome() {
        settings = sink -> sink.partition(ORDERS, "bucket(150, id)");
        TestTransaction rows = cdc.source().begin();
        IntStream.rangeClosed(101, 30_000)
                .forEach(id -> rows.insert(ORDERS, id, "a note that makes the rows fill several batches ".repeat(4)));
        rows.commit();
        publish();
        assertEqual();
        assertThat(lake.files(ORDERS)).hasSize(150);
    }

    @Test
    void compactionKeepsTheRowIdsOfFormat3() {
        publish();
        Map<Object, Object> before = rowIds();
        TestTransaction deletes = cdc.source().begin();
        IntStream.rangeClosed(1, 20).forEach(id -> deletes.delete(ORDERS, id));
        deletes.commit();
        publish();

        assertThat(lake.table(ORDERS).currentSnapshot().operation()).isEqualTo("replace");
        assertThat(rowIds()).hasSize(30).doesNotContainValue(null);
        assertThat(before).containsAllEntriesOf(rowIds());
    }

    @Test
    void aCompactionThatLosesARaceIsGivenUpAndItsFilesAreRemoved() throws IOException {
        publish();
        TestTransaction deletes = cdc.source().begin();
        IntStream.rangeClosed(1, 20).forEach(id -> deletes.delete(ORDERS, id));
        deletes.commit();
        HookedCatalog.once(lake, "shop", 1, commit -> {
            lake.compact(lake.table(ORDERS));
            commit.run();
        });
        try (Publisher publisher = instance().start()) {
            catchUp(publisher);
            change(21);
            catchUp(publisher);
        }
        assertEqual();
        assertThat(lake.orphans(lake.table(ORDERS))).isEmpty();
    }

    @Test
    void aFileThatTheSinkDidNotWriteIsNeverRemoved() throws IOException {
        settings = sink -> sink.keepSnapshots(1);
        publish();
        Path foreign = Files.writeString(
                Path.of(lake.table(ORDERS).location(), "data", "uncommitted.parquet"), "another program's");
        commitOften(3);
        assertThat(lake.orphans(lake.table(ORDERS))).containsExactly(foreign.toString());
    }

    private void commitOften(int commits) {
        Random random = new Random(1);
        try (Publisher publisher = instance().start()) {
            for (int commit = 0; commit < commits; commit++) {
                cdc.source()
                        .begin()
                        .insert(ORDERS, 1000 + commit, "new")
                        .update(ORDERS, 1 + random.nextInt(50), "changed " + commit)
                        .commit();
                catchUp(publisher);
            }
        }
        assertEqual();
    }

    private Map<Object, Object> rowIds() {
        Table table = lake.table(ORDERS);
        Map<Object, Object> ids = new HashMap<>();
        TestLake.rows(IcebergGenerics.read(table).project(MetadataColumns.schemaWithRowLineage(table.schema())))
                .forEach(row -> ids.put(row.get("id"), row.get("_row_id")));
        return ids;
    }

    private List<File> filesWith(String text) {
        return Streams.stream(com.google.common.io.Files.fileTraverser().breadthFirst(folder.toFile()))
                .filter(File::isFile)
                .filter(file -> {
                    try {
                        return Files.readString(file.toPath(), ISO_8859_1).contains(text);
                    } catch (IOException failure) {
                        throw new UncheckedIOException(failure);
                    }
                })
                .toList();
    }
}
