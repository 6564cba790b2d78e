package io.wakeline.cdc.mysql;

import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The parent rows that the current statement has deleted. A DELETE that names a parent and its child also logs some of
 * the child's rows after the parent's, although the cascade has removed them by then.
 */
final class StatementDeletes {
    private static final int MOST_KEYS = 50_000;

    /** Whether a cascade has already removed the row of a logged delete. */
    enum Verdict {
        NEW,
        CASCADED_ALREADY,
        UNKNOWN
    }

    private record Key(Cascade cascade, List<String> values) {}

    private final Set<TableName> parents = new HashSet<>();
    private final Set<Key> keys = new HashSet<>();

    /** Takes a parent's deleted row. */
    void add(Row parent, CascadeGraph graph) {
        TableName table = parent.schema().table();
        parents.add(table);
        if (keys.size() < MOST_KEYS) {
            graph.deletingFrom(table)
                    .forEach(cascade -> keyOf(
                                    cascade,
                                    parent,
                                    cascade.parentColumns().stream()
                                            .flatMap(name -> parent.schema().find(name).stream())
                                            .toList())
                            .ifPresent(keys::add));
        }
    }

    Verdict of(Row child, CascadeGraph graph) {
        if (parents.isEmpty()) {
            return Verdict.NEW;
        }
        TableSchema schema = child.schema();
        if (schema.cascades().stream()
                .flatMap(cascade ->
                        cascade.columnsIn(schema).flatMap(columns -> keyOf(cascade, child, columns)).stream())
                .anyMatch(keys::contains)) {
            return Verdict.CASCADED_ALREADY;
        }
        // A keyless row is matched on all its columns, so an ON DELETE SET NULL that changed one of them also matters.
        return parents.stream()
                        .filter(parent -> !parent.equals(schema.table()))
                        .map(parent -> schema.keyless() ? graph.below(parent) : graph.deletedWith(parent))
                        .anyMatch(reached -> reached.contains(schema.table()))
                ? Verdict.UNKNOWN
                : Verdict.NEW;
    }

    /** An insert or an update, as by a trigger or a REPLACE, may bring a deleted key back. */
    void written(TableName table) {
        if (parents.contains(table)) {
            keys.clear();
        }
    }

    void endStatement() {
        parents.clear();
        keys.clear();
    }

    private static Optional<Key> keyOf(Cascade cascade, Row row, List<Column> columns) {
        List<Cell> cells =
                columns.stream().map(column -> row.cell(column.name())).toList();
        return cells.size() == cascade.columns().size() && cells.stream().allMatch(Cell::hasValue)
                ? Optional.of(new Key(cascade, cells.stream().map(Cell::asText).toList()))
                : Optional.empty();
    }
}
