package io.wakeline.cdc.benchmarks;

import io.wakeline.cdc.rowstore.SqliteRowStores;
import io.wakeline.cdc.spi.RowStore;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.h2.mvstore.MVMap;
import org.h2.mvstore.MVStore;
import org.rocksdb.FlushOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteOptions;

/**
 * The candidates for the row store, each with a cache of 64 MB and a durable commit every 500,000 rows. Only SQLite can
 * take back uncommitted writes that have outgrown memory; the others are measured without what that would cost them.
 */
record Stores(Path folder, Report report) {
    private static final int ROWS = 2_000_000;
    private static final int ROWS_PER_COMMIT = 500_000;

    private interface Get {
        byte[] of(byte[] key) throws Exception;
    }

    private interface Put {
        void of(byte[] key, byte[] value) throws Exception;
    }

    private interface Commit {
        void run() throws Exception;
    }

    void measure() throws Exception {
        Map<String, Figures> figures = new LinkedHashMap<>();
        Path sqlite = Files.createDirectory(folder.resolve("sqlite"));
        try (RowStore store = new SqliteRowStores().open(sqlite)) {
            figures.put("SQLite", run(sqlite, store::get, store::put, store::commit));
        }
        Path rocks = Files.createDirectory(folder.resolve("rocks"));
        RocksDB.loadLibrary();
        try (Options options = new Options().setCreateIfMissing(true).optimizeForPointLookup(64);
                WriteOptions unlogged = new WriteOptions().setDisableWAL(true);
                FlushOptions flush = new FlushOptions();
                RocksDB store = RocksDB.open(options, rocks.toString())) {
            figures.put(
                    "RocksDB",
                    run(rocks, store::get, (key, value) -> store.put(unlogged, key, value), () -> store.flush(flush)));
        }
        Path h2 = Files.createDirectory(folder.resolve("h2"));
        try (MVStore store = new MVStore.Builder()
                .fileName(h2.resolve("rows").toString())
                .cacheSize(64)
                .open()) {
            MVMap<Long, byte[]> map = store.openMap("rows");
            figures.put(
                    "MVStore",
                    run(
                            h2,
                            key -> map.get(ByteBuffer.wrap(key).getLong()),
                            (key, value) -> map.put(ByteBuffer.wrap(key).getLong(), value),
                            () -> {
                                store.commit();
                                store.sync();
                            }));
        }
        report.table(
                "2,000,000 rows of 120 bytes, in seconds and MB", figures, "insert", "update", "scattered", "disk");
    }

    private static Figures run(Path files, Get get, Put put, Commit commit) throws Exception {
        Random luck = new Random(1);
        Map<String, Double> figures = new LinkedHashMap<>();
        figures.put("insert", pass(row -> row, get, put, commit));
        figures.put("update", pass(row -> row, get, put, commit));
        figures.put("scattered", pass(row -> luck.nextInt(ROWS), get, put, commit));
        try (Stream<Path> all = Files.list(files)) {
            figures.put("disk", all.mapToLong(file -> file.toFile().length()).sum() / 1e6);
        }
        return new Figures(figures);
    }

    /** Like the logger, it reads each row before it writes it. */
    private static double pass(LongUnaryOperator order, Get get, Put put, Commit commit) throws Exception {
        Random luck = new Random(2);
        long start = System.nanoTime();
        for (long row = 1; row <= ROWS; row++) {
            byte[] key = ByteBuffer.allocate(Long.BYTES)
                    .putLong(order.applyAsLong(row - 1))
                    .array();
            byte[] old = get.of(key);
            byte[] value = old == null ? new byte[120] : old.clone();
            luck.nextBytes(value);
            put.of(key, value);
            if (row % ROWS_PER_COMMIT == 0) {
                commit.run();
            }
        }
        return (System.nanoTime() - start) / 1e9;
    }
}
