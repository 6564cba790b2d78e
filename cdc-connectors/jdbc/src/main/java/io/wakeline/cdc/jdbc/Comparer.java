package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.extract.Snapshot;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.LogState;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes a {@link Comparison}. Its memory does not grow with a table. */
final class Comparer {
    private static final int RANGES = 1 << 18;
    private static final int ROWS_PER_ROUND = 100_000;
    private static final int MAX_LISTED = 1000;

    private final Path directory;
    private final ChangeLog log;
    private final ChangeSource source;
    private final Target target;
    private final Session session;
    private final Map<TableName, List<String>> differences = new TreeMap<>();
    private final List<TableName> skipped = new ArrayList<>();
    private long rows;
    private long inFlight;
    /** Nothing is on its way to an instance that has stopped on an error. */
    private boolean failed;

    Comparer(Path directory, ChangeSource source, Target target, Session session) {
        this.directory = directory;
        this.log = ChangeLog.open(directory);
        this.source = source;
        this.target = target;
        this.session = session;
    }

    Comparison run(String instance, BiConsumer<Long, Long> progress) throws SQLException {
        LogState state =
                log.state().orElseThrow(() -> new WakelineException("There is no log in " + directory + " yet"));
        Ledger ledger = new Ledger(session, new SinkContext(state.id(), instance, directory).key());
        Position applied = ledger.checkpoint()
                .flatMap(Checkpoint::position)
                .orElseThrow(
                        () -> new WakelineException("Instance " + instance + " has not written to " + target + " yet"));
        Map<TableName, TableSchema> written = ledger.all().stream()
                .map(Ledger.Entry::schema)
                .collect(Collectors.toMap(TableSchema::table, schema -> schema));
        failed = Monitor.builder(directory).snapshot().instances().stream()
                .anyMatch(
                        each -> each.name().equals(instance) && each.activity().state() == Snapshot.State.FAILED);
        long done = 0;
        for (LoggedTable table : state.tables()) {
            TableSchema schema = written.get(table.name());
            if (schema != null && table.stale()) {
                skipped.add(table.name());
            } else if (schema != null) {
                Optional<TargetTable> found = session.dialect.describe(session.connection, target.nameOf(table.name()));
                if (found.isEmpty()) {
                    differences.put(table.name(), List.of("the target's table is gone"));
                } else {
                    compare(
                            table.schema(),
                            new RowDigests(source, session, table.schema(), schema, found.get()),
                            applied);
                }
            }
            progress.accept(++done, (long) state.tables().size());
        }
        return new Comparison(rows, differences, inFlight, skipped);
    }

    private void compare(TableSchema table, RowDigests digests, Position applied) throws SQLException {
        long[] sums = new long[RANGES];
        int[] counts = new int[RANGES];
        digests.scan((key, keyHash, rowHash, sign) -> {
            sums[rangeOf(keyHash)] += sign * rowHash;
            counts[rangeOf(keyHash)]++;
            rows += Math.max(0, sign);
        });
        List<String> found = new ArrayList<>();
        for (int range = 0; range < RANGES && found.size() < MAX_LISTED; ) {
            BitSet suspect = new BitSet();
            for (long size = 0; range < RANGES && size < ROWS_PER_ROUND; range++) {
                suspect.set(range, sums[range] != 0);
                size += sums[range] != 0 ? counts[range] : 0;
            }
            Map<String, Long> keys = new TreeMap<>();
            if (!suspect.isEmpty()) {
                digests.scan((key, keyHash, rowHash, sign) -> {
                    if (suspect.get(rangeOf(keyHash))) {
                        keys.merge(key, sign * rowHash, (one, other) -> one + other == 0 ? null : one + other);
                    }
                });
            }
            if (!keys.isEmpty() && !failed && !excuse(keys.keySet(), table, digests, applied)) {
                skipped.add(table.table());
                return;
            }
            keys.keySet().stream().limit(MAX_LISTED - found.size()).forEach(found::add);
        }
        if (!found.isEmpty()) {
            differences.put(table.table(), found);
        }
    }

    /** Removes the keys that have changed since the checkpoint. Returns false if the whole table has. */
    private boolean excuse(Set<String> keys, TableSchema table, RowDigests digests, Position applied) {
        LoggerControl.of(directory).withTimeout(Duration.ofHours(1)).awaitCaughtUp();
        try (Extraction changes = Extraction.builder(log)
                .map(ExtractionMap.of(TablePattern.exactly(table.table()).toString()))
                .after(applied)
                .batch()) {
            for (Change change : changes) {
                if (change.stale()
                        || change.operation() == Operation.TRUNCATE
                        || !change.schema().columns().equals(table.columns())) {
                    return false;
                }
                inFlight += Stream.of(change.before(), change.after())
                        .filter(row -> !row.isEmpty() && keys.remove(digests.keyOf(row)))
                        .count();
            }
        }
        return log.state().orElseThrow().tables().stream()
                .anyMatch(now -> now.schema().equals(table) && !now.stale());
    }

    private static int rangeOf(long keyHash) {
        return (int) keyHash & (RANGES - 1);
    }
}
