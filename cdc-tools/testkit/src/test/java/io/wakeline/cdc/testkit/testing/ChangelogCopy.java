package io.wakeline.cdc.testkit.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.extract.ChangeReader;
import io.wakeline.cdc.logger.ChangeLog;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Adds up a plain changelog as a stream processor does: by whole images alone, with no key, truncate or stale change. */
public final class ChangelogCopy {
    private final Map<TableName, Multiset<Map<Integer, String>>> tables = new HashMap<>();
    private final Map<TableName, TableSchema> schemas = new HashMap<>();

    public static ChangelogCopy of(Path directory) {
        ChangelogCopy copy = new ChangelogCopy();
        try (ChangeReader reader =
                ChangeReader.builder(ChangeLog.open(directory)).open()) {
            for (Optional<LogEntry> entry = reader.poll(Duration.ZERO);
                    entry.isPresent();
                    entry = reader.poll(Duration.ZERO)) {
                copy.add(entry.get());
            }
        }
        return copy;
    }

    public void add(LogEntry entry) {
        Multiset<Map<Integer, String>> rows = tables.computeIfAbsent(entry.table(), table -> HashMultiset.create());
        assertThat(entry.schema().wholeRows()).as("%s has whole rows", entry).isTrue();
        if (entry instanceof TableNotice notice) {
            assertThat(notice.kind()).isIn(TableNotice.Kind.LOADING, TableNotice.Kind.LOADED, TableNotice.Kind.SCHEMA);
            assertThat(notice.fillsRows() || notice.replacesPartition()).isFalse();
            assertThat(notice.kind() == TableNotice.Kind.LOADING ? rows : List.of())
                    .as("the rows before %s", notice)
                    .isEmpty();
            List<Integer> ids =
                    notice.schema().columns().stream().map(Column::id).toList();
            tables.put(
                    entry.table(),
                    rows.stream()
                            .map(row -> (Map<Integer, String>) new HashMap<>(row))
                            .peek(row -> row.keySet().retainAll(ids))
                            .collect(Collectors.toCollection(HashMultiset::create)));
            schemas.put(entry.table(), entry.schema());
            return;
        }
        Change change = (Change) entry;
        assertThat(change.stale() || change.operation() == Operation.TRUNCATE)
                .as("%s is no plain change", change)
                .isFalse();
        if (!change.before().isEmpty()) {
            assertThat(rows.remove(cells(change.before())))
                    .as("the copy has %s, for %s", change.before(), change)
                    .isTrue();
        }
        if (!change.after().isEmpty()) {
            rows.add(cells(change.after()));
        }
    }

    /** Each row as PostgreSQL's {@code concat_ws('|', t.*)} has it. */
    public List<String> rows(String table) {
        TableName name = TableName.parse(table);
        return tables.get(name).stream()
                .map(row -> schemas.get(name).columns().stream()
                        .filter(column -> row.containsKey(column.id()))
                        .map(column -> row.get(column.id()))
                        .collect(Collectors.joining("|")))
                .toList();
    }

    private static Map<Integer, String> cells(Row row) {
        assertThat(row.isWhole()).as("%s is whole", row).isTrue();
        Map<Integer, String> cells = new HashMap<>();
        for (Cell cell : row) {
            if (cell.hasValue()) {
                cells.put(cell.column().id(), cell.asText());
            }
        }
        return cells;
    }
}
