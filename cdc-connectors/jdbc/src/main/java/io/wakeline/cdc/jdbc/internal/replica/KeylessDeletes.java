package io.wakeline.cdc.jdbc.internal.replica;

import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Deletes many rows of a table with no key at once, since one statement per row might scan the table each time. Any
 * delete that it cannot do exactly is left for a single-row statement.
 */
final class KeylessDeletes {
    private static final int MAX_PARAMETERS = 30_000;
    private static final int MAX_ROWS = 1000;
    private static final int MAX_BYTES = 256 << 10;

    /**
     * The most surplus copies of a row to reinsert. With more copies than that, a single-row delete finds one quickly.
     */
    private static final int MAX_PUT_BACK = 100;

    private static final Set<ValueKind> WITHOUT_EQUALITY =
            Set.of(ValueKind.OTHER, ValueKind.FLOAT32, ValueKind.FLOAT64);

    /** The remaining work: deletes to run one by one, and inserts that restore the surplus copies that were deleted. */
    record Rest(List<Change> deletes, List<Change> inserts) {}

    private final Session session;
    private final Dialect dialect;
    private final TargetTable table;
    private final List<TargetColumn> columns;

    /** The columns are those by which a row is found. */
    KeylessDeletes(Session session, TargetTable table, List<TargetColumn> columns) {
        this.session = session;
        this.dialect = session.dialect;
        this.table = table;
        this.columns = columns;
    }

    /** Whether identical values always match with a plain {@code =}, which can use an index or a hash. */
    static boolean hasEquality(TargetColumn column) {
        return !WITHOUT_EQUALITY.contains(column.type().kind())
                || column.type().sourceName().matches("(?i)(long|medium)?text|uuid");
    }

    Rest run(List<Change> deletes) throws SQLException {
        ListMultimap<Row, Change> byRow = Multimaps.index(deletes, Change::before);
        Rest rest = new Rest(new ArrayList<>(), new ArrayList<>());
        Optional<Map<Row, Integer>> deleted = dialect.deleteCopies(
                session.connection(),
                table,
                columns,
                selectiveColumns(byRow.keySet()),
                Maps.transformValues(byRow.asMap(), Collection::size));
        if (deleted.isPresent()) {
            byRow.asMap()
                    .forEach((row, wanted) -> wanted.stream()
                            .skip(deleted.get().getOrDefault(row, 0))
                            .forEach(rest.deletes()::add));
            return rest;
        }
        List<Row> part = new ArrayList<>();
        long bytes = 0;
        for (Row row : byRow.keySet()) {
            if (!part.isEmpty()
                    && (bytes + row.size() > MAX_BYTES
                            || part.size() >= Math.min(MAX_ROWS, MAX_PARAMETERS / 2 / columns.size()))) {
                deleteEveryCopy(part, byRow, rest);
                part.clear();
                bytes = 0;
            }
            part.add(row);
            bytes += row.size();
        }
        deleteEveryCopy(part, byRow, rest);
        return rest;
    }

    /** Returns the columns that support {@code =} and have no NULL in these rows, if they are selective enough. */
    private List<TargetColumn> selectiveColumns(Set<Row> rows) {
        List<TargetColumn> plain = columns.stream()
                .filter(column -> hasEquality(column)
                        && rows.stream().allMatch(row -> row.cell(column.name()).hasValue()))
                .toList();
        long distinct = rows.stream()
                .map(row -> plain.stream()
                        .map(column -> row.cell(column.name()).asText())
                        .toList())
                .distinct()
                .count();
        return distinct * 8 >= rows.size() ? plain : List.of();
    }

    /**
     * Plain SQL cannot delete only some of a row's copies. So this counts them, deletes all, and has the surplus
     * reinserted.
     */
    private void deleteEveryCopy(List<Row> rows, ListMultimap<Row, Change> byRow, Rest rest) throws SQLException {
        int[] found = new int[rows.size()];
        try (PreparedStatement count =
                prepare("select place, count(*) from (select " + placeAmong(rows) + " as place from " + table.only()
                        + table.name() + " where " + narrowing(rows) + ") places where place >= 0 group by place")) {
            bindNarrowing(count, bindPlaces(count, 1, rows), rows);
            try (ResultSet counts = count.executeQuery()) {
                while (counts.next()) {
                    found[counts.getInt(1)] = counts.getInt(2);
                }
            }
        }
        if (IntStream.range(0, found.length)
                .anyMatch(place -> found[place] < byRow.get(rows.get(place)).size())) {
            // The target has drifted, or treats two of these rows as equal.
            rows.forEach(row -> rest.deletes().addAll(byRow.get(row)));
            return;
        }
        List<Row> going = new ArrayList<>();
        for (int place = 0; place < found.length; place++) {
            List<Change> wanted = byRow.get(rows.get(place));
            int surplus = found[place] - wanted.size();
            if (surplus > (table.columns().size() == columns.size() && !table.triggered() ? MAX_PUT_BACK : 0)) {
                rest.deletes().addAll(wanted);
            } else {
                Change first = wanted.get(0);
                going.add(first.before());
                rest.inserts()
                        .addAll(Collections.nCopies(
                                surplus,
                                new Change(
                                        first.position(),
                                        first.committedAt(),
                                        Operation.INSERT,
                                        first.after(),
                                        first.before(),
                                        false)));
            }
        }
        if (!going.isEmpty()) {
            try (PreparedStatement delete = prepare("delete from " + table.only() + table.name() + " where "
                    + narrowing(going) + " and " + placeAmong(going) + " >= 0")) {
                bindPlaces(delete, bindNarrowing(delete, 1, going), going);
                delete.executeUpdate();
            }
        }
    }

    private PreparedStatement prepare(String sql) throws SQLException {
        return session.connection().prepareStatement(sql);
    }

    private String placeAmong(List<Row> rows) {
        String same = columns.stream().map(dialect::sameValue).collect(Collectors.joining(" and "));
        return IntStream.range(0, rows.size())
                .mapToObj(place -> " when " + same + " then " + place)
                .collect(Collectors.joining("", "case", " else -1 end"));
    }

    private int bindPlaces(PreparedStatement statement, int first, List<Row> rows) throws SQLException {
        int next = first;
        for (Row row : rows) {
            for (TargetColumn column : columns) {
                bind(statement, next++, row.cell(column.name()));
            }
        }
        return next;
    }

    /** Returns a cheap filter that lets the server skip most of the table, using an index or a sorted list. */
    private String narrowing(List<Row> rows) {
        String list = String.join(", ", Collections.nCopies(rows.size(), "?"));
        return columns.stream()
                .filter(KeylessDeletes::hasEquality)
                .map(column -> {
                    String name = dialect.quote(column.name());
                    boolean anyNull = rows.stream()
                            .anyMatch(row -> row.cell(column.name()).isNull());
                    return " and (" + name + " in (" + list + ")" + (anyNull ? " or " + name + " is null)" : ")");
                })
                .collect(Collectors.joining("", "1 = 1", ""));
    }

    private int bindNarrowing(PreparedStatement statement, int first, List<Row> rows) throws SQLException {
        int next = first;
        for (TargetColumn column : Iterables.filter(columns, KeylessDeletes::hasEquality)) {
            for (Row row : rows) {
                bind(statement, next++, row.cell(column.name()));
            }
        }
        return next;
    }

    private void bind(PreparedStatement statement, int index, Cell cell) throws SQLException {
        if (cell.isNull()) {
            statement.setNull(index, Types.OTHER);
        } else {
            dialect.bind(statement, index, cell);
        }
    }
}
