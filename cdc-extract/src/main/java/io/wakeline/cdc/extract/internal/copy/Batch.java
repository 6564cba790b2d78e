package io.wakeline.cdc.extract.internal.copy;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.TableBatch;
import io.wakeline.cdc.spi.TableCopy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The buffered changes of one table. Each reduced form is computed only if the sink asks for it. */
record Batch(TableCopy table, List<Change> changes, Supplier<Map<Row, Optional<Row>>> lastRows, List<Row> replacedKeys)
        implements TableBatch {
    Batch(boolean hidden, List<Change> changes) {
        this(
                new TableCopy(changes.get(0), hidden),
                Collections.unmodifiableList(changes),
                Suppliers.memoize(() -> lastRowsOf(changes)),
                replacedKeysOf(changes));
    }

    @Override
    public List<Row> deletedKeys() {
        return List.copyOf(Maps.filterValues(lastRows.get(), Optional::isEmpty).keySet());
    }

    @Override
    public Map<Row, Row> rows() {
        Map<Row, Row> rows = new LinkedHashMap<>();
        lastRows.get().forEach((key, last) -> last.ifPresent(row -> rows.put(key, row)));
        return rows;
    }

    @Override
    public List<Change> netChanges() {
        return reduced(NetChanges.Updates.MERGED);
    }

    @Override
    public List<Change> orderedNetChanges() {
        return reduced(NetChanges.Updates.IN_ORDER);
    }

    private List<Change> reduced(NetChanges.Updates updates) {
        Set<Row> replaced = new HashSet<>(replacedKeys());
        if (replaced.isEmpty()) {
            return reduced(changes, updates);
        }
        List<Change> others = new ArrayList<>();
        Map<Row, Change> last = new LinkedHashMap<>();
        for (Change change : changes) {
            Row key = change.key();
            if (replaced.contains(key)) {
                last.put(key, change);
            } else {
                others.add(change);
            }
        }
        return Stream.concat(
                        reduced(others, updates).stream(),
                        last.values().stream()
                                .filter(change -> change.operation() != Operation.DELETE)
                                .map(Change::insertHalf))
                .toList();
    }

    private List<Change> reduced(List<Change> changes, NetChanges.Updates updates) {
        TableSchema schema = table.schema();
        if (schema.deferrableKey()
                || (schema.keyless() && schema.columns().stream().anyMatch(Column::derived))) {
            return changes;
        }
        Netting net = schema.keyless() ? new NetRows() : new NetChanges(updates);
        List<Change> reduced = new ArrayList<>(changes.size());
        for (Change change : changes) {
            // A loaded row's key is new, so there is nothing to net it against.
            if (change.operation() == Operation.LOAD || !net.add(change)) {
                net.drainTo(reduced);
                reduced.add(change);
            }
        }
        net.drainTo(reduced);
        return reduced;
    }

    /**
     * Returns the keys of stale writes, which may not match the target's current row. Only {@link Versions} creates
     * those.
     */
    private static List<Row> replacedKeysOf(List<Change> changes) {
        Set<Row> keys = new LinkedHashSet<>();
        for (Change change : changes.get(0).schema().placement().isPlain() ? List.<Change>of() : changes) {
            if (change.stale()) {
                keys.add(change.key());
            }
        }
        return List.copyOf(keys);
    }

    /**
     * A row that was inserted and then deleted keeps its delete, since a non-transactional target may have the row from
     * before a crash.
     */
    private static Map<Row, Optional<Row>> lastRowsOf(List<Change> changes) {
        Map<Row, Optional<Row>> last = new LinkedHashMap<>();
        for (Change change : changes) {
            if (change.operation() == Operation.UPDATE) {
                Row row = change.after().over(change.before());
                Optional<Row> earlier = last.put(change.oldKey(), Optional.empty());
                last.put(
                        change.key(),
                        Optional.of(
                                earlier == null ? row : earlier.map(row::over).orElse(row)));
            } else {
                last.put(
                        change.key(),
                        Optional.of(change.after()).filter(row -> change.operation() != Operation.DELETE));
            }
        }
        return last;
    }
}
