package io.wakeline.cdc.logger.internal.tables;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Logs the changes that cascading foreign keys make and the source does not report. A table with whole rows gets a
 * change for each row, which may cascade in turn. Any other table gets one notice. If the affected rows cannot be
 * determined, the table is marked stale.
 */
public record Cascades(EntryWriter out, CapturedTables tables, WholeRows wholeRows, boolean temporary) {
    /** Logs the cascades of a parent row that was updated or, if {@code after} is null, deleted. */
    public void from(Row before, @Nullable Row after) {
        for (TableSchema unlogged : tables.unloggedReferringTo(before.schema().table())) {
            markDescendantsStale(unlogged, new HashSet<>(), false);
        }
        for (TableName name : tables.referringTo(before.schema().table())) {
            for (Cascade cascade : tables.require(name).schema().cascades()) {
                Cascade.Action action = after == null ? cascade.onDelete() : cascade.onUpdate();
                if (cascade.parent().equals(before.schema().table()) && action != Cascade.Action.NONE) {
                    apply(tables.require(name), cascade, action, before, after);
                }
            }
        }
    }

    private void apply(LoggedTable table, Cascade cascade, Cascade.Action action, Row before, @Nullable Row after) {
        List<Cell> old = cells(before, cascade);
        List<Cell> now = after == null ? List.of() : cells(after.over(before), cascade);
        boolean known = old.size() == cascade.columns().size();
        boolean unchanged = after != null
                && known
                && IntStream.range(0, old.size())
                        .allMatch(index -> old.get(index).sameAs(now.get(index)));
        if (unchanged || old.stream().anyMatch(Cell::isNull)) {
            return;
        }
        List<Column> columns = cascade.columnsIn(table.schema()).orElse(List.of());
        boolean deletes = after == null && action == Cascade.Action.FOLLOW;
        if (temporary) {
            // Its consumers are caches, and the load that follows clears them.
            markStale(table, "its foreign key " + cascade.name() + " has cascaded");
        } else if (!known
                || columns.isEmpty()
                || isWithheld(cascade)
                || IntStream.range(0, old.size())
                        .anyMatch(index -> !isComparable(
                                old.get(index),
                                columns.get(index),
                                cascade.matches().get(index)))
                || now.stream().anyMatch(Cascades::endsWithSpace)) {
            markStale(
                    table,
                    "its foreign key " + cascade.name()
                            + " has cascaded, by values that the log may not or cannot hold");
        } else if (!deletes
                && table.schema().columns().stream()
                        .anyMatch(generated -> columns.stream().anyMatch(generated::mayBeMadeOf))) {
            markStale(table, "its foreign key " + cascade.name() + " has cascaded into a generated column");
        } else if (invalidatesLoad(table, columns, deletes)) {
            markStale(table, "its foreign key " + cascade.name() + " has cascaded during its load");
        } else {
            List<@Nullable Cell> set = new ArrayList<>(columns.size());
            IntStream.range(0, columns.size())
                    .forEach(index -> set.add(action == Cascade.Action.FOLLOW && !deletes ? now.get(index) : null));
            log(
                    table,
                    cascade,
                    rowOf(table.schema(), columns, old),
                    deletes ? Row.empty(table.schema()) : rowOf(table.schema(), columns, set));
        }
    }

    private void log(LoggedTable table, Cascade cascade, Row sought, Row set) {
        if (table.schema().wholeRows()) {
            wholeRows.changelog(table).cascade(cascade, sought, set, this::from);
        } else if (!table.stale() && !table.schema().eventsOnly()) {
            List<Bounds.Condition> conditions = cascade.columnsIn(table.schema()).orElseThrow().stream()
                    .<Bounds.Condition>map(column -> new Bounds.OneOf(
                            column,
                            List.of(requireNonNull(sought.cell(column.name()).value()))))
                    .toList();
            out.cascade(table, new Bounds(conditions), set);
        }
        if (!WholeRows.hasEveryRow(table)) {
            markDescendantsStale(
                    table.schema().toBuilder()
                            .cascades(List.of(narrowed(cascade, set)))
                            .build(),
                    new HashSet<>(),
                    set.isEmpty());
        }
    }

