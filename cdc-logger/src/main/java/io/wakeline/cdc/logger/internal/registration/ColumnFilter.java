package io.wakeline.cdc.logger.internal.registration;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.LoggedTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Applies a registration's column list to one schema. It fails closed: if the list does not fit, it passes nothing. */
public final class ColumnFilter {
    private final List<String> problems = new ArrayList<>();
    private final List<Integer> withheld;
    private final boolean inDoubt;
    private final TableSchema schema;
    private final int[] kept;
    private final @Nullable RowBuilder builder;

    /** The row has the source's schema, and what existing rows hold in its new columns. */
    public ColumnFilter(Row backfill, Admission admission, @Nullable LoggedTable logged) {
        TableSchema source = backfill.schema();
        List<String> list = admission.columns();
        Set<Column> listed = new HashSet<>(list.isEmpty() ? source.columns() : List.of());
        for (String name : list) {
            source.find(name)
                    .ifPresentOrElse(
                            listed::add,
                            () -> problems.add(
                                    "Table " + source.table() + " has no column " + name + ", which registration "
                                            + admission.registration() + " lists. Mend the column list"));
        }
        for (Column column : source.columns()) {
            boolean identifies =
                    source.key().contains(column.name()) || source.identity().contains(column.name());
            if (identifies && listed.add(column)) {
                problems.add("Registration " + admission.registration() + " leaves out " + column.name()
                        + ", which identifies the rows of " + source.table() + ". Add it to the column list");
            }
            if (listed.contains(column)
                    && logged != null
                    && logged.columnList().equals(list)
                    && logged.withheld().contains(column.id())) {
                problems.add("Column " + column.name() + " of " + source.table() + " was left out under another name. "
                        + "If it may be captured now, change the column list in any way, such as its order");
            }
        }
        List<Column> columns =
                source.columns().stream().filter(listed::contains).toList();
        withheld = source.columns().stream()
                .filter(column -> !listed.contains(column))
                .map(Column::id)
                .toList();
        inDoubt = !list.isEmpty() && columns.stream().anyMatch(column -> column.id() == Column.IN_DOUBT);
        TableSchema filtered = source.toBuilder()
                .formerNames(logged == null ? List.of() : formerNames(logged.schema(), columns))
                .registration(admission.registration())
                .columns(columns)
                .build();
        schema = withBackfill(
                filtered,
                backfill,
                logged == null ? Row.empty(filtered) : logged.schema().backfill());
        kept = columns.stream()
                .mapToInt(column -> source.indexOf(column.name()))
                .toArray();
        builder = withheld.isEmpty() ? null : new RowBuilder(schema);
    }

    /** Why nothing may be written; empty if the list fits. */
    public String problem() {
        return inDoubt ? "the source cannot tell which columns its column list means" : String.join("\n", problems);
    }

    /** The schema as it is logged. */
    public TableSchema schema() {
        return schema;
    }

    public List<Integer> withheld() {
        return withheld;
    }

    private static List<TableSchema.FormerName> formerNames(TableSchema before, List<Column> now) {
        Function<Column, TableSchema.FormerName> nameOf =
                column -> new TableSchema.FormerName(column.id(), column.name());
        Set<TableSchema.FormerName> names = new LinkedHashSet<>(before.formerNames());
        before.columns().stream()
                .filter(column -> column.id() != Column.IN_DOUBT)
                .map(nameOf)
                .forEach(names::add);
        now.stream().map(nameOf).forEach(names::remove);
        return List.copyOf(names);
    }

    /** A column keeps the value that it was added with, for as long as its type holds it. */
    private static TableSchema withBackfill(TableSchema schema, Row added, Row earlier) {
        if (added.isEmpty() && earlier.isEmpty()) {
            return schema;
        }
        Map<Integer, Cell> byId = new HashMap<>();
        for (Row row : List.of(earlier, added)) {
            for (Cell cell : row) {
                if (cell.hasValue() && cell.column().id() != Column.IN_DOUBT) {
                    byId.put(cell.column().id(), cell);
                }
            }
        }
        RowBuilder values = new RowBuilder(schema);
        for (Column column : schema.columns()) {
            Optional.ofNullable(byId.get(column.id()))
                    .filter(cell -> cell.column().type().widensTo(column.type()))
                    .ifPresentOrElse(cell -> values.add(cell.value()), values::addAbsent);
        }
        return schema.withBackfill(values.build());
    }

    public Row apply(Row row) {
        if (builder == null) {
            return row.as(schema);
        }
        for (int index : kept) {
            builder.addCell(row.cell(index));
        }
        return builder.build();
    }
}
