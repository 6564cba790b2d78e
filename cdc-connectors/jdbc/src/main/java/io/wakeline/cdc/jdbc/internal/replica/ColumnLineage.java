package io.wakeline.cdc.jdbc.internal.replica;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;

/**
 * Matches the columns of a table's new schema with those of its previous schema, and with the target's actual columns.
 */
final class ColumnLineage {
    private final TableSchema before;
    private final TableSchema after;
    private final TargetTable actual;

    /** Maps each surviving column to its previous definition. */
    private final Map<Column, Column> predecessors = new HashMap<>();

    ColumnLineage(TableSchema before, TableSchema after, TargetTable actual) {
        this.before = before;
        this.after = after;
        this.actual = actual;
    }

    /** Matches by id only, for when the existing rows are kept. */
    void matchByIds() {
        match((old, column) -> old.id() == column.id());
    }

    /** Matches by id or by name, for when a load replaces the rows. */
    void matchForLoad() {
        // First match the columns that were renamed to a free name. Key columns are matched by name, so that the table
        // can be kept. So are two columns that swapped names, since the user may have swapped them in the target too.
        for (int matched = -1; matched < predecessors.size(); ) {
            matched = predecessors.size();
            match((old, column) ->
                    isSame(old, column) && isFree(column.name()) && !after.key().contains(old.name()));
        }
        match((old, column) -> old.name().equals(column.name()));
        match(ColumnLineage::isSame);
        predecessors
                .entrySet()
                .removeIf(each -> !each.getKey().sent()
                        && each.getValue().sent()
                        && !inTarget(each.getKey())
                                .filter(TargetColumn::generated)
                                .isPresent());
    }

    /** Treats a column as a new one. */
    void forget(Column column) {
        predecessors.remove(column);
    }

    boolean isEmpty() {
        return predecessors.isEmpty();
    }

    boolean survives(Column old) {
        return predecessors.containsValue(old);
    }

    Optional<Column> predecessorOf(Column column) {
        return Optional.ofNullable(predecessors.get(column));
    }

    /** Returns the columns to rename in the target, ordered so that each new name is free when it is needed. */
    List<Column> renamed() {
        List<Column> ordered = new ArrayList<>();
        List<Column> waiting = after.columns().stream()
                .filter(column ->
                        isKept(column) && !inTarget(column).orElseThrow().name().equals(column.name()))
                .collect(Collectors.toCollection(ArrayList::new));
        while (!waiting.isEmpty()) {
            // MariaDB and SQLite ignore letter case in column names.
            Column next = withFreeName(waiting, String::equalsIgnoreCase)
                    .or(() -> withFreeName(waiting, String::equals))
                    .orElse(waiting.get(0));
            waiting.remove(next);
            ordered.add(next);
        }
        return ordered;
    }

    /**
     * Finds a column in the target as it was before the alteration, by its new or old name. Ignores a column of that
     * name that is about to be dropped.
     */
    Optional<TargetColumn> inTarget(Column column) {
        boolean nameWasAnothers = before.columns().stream()
                .anyMatch(old -> old.name().equals(column.name())
                        && !old.equals(predecessors.get(column))
                        && !hasMovedAway(old));
        Optional<TargetColumn> underOldName =
                Optional.ofNullable(predecessors.get(column)).flatMap(old -> actual.column(old.name()));
        return nameWasAnothers ? underOldName : actual.column(column.name()).or(() -> underOldName);
    }

    boolean isKept(Column column) {
        return predecessors.containsKey(column) && inTarget(column).isPresent();
    }

    Column was(Column column) {
        return requireNonNull(predecessors.get(column));
    }

    boolean keyStays() {
        List<String> formerNames = after.key().stream()
                .map(key -> Optional.ofNullable(predecessors.get(after.find(key).orElseThrow()))
                        .map(Column::name)
                        .orElse(""))
                .toList();
        return before.key().equals(formerNames)
                && (formerNames.isEmpty() || before.deferrableKey() == after.deferrableKey());
    }

    /**
     * Whether the target already has this column under its new name, as after an interrupted run with non-transactional
     * DDL.
     */
    private boolean hasMovedAway(Column old) {
        return predecessors.entrySet().stream()
                .anyMatch(each -> each.getValue().equals(old)
                        && before.find(each.getKey().name()).isEmpty()
                        && actual.column(each.getKey().name()).isPresent());
    }

    private Optional<Column> withFreeName(List<Column> waiting, BiPredicate<String, String> same) {
        return waiting.stream()
                .filter(column -> waiting.stream()
                        .noneMatch(other ->
                                !other.equals(column) && same.test(was(other).name(), column.name())))
                .findFirst();
    }

    private void match(BiPredicate<Column, Column> same) {
        for (Column column : after.columns()) {
            before.columns().stream()
                    .filter(old -> same.test(old, column) && !predecessors.containsValue(old))
                    .findFirst()
                    .ifPresent(old -> predecessors.putIfAbsent(column, old));
        }
    }

    private boolean isFree(String name) {
        return before.find(name)
                .map(predecessors::containsValue)
                .orElse(actual.column(name).isEmpty());
    }

    private static boolean isSame(Column old, Column column) {
        return old.id() == column.id() && old.id() != Column.IN_DOUBT;
    }
}