    /** Outside ASCII, a target cannot know which letters the source's collation treats as equal. */
    private static boolean isComparable(Cell value, Column column, Cascade.Match match) {
        return value.kind() == column.type().kind()
                && !endsWithSpace(value)
                && (!match.ignoresCase() || Cascade.Match.isPlain(value.asText()));
    }

    /** A fixed-length column would drop the trailing space. */
    private static boolean endsWithSpace(Cell cell) {
        return cell.hasValue() && cell.kind() == ValueKind.TEXT && cell.asText().endsWith(" ");
    }

    /** Returns the foreign key reduced to the one action that it has just performed. */
    private static Cascade narrowed(Cascade cascade, Row set) {
        return new Cascade(
                cascade.name(),
                set.isEmpty() ? List.of() : cascade.columns(),
                cascade.parent(),
                cascade.parentColumns(),
                set.isEmpty() ? Cascade.Action.FOLLOW : Cascade.Action.NONE,
                Cascade.Action.NONE,
                List.of(),
                false);
    }

    /**
     * Whether the cascade invalidates the table's load: rows may cross the cursor, wait in a spool, or be in a store
     * that consumers do not follow yet.
     */
    private static boolean invalidatesLoad(LoggedTable table, List<Column> columns, boolean deletes) {
        List<String> key = table.schema().key();
        return table.load()
                .filter(load -> key.isEmpty()
                        || (load.isForStore() && !table.schema().wholeRows())
                        || (!deletes && columns.stream().map(Column::name).anyMatch(key::contains)))
                .isPresent();
    }

    /** A notice must not reveal a value that the parent's masks or column list hide. */
    private boolean isWithheld(Cascade cascade) {
        LoggedTable parent = tables.find(cascade.parent());
        return parent == null
                ? tables.registrations()
                        .admit(cascade.parent())
                        .filter(admission -> admission.definition().withholds())
                        .isPresent()
                : cascade.parentColumns().stream()
                        .anyMatch(name -> parent.schema()
                                .find(name)
                                .filter(column -> !column.type().isMasked())
                                .isEmpty());
    }

    private void markStale(LoggedTable table, String reason) {
        if (!table.schema().eventsOnly()) {
            tables.markStale(table.name(), LoadCause.SOURCE, reason);
        }
        markDescendantsStale(table.schema(), new HashSet<>(), false);
    }

    /**
     * Marks stale the tables that a cascade reaches through this parent. A missed delete leaves only orphans, so a load
     * with whole rows continues, and a later comparison, which can follow every cascade, removes them.
     */
    private void markDescendantsStale(TableSchema parent, Set<TableName> seen, boolean byDelete) {
        tables.unloggedReferringTo(parent.table()).stream()
                .filter(child -> seen.add(child.table()))
                .forEach(child -> markDescendantsStale(child, seen, byDelete));
        for (TableName name : tables.referringTo(parent.table())) {
            LoggedTable table = tables.require(name);
            TableSchema child = table.schema();
            if (child.cascades().stream()
                            .anyMatch(
                                    cascade -> cascade.parent().equals(parent.table()) && cascade.continuesFrom(parent))
                    && seen.add(name)) {
                String reason = "a cascade has reached it through " + parent.table()
                        + ", whose rows the row store did not have";
                if (byDelete && child.wholeRows() && table.load().isPresent()) {
                    tables.want(table, table.loads().withStalePart(Bounds.ALL, reason));
                } else if (!child.eventsOnly()) {
                    tables.markStale(name, LoadCause.SOURCE, reason);
                }
                markDescendantsStale(child, seen, byDelete);
            }
        }
    }

    private static List<Cell> cells(Row parent, Cascade cascade) {
        return cascade.parentColumns().stream()
                .flatMap(name -> parent.schema().find(name).stream())
                .map(column -> parent.cell(column.name()))
                .filter(Cell::isPresent)
                .toList();
    }

    private static Row rowOf(TableSchema schema, List<Column> columns, List<? extends @Nullable Cell> cells) {
        RowBuilder row = new RowBuilder(schema);
        for (Column column : schema.columns()) {
            int index = columns.indexOf(column);
            Cell cell = index < 0 ? null : cells.get(index);
            RowBuilder unused = index < 0 ? row.addAbsent() : cell == null ? row.addNull() : row.addCell(cell);
        }
        return row.build();
    }
}
