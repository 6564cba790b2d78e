package io.wakeline.cdc.testkit;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeWriter;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The rows of a test source at one point of its history. */
final class Tables {
    /** About where PostgreSQL moves a value that does not compress out of its row. */
    private static final int LARGE_VALUE = 2000;

    private final Map<TableName, TableSchema> schemas = new TreeMap<>();
    private final Map<TableName, Map<Row, Row>> rows = new HashMap<>();

    static Tables after(List<TestSource.Committed> history) {
        Tables tables = new Tables();
        history.forEach(transaction -> transaction.steps().forEach(step -> tables.apply(step, null)));
        return tables;
    }

    static Row keyOf(Row row) {
        return Row.of(
                keySchema(row.schema()),
                row.schema().key().stream().map(row::cell).toArray());
    }

    static TableSchema keySchema(TableSchema schema) {
        return schema.toBuilder().identity(List.of(), "").build().keySchema();
    }

    Collection<TableSchema> schemas() {
        return schemas.values();
    }

    TableSchema schema(TableName table) {
        return Optional.ofNullable(schemas.get(table))
                .orElseThrow(() -> new WakelineException("There is no table " + table + ". Call createTable first"));
    }

    Map<Row, Row> rows(TableName table) {
        return rows.computeIfAbsent(schema(table).table(), name -> new LinkedHashMap<>());
    }

    /** Applies the step and, if there is a writer, writes what a database would send for it. */
    void apply(Step step, @Nullable ChangeWriter out) {
        Consumer<ChangeWriter> change;
        if (step instanceof Step.Create create) {
            schemas.put(create.schema().table(), create.schema());
            rows(create.schema().table()).clear();
            change = writer -> writer.startLoad(create.schema());
        } else if (step instanceof Step.Alter alter) {
            reshape(alter.backfill());
            change = writer -> writer.alter(alter.backfill());
        } else if (step instanceof Step.DropPartition drop) {
            rows(drop.table()).values().removeIf(drop.rows()::contains);
            change = writer -> writer.stale(drop.table(), drop.rows(), "a partition was dropped");
        } else if (step instanceof Step.Truncate truncate) {
            rows(truncate.table()).clear();
            change = writer -> writer.truncate(schema(truncate.table()));
        } else {
            change = write((Step.Write) step);
        }
        if (out != null) {
            change.accept(out);
        }
    }

    private Consumer<ChangeWriter> write(Step.Write write) {
        Map<Row, Row> table = rows(write.table());
        Row after = write.row();
        Row old = write.oldKey() == null ? null : table.remove(write.oldKey());
        if (write.oldKey() != null && old == null) {
            throw new WakelineException("Table " + write.table() + " has no row with the key " + write.oldKey());
        }
        if (after != null && table.put(keyOf(after), old == null ? after : after.over(old)) != null) {
            throw new WakelineException("Table " + write.table() + " already has a row with the key " + keyOf(after));
        }
        if (old == null) {
            return writer -> writer.insert(requireNonNull(after));
        }
        Row now = after == null ? null : after.over(old);
        boolean cascades = cascade(old, now);
        return writer -> {
            if (after == null) {
                writer.delete(beforeImage(old));
            } else {
                writer.update(beforeImage(old), write.omitsLargeValues() ? withoutLargeValues(after, old) : after);
            }
            if (cascades) {
                writer.cascade(old, now);
            }
        };
    }

    /**
     * Applies cascades to a parent row's children without logging them, as MySQL does. Returns whether any table has a
     * cascade from the parent's table.
     */
    private boolean cascade(Row parent, @Nullable Row updated) {
        boolean found = false;
        for (TableSchema child : schemas.values()) {
            for (Cascade key : Iterables.filter(
                    child.cascades(), key -> key.parent().equals(parent.schema().table()))) {
                found = true;
                for (Row row : List.copyOf(rows(child.table()).values())) {
                    Optional<Row> next = cascaded(row, key, parent, updated);
                    if (!next.equals(Optional.of(row))) {
                        rows(child.table()).remove(keyOf(row));
                        next.ifPresent(changed -> rows(child.table()).put(keyOf(changed), changed));
                    }
                }
            }
        }
        return found;
    }

    private static Optional<Row> cascaded(Row child, Cascade key, Row parent, @Nullable Row updated) {
        List<String> columns = key.columnsIn(child.schema()).orElseThrow().stream()
                .map(Column::name)
                .toList();
        List<@Nullable Object> referred =
                key.parentColumns().stream().map(parent::value).toList();
        Cascade.Action action = updated == null ? key.onDelete() : key.onUpdate();
        if (action == Cascade.Action.NONE
                || !columns.stream().map(child::value).toList().equals(referred)
                || (updated != null
                        && key.parentColumns().stream()
                                .map(updated::value)
                                .toList()
                                .equals(referred))) {
            return Optional.of(child);
        } else if (updated == null && action == Cascade.Action.FOLLOW) {
            return Optional.empty();
        }
        Row changed = child;
        for (int index = 0; index < columns.size(); index++) {
            changed = changed.with(
                    columns.get(index),
                    updated == null || action == Cascade.Action.SET_NULL
                            ? null
                            : updated.value(key.parentColumns().get(index)));
        }
        return Optional.of(changed);
    }

    private static Row withoutLargeValues(Row after, Row old) {
        RowBuilder image = new RowBuilder(after.schema());
        for (Cell cell : after) {
            String name = cell.column().name();
            boolean large = cell.hasValue()
                    && !cell.isSpecial()
                    && Set.of(ValueKind.TEXT, ValueKind.OTHER, ValueKind.BYTES).contains(cell.kind())
                    && cell.byteLength() > LARGE_VALUE;
            if (large && cell.sameAs(old.cell(name)) && !after.schema().key().contains(name)) {
                image.addAbsent();
            } else {
                image.addCell(cell);
            }
        }
        return image.build();
    }

    private static Row beforeImage(Row old) {
        List<String> identity = old.schema().identity();
        RowBuilder image = new RowBuilder(old.schema());
        for (Cell cell : old) {
            if (identity.isEmpty() || identity.contains(cell.column().name())) {
                image.addCell(cell);
            } else {
                image.addAbsent();
            }
        }
        return image.build();
    }

    private void reshape(Row backfill) {
        TableSchema schema = backfill.schema();
        List<Row> before = List.copyOf(rows(schema.table()).values());
        schemas.put(schema.table(), schema);
        rows(schema.table()).clear();
        for (Row old : before) {
            Map<Integer, Cell> byId = new HashMap<>();
            Iterables.filter(Iterables.concat(backfill, old), Cell::isPresent)
                    .forEach(cell -> byId.put(cell.column().id(), cell));
            Row row = Row.of(
                    schema,
                    schema.columns().stream()
                            .map(column -> Optional.ofNullable(byId.get(column.id()))
                                    .map(Cell::value)
                                    .orElse(null))
                            .toArray());
            rows(schema.table()).put(keyOf(row), row);
        }
    }
}
