package io.wakeline.cdc.jdbc.internal.replica;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.ValueOrder;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** The rows of a target table that lie within some bounds, such as a partition's. */
record PartitionRows(TargetTable table, String condition, List<Cell> parameters) {
    /** Returns empty if the target cannot select exactly the rows that the source would. */
    static Optional<PartitionRows> of(Bounds bounds, TargetTable table, Dialect dialect) {
        StringJoiner all = new StringJoiner(" and ").setEmptyValue("1 = 1");
        List<Cell> parameters = new ArrayList<>();
        for (Bounds.Condition condition : bounds.conditions()) {
            Optional<String> sql = table.column(condition.column().name())
                    .flatMap(column -> condition instanceof Bounds.Range range
                            ? range(range, column, dialect, parameters)
                            : Optional.of(
                                    condition instanceof Bounds.OneOf list
                                            ? oneOf(list, column, dialect, parameters)
                                            : dialect.quote(column.name()) + " is null"));
            if (sql.isEmpty()) {
                return Optional.empty();
            }
            all.add(sql.get());
        }
        try {
            parameters.forEach(dialect::text);
            return Optional.of(new PartitionRows(table, all.toString(), parameters));
        } catch (ValueRefusedException unfit) {
            return Optional.empty();
        }
    }

    void delete(Session session) throws SQLException {
        try (PreparedStatement statement = prepare(session, "delete", "")) {
            statement.executeUpdate();
        }
    }

    boolean exist(Session session) throws SQLException {
        try (PreparedStatement statement = prepare(session, "select 1", " limit 1");
                ResultSet any = statement.executeQuery()) {
            return any.next();
        }
    }

    /**
     * Prepares a statement on these rows. {@code start} goes before its {@code FROM}, and {@code end} after its
     * condition.
     */
    PreparedStatement prepare(Session session, String start, String end) throws SQLException {
        PreparedStatement statement = session.connection()
                .prepareStatement(start + " from " + table.only() + table.name() + " where " + condition + end);
        for (int index = 0; index < parameters.size(); index++) {
            session.dialect.bind(statement, index + 1, parameters.get(index));
        }
        return statement;
    }

    /** Adds an exact comparison for text, since the column's collation may treat other texts as equal. */
    private static String oneOf(Bounds.OneOf list, TargetColumn column, Dialect dialect, List<Cell> parameters) {
        List<Cell> cells = list.values().stream().map(list::cell).toList();
        String among = dialect.quote(column.name()) + " in ("
                + String.join(", ", Collections.nCopies(cells.size(), "?")) + ")";
        parameters.addAll(cells);
        if (ValueOrder.isKnown(list.column().type().kind())) {
            return among;
        }
        parameters.addAll(cells);
        return among + " and (" + String.join(" or ", Collections.nCopies(cells.size(), dialect.sameValue(column)))
                + ")";
    }

    /** Supports a time range only within the years 0 to 9999, whose texts sort the same in every database. */
    private static Optional<String> range(
            Bounds.Range range, TargetColumn column, Dialect dialect, List<Cell> parameters) {
        ValueKind kind = range.column().type().kind();
        List<Cell> ends = Stream.concat(range.from().stream(), range.to().stream())
                .map(range::cell)
                .toList();
        boolean isTime = kind == ValueKind.DATE || kind == ValueKind.TIMESTAMP || kind == ValueKind.INSTANT;
        if (ends.stream()
                .anyMatch(end -> isTime && !end.isSpecial() && !end.asText().matches("\\d{4}-.*"))) {
            return Optional.empty();
        }
        parameters.addAll(ends);
        return dialect.sortable(dialect.quote(column.name()), kind, column.type())
                .map(value -> {
                    String parameter =
                            dialect.sortable("?", kind, column.type()).orElseThrow();
                    return value + " is not null"
                            + (range.from().isPresent() ? " and " + value + " >= " + parameter : "")
                            + (range.to().isPresent() ? " and " + value + " < " + parameter : "");
                });
    }
}
