package io.wakeline.cdc.logger.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.Retention;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.CaptureTerms;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.LogReader;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoads;
import io.wakeline.cdc.logger.spi.TableState;
import io.wakeline.cdc.logger.testing.QueueSource;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.testing.SimulatedDisk;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A seeded run of the writer: three groups, rollbacks, commits in the middle of a transaction, capture during a sync, file switches, a named
 * consumer and retention. Transaction N is the same in every run, so any log can be checked against it.
 */
final class Workload {
    static final String ROOT = "/data";

    private static final List<TableSchema> TABLES =
            Stream.of("a.one", "a.two", "a.three").map(QueueSource::table).toList();
    private static final List<String> MASKS = List.of("log/one/", "log/two/", "/other/disk/three");
    private static final StorageSettings SETTINGS =
            new StorageSettings(400, Duration.ofDays(1), Retention.byAge(Duration.ZERO), () -> Instant.EPOCH);

    final SimulatedDisk disk;
    /** What the source has been told, or a reader has seen. */
    volatile long acknowledged;
    /** What the consumer has stored. */
    volatile long consumed;

    private final Random luck;

    Workload(SimulatedDisk disk, long acknowledged, long consumed, long seed) {
        this.disk = disk;
        this.acknowledged = acknowledged;
        this.consumed = consumed;
        this.luck = new Random(seed);
    }

    /** The tables of transaction N's changes. */
    private static int[] plan(long transaction) {
        Random shape = new Random(transaction * 7919);
        return shape.ints(1 + shape.nextInt(4), 0, TABLES.size()).toArray();
    }

    /** Recovers, and writes this many more transactions. */
    void run(int transactions) {
        try (LogWriter writer = LogWriter.open(new LogDirectory(disk.path(ROOT)), SETTINGS)) {
            long last = writer.durable().record().end().transaction();
            assertThat(last).isGreaterThanOrEqualTo(acknowledged);
            Housekeeper housekeeper = new Housekeeper(writer);
            if (last > 0) {
                housekeeper.maintain();
                flush(writer);
            } else {
                setUp(writer);
            }
            for (long transaction = last + 1; transaction <= last + transactions; transaction++) {
                write(writer, transaction);
                if (transaction < last + transactions && luck.nextInt(3) == 0) {
                    writeDuringASync(writer, ++transaction);
                }
                switch (luck.nextInt(6)) {
                    case 0 -> writer.switchFiles();
                    case 1 -> consume(housekeeper);
                    case 2, 3, 4 -> flush(writer);
                    default -> {}
                }
            }
            flush(writer);
        }
    }

    /** Reads as another process would, and returns the last transaction. All from the consumer's place on must be there. */
    long check() {
        ChangeLog log = ChangeLog.open(disk.path(ROOT));
        LogState state = log.state().orElse(null);
        long last = state == null ? 0 : state.lastTransaction();
        assertThat(last).isGreaterThanOrEqualTo(acknowledged);
        if (last == 0) {
            return 0;
        }
        Commit commit = new LogDirectory(disk.path(ROOT)).requireCommit();
        assertThat(commit.record().end().sourcePosition()).isEqualTo(new byte[] {(byte) last});
        assertThat(commit.manifest().sourceParts().get("last")).isEqualTo(new byte[] {(byte) last});
        assertThat(commit.manifest().sourceState()).isEqualTo(new byte[] {(byte) (last / 5)});
        long held = LocalHold.read(disk.path(ROOT + "/instances/reader"))
                .orElseThrow(() -> new AssertionError("The consumer's checkpoint is lost"))
                .position()
                .map(Position::transaction)
                .orElse(0L);
        assertThat(held).isGreaterThanOrEqualTo(consumed);
        try (LogReader reader = LogReader.open(log, state, table -> true, state.endOf(held), Instant.MIN)) {
            for (long transaction = held + 1; transaction <= last; transaction++) {
                for (int table : plan(transaction)) {
                    Change change = (Change) reader.next();
                    assertThat(change.after()).isEqualTo(QueueSource.row(TABLES.get(table), (int) transaction));
                }
            }
            assertThat(reader.next()).isNull();
        }
        return last;
    }

    private void setUp(LogWriter writer) {
        store(Checkpoint.START);
        List<LoggedTable> tables = IntStream.range(0, TABLES.size())
                .mapToObj(table -> new LoggedTable(
                        TABLES.get(table),
                        List.of(writer.group("g" + table, MASKS.get(table))),
                        CaptureTerms.PLAIN,
                        List.of(),
                        0,
                        new TableState.Live(),
                        TableLoads.NONE))
                .toList();
        writer.manifest(writer.manifest().withSourceState(new byte[] {0}).withTables(tables));
    }

    private void write(LogWriter writer, long transaction) {
        if (luck.nextInt(5) == 0) {
            append(writer, 0, -1);
            flush(writer);
            writer.rollback();
        }
        for (int table : plan(transaction)) {
            append(writer, table, (int) transaction);
            if (luck.nextInt(6) == 0) {
                flush(writer);
            }
        }
        commit(writer, transaction);
    }

    private static void commit(LogWriter writer, long transaction) {
        if (transaction % 5 == 0) {
            writer.manifest(writer.manifest().withSourceState(new byte[] {(byte) (transaction / 5)}));
        }
        writer.manifest(writer.manifest().withSourceParts(Map.of("last", new byte[] {(byte) transaction})));
        writer.commit(new byte[] {(byte) transaction});
    }

    private static void append(LogWriter writer, int table, int id) {
        TableSchema schema = TABLES.get(table);
        writer.append(
                table,
                Audience.EVERYONE,
                new Change(
                        writer.nextPosition(),
                        Instant.EPOCH,
                        Operation.INSERT,
                        Row.empty(schema),
                        QueueSource.row(schema, id),
                        false));
    }

    private void flush(LogWriter writer) {
        writer.flush();
        acknowledge(writer);
    }

    private void acknowledge(LogWriter writer) {
        byte[] position = writer.durableSourcePosition();
        acknowledged = position == null ? 0 : position[0];
    }

    /** The sync thread stands still before the segments' sync or the next one, so the order of all operations stays the seed's. */
    private void writeDuringASync(LogWriter writer, long transaction) {
        disk.holdSync(1 + luck.nextInt(2));
        try {
            writer.submit();
            while (!disk.isHolding()) {
                // Throws if the sync thread has failed on its way.
                writer.durable();
                LockSupport.parkNanos(10_000);
            }
            acknowledge(writer);
            IntStream.of(plan(transaction)).forEach(table -> append(writer, table, (int) transaction));
            commit(writer, transaction);
            acknowledge(writer);
            writer.submit();
        } finally {
            disk.releaseSync();
        }
        flush(writer);
    }

    private void consume(Housekeeper housekeeper) {
        if (acknowledged > 0) {
            store(Checkpoint.at(
                    ChangeLog.open(disk.path(ROOT)).state().orElseThrow().endOf(acknowledged)));
            consumed = acknowledged;
            housekeeper.maintain();
        }
    }

    private void store(Checkpoint checkpoint) {
        try (ConsumerHold hold = ChangeLog.open(disk.path(ROOT)).hold("reader")) {
            hold.store(checkpoint);
        }
    }
}
