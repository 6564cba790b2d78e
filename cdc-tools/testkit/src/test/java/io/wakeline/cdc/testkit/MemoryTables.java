package io.wakeline.cdc.testkit;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RowSelection;
import io.wakeline.cdc.spi.SchemaChange;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableBatch;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.spi.TableSink;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** A target with transactions, and a sink for it that has every ability of a sink that is not relational. It can be told to make one mistake. */
final class MemoryTables implements TableSink.Patching, TableSink.Altering, TableSink.Bounded, TableSink.Staging {
    enum Mistake {
        NONE,
        IGNORES_NULLS,
        WIPES_UNSENT_VALUES,
        LOSES_VALUES_WITH_THE_KEY,
        IGNORES_DROPS,
        IGNORES_RENAMES,
        IGNORES_DEFAULTS,
        IGNORES_TRUNCATES,
        IGNORES_PARTITIONS,
        IGNORES_CASCADED_UPDATES,
        SHOWS_A_PART_OF_A_LOAD,
        STORES_ITS_CHECKPOINT_EARLY
    }

    private record Name(TableName table, boolean hidden) {}

    final List<String> calls = new CopyOnWriteArrayList<>();
    private final Mistake mistake;
    private volatile Map<Name, Map<Object, Map<String, Object>>> committed = Map.of();
    private Map<Name, Map<Object, Map<String, Object>>> tables = new HashMap<>();
    private Checkpoint checkpoint = Checkpoint.START;
    private Checkpoint pending = Checkpoint.START;

    MemoryTables(Mistake mistake) {
        this.mistake = mistake;
    }

    Collection<Map<String, Object>> read(String table) {
        return committed
                .getOrDefault(new Name(TableName.parse(table), false), Map.of())
                .values();
    }

    @Override
    public Checkpoint open(SinkContext context) {
        tables = copyOf(committed);
        return mistake == Mistake.STORES_ITS_CHECKPOINT_EARLY ? pending : checkpoint;
    }

    @Override
    public void apply(TableBatch batch) {
        calls.add("apply " + batch.changes().size());
        batch.deletedKeys().forEach(key -> rows(batch.table()).remove(key.value("id")));
        batch.rows().forEach((key, row) -> {
            Map<String, Object> stored = rows(batch.table()).computeIfAbsent(key.value("id"), any -> new HashMap<>());
            if (mistake == Mistake.WIPES_UNSENT_VALUES) {
                stored.clear();
            }
            stored.putAll(Maps.filterValues(row.toMap(), value -> value != null || mistake != Mistake.IGNORES_NULLS));
        });
        pending = Checkpoint.at(Iterables.getLast(batch.changes()).position().endOfTransaction())
                .withState(Checkpoint.Owner.TABLE_SINK, checkpoint.state(Checkpoint.Owner.TABLE_SINK));
    }

    @Override
    public void changeKey(TableCopy table, Row oldKey, Row newKey) {
        Map<String, Object> row = rows(table).remove(oldKey.value("id"));
        if (mistake != Mistake.LOSES_VALUES_WITH_THE_KEY) {
            rows(table).put(newKey.value("id"), row);
        }
    }

    @Override
    public void clear(TableCopy table) {
        calls.add("clear");
        if (mistake != Mistake.IGNORES_TRUNCATES) {
            rows(table).clear();
        }
    }

    @Override
    public void alter(TableCopy table, SchemaChange change) {
        calls.add("alter");
        for (Map<String, Object> row : rows(table).values()) {
            if (mistake != Mistake.IGNORES_DROPS) {
                change.dropped().forEach(column -> row.remove(column.name()));
            }
            if (mistake != Mistake.IGNORES_RENAMES) {
                Map<String, Object> renamed = new HashMap<>();
                change.renamed().forEach((from, to) -> renamed.put(to, row.remove(from)));
                row.putAll(renamed);
            }
            if (mistake != Mistake.IGNORES_DEFAULTS) {
                row.putAll(change.backfill().toMap());
            }
        }
    }

    @Override
    public void delete(TableCopy table, RowSelection selected) {
        calls.add("delete " + selected.bounds());
        if (mistake != Mistake.IGNORES_PARTITIONS || !selected.matches().isEmpty()) {
            rows(table).values().removeIf(row -> selected.contains(row::get));
        }
    }

    @Override
    public void update(TableCopy table, RowSelection selected, Row cells) {
        if (mistake != Mistake.IGNORES_CASCADED_UPDATES) {
            rows(table).values().stream()
                    .filter(row -> selected.contains(row::get))
                    .forEach(row -> row.putAll(cells.toMap()));
        }
    }

    @Override
    public boolean createHidden(TableCopy hidden, Bounds rows, TableNotice.Span span) {
        calls.add("hide " + rows);
        tables.remove(new Name(hidden.name(), true));
        return mistake != Mistake.SHOWS_A_PART_OF_A_LOAD;
    }

    @Override
    public void show(TableCopy hidden, Bounds rows) {
        TableCopy visible = new TableCopy(hidden.cause(), false);
        if (rows.isAll()) {
            rows(visible).clear();
        } else {
            delete(visible, new RowSelection(rows, List.of()));
        }
        rows(visible).putAll(rows(hidden));
        discardHidden(hidden.name());
    }

    @Override
    public void discardHidden(TableName table) {
        tables.remove(new Name(table, true));
    }

    @Override
    public void commit(Checkpoint reached) {
        committed = copyOf(tables);
        checkpoint = reached;
        pending = reached;
    }

    private Map<Object, Map<String, Object>> rows(TableCopy table) {
        return tables.computeIfAbsent(new Name(table.name(), table.hidden()), any -> new HashMap<>());
    }

    private static Map<Name, Map<Object, Map<String, Object>>> copyOf(Map<Name, Map<Object, Map<String, Object>>> all) {
        return new HashMap<>(
                Maps.transformValues(all, rows -> new HashMap<>(Maps.transformValues(rows, HashMap::new))));
    }
}
