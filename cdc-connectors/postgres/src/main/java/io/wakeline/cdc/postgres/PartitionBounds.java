package io.wakeline.cdc.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.ValueOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Turns a partition's definition into {@link Bounds}, and bounds into SQL. It uses only conditions that every target
 * evaluates alike: a list of values that are equal exactly when their texts are, or a range of numbers or times. If a
 * level of partitioning cannot be expressed that way, the parent's bounds are used.
 */
final class PartitionBounds {
    private static final String VALUE = "'(?:[^']++|'')*+'|[^,' ()]++";
    private static final Pattern VALUES = Pattern.compile(VALUE);
    private static final Pattern RANGE =
            Pattern.compile("FOR VALUES FROM \\((" + VALUE + ")\\) TO \\((" + VALUE + ")\\)");
    private static final String LIST = "FOR VALUES IN (";

    private PartitionBounds() {}

    /** {@code key} is the column that the parent is partitioned by. Its id in the result is its column number. */
    static Bounds within(Bounds parent, Attribute key, String definition) {
        Column column = new Column(key.number(), key.name(), key.type(), true, null);
        ValueKind kind = key.type().kind();
        Matcher range = RANGE.matcher(definition);
        Optional<Bounds.Condition> condition = Optional.empty();
        if (range.matches() && ValueOrder.isKnown(kind)) {
            condition = Optional.of(new Bounds.Range(column, end(range.group(1), column), end(range.group(2), column)));
        } else if (definition.startsWith(LIST)
                && kind != ValueKind.DECIMAL
                && (ValueOrder.isKnown(kind) || kind == ValueKind.TEXT || kind == ValueKind.OTHER)) {
            List<String> values = VALUES.matcher(definition.substring(LIST.length()))
                    .results()
                    .map(MatchResult::group)
                    .toList();
            condition = values.contains("NULL")
                    ? condition
                    : Optional.of(new Bounds.OneOf(
                            column,
                            values.stream().map(value -> parse(value, column)).toList()));
        }
        return new Bounds(
                Stream.concat(parent.conditions().stream(), condition.stream()).toList());
    }

    /**
     * Replaces column numbers with the schema's column ids. Returns the whole table if old rows lack one of the
     * columns.
     */
    static Bounds in(SourceState.KnownTable table, Bounds numbered) {
        List<Bounds.Condition> conditions = new ArrayList<>();
        for (Bounds.Condition condition : numbered.conditions()) {
            Column old = condition.column();
            if (!table.shape().wholeRows() && !table.shape().identity().contains(old.id())) {
                return Bounds.ALL;
            }
            conditions.add(condition.on(new Column(table.idOffset() + old.id(), old.name(), old.type(), true, null)));
        }
        return new Bounds(conditions);
    }

    /** A condition that the planner can prune partitions by. */
    static String sql(Bounds bounds) {
        StringJoiner all = new StringJoiner(" and ").add("true");
        for (Bounds.Condition condition : bounds.conditions()) {
            String column = Database.quote(condition.column().name());
            if (condition instanceof Bounds.Range range) {
                all.add(column + " is not null");
                range.from().ifPresent(from -> all.add(column + " >= " + Literals.quoted(range.cell(from))));
                range.to().ifPresent(to -> all.add(column + " < " + Literals.quoted(range.cell(to))));
            } else {
                all.add(((Bounds.OneOf) condition)
                        .values().stream()
                                .map(condition::cell)
                                .map(Literals::quoted)
                                .collect(Collectors.joining(", ", column + " in (", ")")));
            }
        }
        return all.toString();
    }

    private static Optional<Object> end(String literal, Column column) {
        return literal.matches("MINVALUE|MAXVALUE") ? Optional.empty() : Optional.of(parse(literal, column));
    }

    private static Object parse(String literal, Column column) {
        String text = literal.startsWith("'")
                ? literal.substring(1, literal.length() - 1).replace("''", "'")
                : literal;
        byte[] bytes = (column.type().kind() == ValueKind.BOOLEAN ? text.substring(0, 1) : text).getBytes(UTF_8);
        RowBuilder row = new RowBuilder(
                TableSchema.builder("partition.bounds").columns(List.of(column)).build());
        PgTypes.parserOf(column.type()).add(bytes, 0, bytes.length, row);
        return requireNonNull(row.build().cell(0).value());
    }
}
