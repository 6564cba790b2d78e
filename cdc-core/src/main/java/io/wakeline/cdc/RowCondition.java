package io.wakeline.cdc;

import com.google.common.collect.Streams;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A condition on one column of a row, for {@link ExtractionMap#where(RowCondition)}. Immutable.
 *
 * <p>A value is given in its Java type or as text, and is compared by the column's type: 1.5 equals 1.50, and text must
 * match exactly, whatever the column's collation. A date stands for its midnight, in UTC if the column has a zone.
 */
public final class RowCondition {
    private final String column;
    private final Set<String> values;
    private final boolean allowsNull;
    private final Optional<String> from;
    private final Optional<String> to;
    private final String place;

    private RowCondition(
            String column,
            Set<String> values,
            boolean allowsNull,
            Optional<String> from,
            Optional<String> to,
            String place) {
        if (values.isEmpty() && !allowsNull && from.isEmpty() && to.isEmpty()) {
            throw new ConfigurationException("The condition on column " + column
                    + " has no value. Give one, a list, or a range with 'from' and 'to'");
        }
        this.column = column;
        this.values = values;
        this.allowsNull = allowsNull;
        this.from = from;
        this.to = to;
        this.place = place;
    }

    /** Matches rows in which the column holds one of these values. A null among them stands for NULL. */
    public static RowCondition oneOf(String column, Collection<? extends @Nullable Object> values) {
        return new RowCondition(
                column,
                values.stream().flatMap(value -> textOf(value).stream()).collect(Collectors.toCollection(TreeSet::new)),
                values.stream().anyMatch(Objects::isNull),
                Optional.empty(),
                Optional.empty(),
                "");
    }

    /** Matches rows in which the column is NULL. */
    public static RowCondition isNull(String column) {
        return new RowCondition(column, Set.of(), true, Optional.empty(), Optional.empty(), "");
    }

    /**
     * Matches rows in which the column's value is from {@code from} (inclusive) to {@code to} (exclusive). A null end
     * is unbounded.
     */
    public static RowCondition range(String column, @Nullable Object from, @Nullable Object to) {
        return new RowCondition(column, Set.of(), false, textOf(from), textOf(to), "");
    }

    /** Returns a copy whose errors are reported with this location, such as a line of a file. */
    public RowCondition declaredAt(String newPlace) {
        return new RowCondition(column, values, allowsNull, from, to, newPlace);
    }

    String column() {
        return column;
    }

    /**
     * Returns a value that is equal for equivalent conditions. It contains the condition's values, so keep it out of
     * messages.
     */
    List<Object> meaning() {
        return List.of(
                column,
                values.stream().map(value -> value.length() + ":" + value).toList(),
                allowsNull,
                from,
                to);
    }

    String problem(String map, String what) {
        return (place.isEmpty() ? "" : place + ": ") + "Map " + map + " has a condition on column " + column + what;
    }

    /** Returns why this condition cannot apply to the column, worded as the end of a sentence. Quotes no value. */
    Optional<String> misfit(Column of) {
        ColumnType type = of.type();
        List<String> texts =
                Streams.concat(values.stream(), from.stream(), to.stream()).toList();
        List<String> labels = labelsOf(of);
        if (type.isMasked() || !of.sent()) {
            return Optional.of(
                    type.isMasked() ? "which is masked" : "which is generated, so that the source does not send it");
        } else if (isRange()
                && !ValueOrder.isKnown(type.kind())
                && type.kind() != ValueKind.FLOAT32
                && type.kind() != ValueKind.FLOAT64) {
            return Optional.of(
                    "which is " + type
                            + ". A range needs numbers, times or UUIDs, since databases sort text differently. List the values instead");
        } else if (texts.stream()
                .anyMatch(text -> ValueTexts.parse(type, text)
                        .filter(value -> isRange() || ValueTexts.fits(type, value))
                        .isEmpty())) {
            return Optional.of("which is " + type + ", and cannot hold a value that is given for it"
                    + (type.kind() == ValueKind.INSTANT
                            ? ". Write a time with its zone, as in 2026-01-05T10:00:00Z"
                            : ""));
        } else if (!labels.isEmpty() && !labels.containsAll(texts)) {
            return Optional.of("whose labels are: " + String.join(", ", labels));
        } else if (from.isPresent()
                && to.isPresent()
                && ValueOrder.compare(parsed(type, from.get()), parsed(type, to.get())) >= 0) {
            return Optional.of("and its range is empty. 'to' is exclusive, so it must be greater than 'from'");
        }
        return Optional.empty();
    }

    boolean allowsNull() {
        return allowsNull;
    }

    /** Tests cells that are present. The column must have no {@link #misfit}. */
    Predicate<Cell> testFor(ColumnType type) {
        Set<Object> wanted = values.stream().map(text -> parsed(type, text)).collect(Collectors.toSet());
        Object least = from.map(text -> parsed(type, text)).orElse(null);
        Object end = to.map(text -> parsed(type, text)).orElse(null);
        Predicate<Object> test = !isRange()
                ? wanted::contains
                : value -> (least == null || compare(value, least) >= 0) && (end == null || compare(value, end) < 0);
        return cell -> cell.isNull() ? allowsNull : test.test(ValueTexts.of(cell));
    }

    /** MySQL's zero date comes before every other. */
    private static int compare(Object value, Object end) {
        return value instanceof SpecialValue special && special.text().startsWith("0000")
                ? -1
                : ValueOrder.compare(value, end);
    }

    private boolean isRange() {
        return from.isPresent() || to.isPresent();
    }

    /** Empty unless the column is known to be an enum. */
    private static List<String> labelsOf(Column column) {
        List<Declaration.Part> needs = column.declaration().needs();
        return needs.size() == 1
                        && needs.get(0).kind() == Declaration.Part.Kind.ENUM
                        && column.type().element().isEmpty()
                ? needs.get(0).members()
                : List.of();
    }

    private static Object parsed(ColumnType type, String text) {
        return ValueTexts.parse(type, text).orElseThrow();
    }

    private static Optional<String> textOf(@Nullable Object value) {
        return Optional.ofNullable(value)
                .map(given ->
                        given instanceof byte[] bytes ? Base64.getEncoder().encodeToString(bytes) : given.toString());
    }
}
