package io.wakeline.cdc;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A subset of a table's rows, such as one partition or one tenant: the rows that satisfy every condition. Values have
 * the Java types of {@link Cell#value}. Only {@link IsNull} matches NULL, and it never appears in a logged notice.
 */
public record Bounds(List<Condition> conditions) {
    /** The whole table. */
    public static final Bounds ALL = new Bounds(List.of());

    /** A condition on the value of one column. */
    public sealed interface Condition {
        Column column();

        /** The same condition on another column. */
        Condition on(Column other);

        /** Returns whether a non-NULL value satisfies this condition. */
        boolean holds(Object value);

        /** Wraps a value in a cell of this condition's column. */
        default Cell cell(@Nullable Object value) {
            return Row.of(
                            TableSchema.builder("partition.bounds")
                                    .columns(List.of(column()))
                                    .build(),
                            value)
                    .cell(0);
        }
    }

    /** The column holds one of these values. */
    public record OneOf(Column column, List<Object> values) implements Condition {
        @Override
        public Condition on(Column other) {
            return new OneOf(other, values);
        }

        @Override
        public boolean holds(Object value) {
            return values.stream()
                    .anyMatch(each -> (each instanceof BigDecimal number && value instanceof BigDecimal other)
                            ? number.compareTo(other) == 0
                            : Objects.deepEquals(each, value));
        }

        @Override
        public String toString() {
            return values.stream()
                    .map(value -> cell(value).asText())
                    .collect(Collectors.joining(", ", column.name() + " in (", ")"));
        }
    }

    /**
     * The column's value is from {@code from} (inclusive) to {@code to} (exclusive), by {@link ValueOrder}. An empty
     * end is unbounded.
     */
    public record Range(Column column, Optional<Object> from, Optional<Object> to) implements Condition {
        @Override
        public Condition on(Column other) {
            return new Range(other, from, to);
        }

        @Override
        public boolean holds(Object value) {
            return from.filter(least -> ValueOrder.compare(value, least) < 0).isEmpty()
                    && to.filter(end -> ValueOrder.compare(value, end) >= 0).isEmpty();
        }

        @Override
        public String toString() {
            return from.map(value -> cell(value).asText() + " <= ").orElse("")
                    + column.name()
                    + to.map(value -> " < " + cell(value).asText()).orElse("");
        }
    }

    /** The column is NULL. */
    public record IsNull(Column column) implements Condition {
        @Override
        public Condition on(Column other) {
            return new IsNull(other);
        }

        @Override
        public boolean holds(Object value) {
            return false;
        }

        @Override
        public String toString() {
            return column.name() + " is null";
        }
    }

    public Bounds {
        conditions = List.copyOf(conditions);
    }

    /** Returns the intersection of these bounds and the other. */
    public Bounds and(Bounds other) {
        return new Bounds(
                Stream.concat(conditions.stream(), other.conditions.stream()).toList());
    }

    /** Returns whether these bounds cover the whole table. */
    public boolean isAll() {
        return conditions.isEmpty();
    }

    /** Returns whether the row has all the cells that {@link #contains} needs. */
    public boolean decides(Row row) {
        return conditions.stream()
                .allMatch(condition -> row.find(condition.column()).isPresent());
    }

    /** Returns whether the row satisfies every condition. False if the row lacks a cell that a condition needs. */
    public boolean contains(Row row) {
        for (Condition condition : conditions) {
            Cell cell = row.find(condition.column()).orElse(null);
            if (cell == null
                    || !(cell.isNull() ? condition instanceof IsNull : condition.holds(requireNonNull(cell.value())))) {
                return false;
            }
        }
        return true;
    }

    /**
     * Returns these bounds with their columns named as in the given schema. Empty if the schema lacks one of the
     * columns, or has it with another value kind.
     */
    public Optional<Bounds> in(TableSchema schema) {
        List<Condition> renamed = new ArrayList<>();
        for (Condition condition : conditions) {
            schema.columns().stream()
                    .filter(condition.column()::isSameAs)
                    .findFirst()
                    .ifPresent(column -> renamed.add(condition.on(column)));
        }
        return renamed.size() == conditions.size() ? Optional.of(new Bounds(renamed)) : Optional.empty();
    }

    /** Returns a description such as {@code region in (north) and 2026-01-01 <= day < 2026-02-01}. */
    @Override
    public String toString() {
        return isAll() ? "all rows" : conditions.stream().map(Object::toString).collect(Collectors.joining(" and "));
    }
}
