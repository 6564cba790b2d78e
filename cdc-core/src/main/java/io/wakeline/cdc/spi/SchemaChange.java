package io.wakeline.cdc.spi;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What has happened to a table's columns, for a {@link TableSink.Altering} sink. The key stays on its columns and keeps their kinds.
 * A column that keeps its {@linkplain Column#id id} has the same type or a wider one.
 *
 * @param backfill a row of the new schema, with what the rows that exist hold in new columns. A cell that is not present means NULL
 */
public record SchemaChange(TableSchema before, Row backfill) {
    /** The new schema. */
    public TableSchema after() {
        return backfill.schema();
    }

    /** The columns that go. Drop them first, since another may take the name. */
    public List<Column> dropped() {
        return before.columns().stream()
                .filter(old -> sameIn(after(), old).isEmpty())
                .toList();
    }

    /** The new name of each renamed column, under its old one. Two columns may swap their names. */
    public Map<String, String> renamed() {
        Map<String, String> names = new LinkedHashMap<>();
        before.columns()
                .forEach(old -> sameIn(after(), old)
                        .filter(now -> !now.name().equals(old.name()))
                        .ifPresent(now -> names.put(old.name(), now.name())));
        return names;
    }

    /** The columns that have another type, as they are now. */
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

    /** What a column of the new schema was. Empty if it is new. */
    public Optional<Column> earlier(Column column) {
        return sameIn(before, column);
    }

    private static Optional<Column> sameIn(TableSchema schema, Column column) {
        return schema.columns().stream()
                .filter(other -> other.id() == column.id())
                .findFirst();
    }
}
