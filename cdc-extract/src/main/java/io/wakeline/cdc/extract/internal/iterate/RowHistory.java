package io.wakeline.cdc.extract.internal.iterate;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Accepts every truncate, and the changes of the row with a given key, even after an update has changed that key. */
public final class RowHistory implements Predicate<Change> {
    private final Map<String, String> key;

    /** The new keys of followed rows whose key was updated. */
    private final Set<Row> moved = new HashSet<>();

    /** The key maps column names to values, formatted as by {@link Cell#asText}. */
    public RowHistory(Map<String, String> key) {
        this.key = Map.copyOf(key);
    }

    /** Returns the reason that no row of these tables can have the key, or empty if one can. */
    public Optional<String> problem(List<TableSchema> tables) {
        List<TableSchema> keys =
                tables.stream().map(TableSchema::keySchema).filter(this::isOf).toList();
        if (keys.isEmpty()) {
            return tables.stream()
                    .findFirst()
                    .map(table -> "No table that is read has " + String.join(", ", new TreeSet<>(key.keySet()))
                            + " in its key. That of " + table.table() + " is: "
                            + table.keySchema().columns().stream()
                                    .map(Column::name)
                                    .collect(Collectors.joining(", ")));
        }
        return keys.stream().anyMatch(each -> misfit(each).isEmpty()) ? Optional.empty() : misfit(keys.get(0));
    }

    /** Reports a value that the key column cannot hold, since an empty result would look like a missing row. */
    private Optional<String> misfit(TableSchema keySchema) {
        for (Map.Entry<String, String> part : key.entrySet()) {
            Column column = keySchema.find(part.getKey()).orElseThrow();
            String subject = "Column " + column.name() + " of " + keySchema.table();
            if (column.type().isMasked()
                    && column.type().precision() > 0
                    && !part.getValue().matches("[0-9a-f]{64}")) {
                return Optional.of(subject + " is masked. Give the value's hash, as the log has it");
            } else if (!column.type().accepts(part.getValue())) {
                return Optional.of(subject + " is " + column.type() + ", and the given value is not of that type");
            }
        }
        return Optional.empty();
    }

    @Override
    public boolean test(Change change) {
        if (!isOf(change.schema().keySchema())) {
            return false;
        } else if (change.deletesTaggedRows()) {
            return true;
        } else if (change.operation() == Operation.TRUNCATE) {
            moved.removeIf(row -> row.schema().table().equals(change.table()));
            return true;
        }
        boolean followed = moved.remove(change.oldKey()) || matches(change.oldKey());
        if (followed && change.operation() != Operation.DELETE && !matches(change.key())) {
            moved.add(change.key());
        }
        return followed || matches(change.key());
    }

    private boolean isOf(TableSchema keySchema) {
        return key.keySet().stream().allMatch(name -> keySchema.find(name).isPresent());
    }

    private boolean matches(Row row) {
        return key.entrySet().stream()
                .allMatch(part -> row.cell(
                                row.schema().find(part.getKey()).orElseThrow().name())
                        .holds(part.getValue()));
    }
}
