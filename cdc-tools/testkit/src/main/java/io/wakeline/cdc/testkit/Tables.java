package io.wakeline.cdc.testkit;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Cell;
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

    /** Also writes what a database would send for it, if there is somewhere to write. */
    void apply(Step step, @Nullable ChangeWriter out) {
        Consumer<ChangeWriter> change;
        if (step instanceof Step.Create create) {
            schemas.put(create.schema().table(), create.schema());
            rows(create.schema().table()).clear();
            change = writer -> writer.startLoad(create.schema());
        } else if (step instanceof Step.Alter alter) {
            reshape(alter.schema());
            change = writer -> writer.alter(Row.empty(alter.schema()));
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
        return after == null
                ? writer -> writer.delete(beforeImage(old))
                : writer -> writer.update(
                        beforeImage(old), write.omitsLargeValues() ? withoutLargeValues(after, old) : after);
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

    private void reshape(TableSchema schema) {
        List<Row> before = List.copyOf(rows(schema.table()).values());
        schemas.put(schema.table(), schema);
        rows(schema.table()).clear();
        for (Row old : before) {
            Map<Integer, Cell> byId = new HashMap<>();
            old.forEach(cell -> byId.put(cell.column().id(), cell));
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
