package io.wakeline.cdc.logger.internal.registration;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Resolves a registration's column list and masks against a schema, and finds every way in which a value could leak.
 */
final class ColumnRules {
    private final TableSchema source;
    private final Admission admission;
    private final List<String> problems = new ArrayList<>();
    private final List<Column> listed;
    private final Map<Column, Mask> masks = new HashMap<>();

    ColumnRules(TableSchema source, Admission admission, @Nullable LoggedTable logged) {
        this.source = source;
        this.admission = admission;
        this.listed = list(logged);
        admission.definition().masks().forEach(this::mask);
        if (!admission.definition().masks().isEmpty()) {
            listed.stream()
                    .filter(column -> !masks.containsKey(column))
                    .forEach(column -> requireNoLeak(column, logged));
        }
    }

    /** In the source's order. */
    List<Column> listed() {
        return listed;
    }

    List<Integer> withheld() {
        Set<Column> kept = Set.copyOf(listed);
        return source.columns().stream()
                .filter(column -> !kept.contains(column))
                .map(Column::id)
                .toList();
    }

    Map<Column, Mask> masks() {
        return masks;
    }

    Column asLogged(Column column) {
        Mask mask = masks.isEmpty() ? null : masks.get(column);
        if (mask != null) {
            return mask.apply(column);
        }
        return masks.keySet().stream().anyMatch(column::mayBeMadeOf) ? column.withoutExpression() : column;
    }

    String problem() {
        return admission.definition().withholds() && listed.stream().anyMatch(column -> column.id() == Column.IN_DOUBT)
                ? "the source cannot tell which columns its " + (masks.isEmpty() ? "column list means" : "masks mean")
                : String.join("\n", problems);
    }

    private List<Column> list(@Nullable LoggedTable logged) {
        List<String> names = admission.definition().columns();
        if (names.isEmpty()) {
            return source.columns();
        }
        Set<Column> chosen = new HashSet<>();
        names.forEach(name -> find(name, "lists. Fix the column list").ifPresent(chosen::add));
        for (Column column : source.columns()) {
            if (identifies(column) && chosen.add(column)) {
                problems.add("Registration " + admission.registration() + " leaves out " + column.name()
                        + ", which identifies the rows of " + source.table() + ". Add it to the column list");
            }
            if (chosen.contains(column)
                    && logged != null
                    && logged.terms().columns().equals(names)
                    && logged.withheld().contains(column.id())) {
                problems.add("Column " + column.name() + " of " + source.table() + " was left out under another name. "
                        + "If it may be captured now, change the column list in any way, such as its order");
            }
        }
        return source.columns().stream().filter(chosen::contains).toList();
    }

    private void mask(String name, Mask mask) {
        Column column = find(name, "masks. If it was renamed, mask it under its new name")
                .filter(listed::contains)
                .orElse(null);
        if (column == null) {
            return;
        }
        String subject = "Column " + column.name() + " of " + source.table();
        if (masks.put(column, mask) != null) {
            problems.add(subject + " has two masks. Keep one");
        } else if (!mask.canBeApplied()) {
            problems.add(
                    subject
                            + " has a mask, whose key or function is never stored. Supply the logger's registrations, with their masks, here too");
        } else if (mask.isConstant() && identifies(column)) {
            problems.add(subject + " identifies its rows, so a constant cannot mask it. Use a keyed hash");
        }
    }

    private void requireNoLeak(Column column, @Nullable LoggedTable logged) {
        String subject = "Column " + column.name() + " of " + source.table();
        masks.keySet().stream()
                .filter(masked -> column.sent() && column.mayBeMadeOf(masked))
                .forEach(masked -> problems.add(subject + " is generated from the masked column " + masked.name()
                        + ". Mask it too, or leave it out with a column list"));
        Stream.ofNullable(logged)
                .flatMap(table -> table.schema().columns().stream())
                .filter(earlier -> earlier.id() == column.id()
                        && earlier.type().isMasked()
                        && !earlier.name().equals(column.name()))
                .forEach(earlier -> problems.add(subject + " was masked as " + earlier.name()
                        + ". Mask it under its new name too, or leave it out with a column list"));
    }

    private Optional<Column> find(String name, String advice) {
        Optional<Column> column = source.find(name);
        if (column.isEmpty()) {
            problems.add("Table " + source.table() + " has no column " + name + ", which registration "
                    + admission.registration() + " " + advice);
        }
        return column;
    }

    private boolean identifies(Column column) {
        return source.key().contains(column.name()) || source.identity().contains(column.name());
    }
}
