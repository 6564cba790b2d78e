package io.wakeline.cdc;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Tests rows against a map's {@code where} conditions. Columns are looked up and values parsed once, for one schema of
 * the table.
 */
final class RowFilter {
    private record Test(int index, Predicate<Cell> holds) {}

    private final TableSchema logged;
    private final String map;
    private final List<Test> tests = new ArrayList<>();
    private final List<String> problems = new ArrayList<>();

    /** Whether a condition fails for every row, because this schema predates its column. */
    private boolean rejectsAll;

    /** Whether another column has taken the name of one that a condition was on. */
    private boolean hasMoved;

    RowFilter(ColumnNames names, List<RowCondition> conditions, String map) {
        this.logged = names.logged();
        this.map = map;
        for (RowCondition condition : conditions) {
            Column column = names.followed(condition.column()).orElse(null);
            Optional<String> misfit = column == null ? Optional.empty() : condition.misfit(column);
            if (!names.knows(condition.column())) {
                problems.add(condition.problem(map, ", but the log has " + logged));
            } else if (column == null) {
                rejectsAll |= !condition.allowsNull();
            } else if (misfit.isPresent()) {
                problems.add(condition.problem(map, " of " + logged.table() + ", " + misfit.get()));
            } else {
                tests.add(new Test(logged.indexOf(column.name()), condition.testFor(column.type())));
                hasMoved |= logged.formerNames().stream()
                        .anyMatch(former ->
                                former.name().equalsIgnoreCase(condition.column()) && former.id() != column.id());
            }
        }
    }

    List<String> problems() {
        return problems;
    }

    /** Returns an error message if before images lack a column that is needed to filter updates and deletes. */
    Optional<String> missingBeforeImages() {
        return tests.stream()
                .map(test -> logged.columns().get(test.index()).name())
                .filter(name ->
                        !logged.identity().isEmpty() && !logged.identity().contains(name) && !logged.eventsOnly())
                .findFirst()
                .map(name -> "Map " + map + " has a condition on column " + name + ", but the source sends only "
                        + String.join(", ", logged.identity()) + " of the old rows of " + logged.table()
                        + ", so a row that stops matching would go unseen. " + Remedies.wholeRows(logged));
    }

    List<Integer> columnIds() {
        return tests.stream()
                .map(test -> logged.columns().get(test.index()).id())
                .toList();
    }

    boolean isEmpty() {
        return tests.isEmpty() && !rejectsAll;
    }

    /** False for a row that lacks a cell which a condition is on. */
    boolean selects(Row row) {
        for (Test test : tests) {
            Cell cell = row.cell(test.index());
            if (!cell.isPresent() || !test.holds().test(cell)) {
                return false;
            }
        }
        return !rejectsAll;
    }

    /** Returns whether this notice may make rows start or stop matching, without any change that reports it. */
    boolean isAffectedBy(TableNotice notice) {
        return (hasMoved && notice.kind() == TableNotice.Kind.SCHEMA)
                || tests.stream()
                        .anyMatch(test -> notice.backfill().cell(test.index()).isPresent());
    }
}
