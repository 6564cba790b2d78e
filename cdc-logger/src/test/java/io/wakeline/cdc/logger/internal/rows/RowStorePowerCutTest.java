package io.wakeline.cdc.logger.internal.rows;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.testing.Logs;
import io.wakeline.cdc.logger.testing.QueueSource;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.RowStore;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testing.SimulatedDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Cuts the power at every file operation of a logger, and then has a truncate show what its store holds. */
class RowStorePowerCutTest {
    private static final TableSchema TABLE =
            QueueSource.ORDERS.toBuilder().identity(List.of("id"), "").build();

    private final Random luck = new Random(1);
    private final List<Consumer<ChangeWriter>> history = new ArrayList<>();
    private final Map<Integer, String> rows = new TreeMap<>();

    private record Cut(SimulatedDisk disk, int transactions, List<String> rows) {}

    @Test
    void theStoreIsExactAfterAPowerCutAtAnyPoint() {
        SimulatedDisk disk = new SimulatedDisk();
        List<Cut> cuts = new CopyOnWriteArrayList<>();
        Random tears = new Random(2);
        for (int run = 0; run < 3; run++) {
            for (int count = 0; count < 12; count++) {
                write();
            }
            int transactions = history.size();
            List<String> expected = rows.entrySet().stream()
                    .map(row -> Row.of(TABLE, row.getKey(), row.getValue()).toString())
                    .toList();
            disk.watch((operation, path) -> cuts.add(new Cut(disk.afterPowerCut(tears), transactions, expected)));
            try (ChangeLogger logger = start(disk, history)) {
                logger.awaitCaughtUp(Logs.PATIENCE);
                logger.control().purge();
            }
        }
        assertThat(cuts).hasSizeGreaterThan(150);
        for (Cut cut : cuts) {
            List<Consumer<ChangeWriter>> more = new ArrayList<>(history.subList(0, cut.transactions()));
            more.add(out -> out.truncate(TABLE));
            try (ChangeLogger logger = start(cut.disk(), more)) {
                logger.awaitCaughtUp(Logs.PATIENCE);
            }
            List<Change> changes = Logs.changes(cut.disk().path("/log"));
            long last = changes.get(changes.size() - 1).transaction();
            assertThat(changes)
                    .filteredOn(change -> change.transaction() == last)
                    .map(change -> change.before().toString())
                    .isEqualTo(cut.rows());
        }
    }

    /** Updates leave the text out, so only the store has it. */
    private void write() {
        int id = luck.nextInt(10);
        int other = luck.nextInt(10);
        String old = rows.remove(id);
        Row key = new RowBuilder(TABLE).addLong(id).addAbsent().build();
        if (old == null) {
            String text = "text " + history.size();
            rows.put(id, text);
            history.add(out -> out.insert(Row.of(TABLE, id, text)));
        } else if (rows.containsKey(other)) {
            history.add(out -> out.delete(key));
        } else {
            rows.put(other, old);
            history.add(out -> out.update(key, key.with("id", other)));
        }
    }

    private static ChangeLogger start(SimulatedDisk disk, List<Consumer<ChangeWriter>> transactions) {
        QueueSource source = new QueueSource(TABLE);
        transactions.forEach(source::commit);
        return ChangeLogger.builder(disk.path("/log"))
                .source(source)
                .register(CaptureRegistration.of("public.orders").wholeRows())
                .rowStore(FileStore::new)
                .segmentSize(200)
                .start();
    }

    /** SQLite cannot use a simulated disk. This store does just what the SPI asks for, in one file. */
    private static final class FileStore implements RowStore {
        private final Path file;
        private final NavigableMap<byte[], byte[]> map = new TreeMap<>(Arrays::compareUnsigned);

        FileStore(Path folder) {
            file = folder.resolve("map");
            rollback();
        }

        @Override
        public byte[] get(byte[] key) {
            return map.get(key);
        }

        @Override
        public void put(byte[] key, byte[] value) {
            map.put(key, value);
        }

        @Override
        public void remove(byte[] key) {
            map.remove(key);
        }

        @Override
        public void remove(byte[] from, byte[] to) {
            map.subMap(from, to).clear();
        }

        @Override
        public void scan(byte[] from, byte[] to, BiPredicate<byte[], byte[]> visitor) {
            for (Map.Entry<byte[], byte[]> entry : map.subMap(from, to).entrySet()) {
                if (!visitor.test(entry.getKey(), entry.getValue())) {
                    return;
                }
            }
        }

        @Override
        public void commit() {
            ByteWriter out = new ByteWriter();
            map.forEach((key, value) -> {
                out.writeSized(key);
                out.writeSized(value);
            });
            try {
                DurableFiles.replace(file, out.toByteArray());
            } catch (IOException failure) {
                throw WakelineException.cannot("write " + file, failure);
            }
        }

        @Override
        public void rollback() {
            map.clear();
            try {
                for (ByteReader in = new ByteReader(Files.exists(file) ? Files.readAllBytes(file) : new byte[0]);
                        in.remaining() > 0; ) {
                    map.put(in.readSized(), in.readSized());
                }
            } catch (IOException failure) {
                throw WakelineException.cannot("read " + file, failure);
            }
        }

        @Override
        public void close() {}
    }
}
