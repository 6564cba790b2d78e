package io.wakeline.cdc.spi;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A change to a table's columns, for a {@link TableSink.Altering} sink. The key keeps the same columns, with the same
 * value kinds. A column that keeps its {@linkplain Column#id id} has the same type or a wider one.
 *
 * @param backfill a row of the new schema, with the values that existing rows hold in the new columns. A cell that is
 *     not present means NULL
 */
public record SchemaChange(TableSchema before, Row backfill) {
    /** The new schema. */
    public TableSchema after() {
        return backfill.schema();
    }

    /** Returns the dropped columns. Drop them first, because another column may reuse the name. */
    public List<Column> dropped() {
        return before.columns().stream()
                .filter(old -> sameIn(after(), old).isEmpty())
                .toList();
    }

    /** Returns the renamed columns as a map from old name to new name. Two columns may swap names. */
    public Map<String, String> renamed() {
        Map<String, String> names = new LinkedHashMap<>();
        before.columns()
                .forEach(old -> sameIn(after(), old)
                        .filter(now -> !now.name().equals(old.name()))
                        .ifPresent(now -> names.put(old.name(), now.name())));
        return names;
    }

    /** Returns the columns whose type was widened, as they are in the new schema. */
    public List<Column> widened() {
        return after().columns().stream()
                .filter(now -> sameIn(before, now)
                        .filter(old -> !old.type().equals(now.type()))
                        .isPresent())
                .toList();
    }

    /** The new columns. */
    public List<Column> added() {
        return after().columns().stream()
                .filter(now -> sameIn(before, now).isEmpty())
                .toList();
    }

    /** Returns the previous definition of a column of the new schema, or empty if the column is new. */
    public Optional<Column> earlier(Column column) {
        return sameIn(before, column);
    }

    private static Optional<Column> sameIn(TableSchema schema, Column column) {
        return schema.columns().stream()
                .filter(other -> other.id() == column.id())
                .findFirst();
    }
}
