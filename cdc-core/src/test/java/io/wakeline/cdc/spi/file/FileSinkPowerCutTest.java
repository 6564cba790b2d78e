package io.wakeline.cdc.spi.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testing.SimulatedDisk;
import io.wakeline.cdc.testing.SyncSites;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FileSinkPowerCutTest {
    private static final SinkContext CONTEXT = new SinkContext(new LogId(1), "lake", Path.of("unused"));
    private static final int TRANSACTIONS = 5;
    private static final List<TableSchema> TABLES = Stream.of("a.one", "a.two")
            .map(name -> TableSchema.builder(name).column("id", ValueKind.INT32).build())
            .toList();

    private static final class Lines implements FileFormat {
        @Override
        public String extension() {
            return "txt";
        }

        @Override
        public Layout start(TableSchema schema, ByteWriter header) {
            return (change, out) -> out.write((change.row().value("id") + "\n").getBytes(UTF_8));
        }
    }

    /** Goes on from the sink's checkpoint, and says what it has committed. */
    private static void deliver(SimulatedDisk disk, AtomicInteger committed, int last) throws IOException {
        ChangeSink sink = new FileSinkBuilder(disk.path("/out"), Lines::new).build();
        int done = sink.open(CONTEXT)
                .orElseThrow()
                .position()
                .map(position -> (int) position.transaction())
                .orElse(0);
        assertThat(done).isGreaterThanOrEqualTo(committed.get());
        assertThat(inView(disk)).hasSize(2 * done);
        for (int id = done + 1; id <= last; id++) {
            for (TableSchema table : TABLES) {
                sink.write(new Change(
                        Position.of(CONTEXT.log(), 1, id, 0),
                        Instant.EPOCH,
                        Operation.INSERT,
                        Row.empty(table),
                        Row.of(table, id),
                        false));
            }
            sink.commit(Checkpoint.at(Position.endOf(CONTEXT.log(), 1, id)));
            committed.set(id);
        }
        sink.close();
    }

    /** Requires each file to be whole. */
    private static List<String> inView(SimulatedDisk disk) throws IOException {
        List<String> seen = new ArrayList<>();
        for (TableSchema table : TABLES) {
            for (Path file : DurableFiles.list(disk.path("/out/" + table.table()))) {
                assertThat(Files.readString(file)).matches("\\d\n");
                seen.add(table.table() + " " + Files.readString(file).strip());
            }
        }
        return seen;
    }

    private static void crashEverywhere(SimulatedDisk disk, int committedBefore, Random luck, int depth)
            throws IOException {
        AtomicInteger committed = new AtomicInteger(committedBefore);
        disk.watch((operation, path) -> {
            for (int attempt = 0; attempt < (depth == 0 ? 10 : 1); attempt++) {
                SimulatedDisk survivor = disk.afterPowerCut(luck);
                inView(survivor);
                deliver(survivor, new AtomicInteger(committed.get()), TRANSACTIONS);
                assertThat(inView(survivor)).hasSize(2 * TRANSACTIONS).doesNotHaveDuplicates();
            }
            if (depth == 0 && committed.get() < 2) {
                crashEverywhere(disk.afterKill(), committed.get(), luck, 1);
            }
        });
        deliver(disk, committed, depth == 0 ? TRANSACTIONS : committedBefore + 2);
    }

    private static void simulate(SimulatedDisk disk) {
        try {
            crashEverywhere(disk, 0, new Random(1), 0);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Test
    void everyChangeIsInOneWholeFileAfterAnyPowerCutAndNoSyncIsSpare() {
        Set<String> sites = new TreeSet<>();
        simulate(SyncSites.recording(sites));

        assertThat(sites).hasSize(7);
        SyncSites.assertEachIsNeeded(sites, FileSinkPowerCutTest::simulate);
    }
}
