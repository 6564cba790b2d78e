package io.wakeline.cdc.jdbc.internal.postgres;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.jdbc.internal.dialect.Conversions;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Deletes a given number of copies of each of many rows in one join, which the server runs by index or in one scan. */
record PostgresDeletes(Dialect dialect, TargetTable table, List<TargetColumn> columns) {
    private static final String DELETE = """
            with wanted as (select place, copies, %s from unnest(?::int[], %s) with ordinality w (copies, %s, place)),
            found as (
                select t.tableoid as part, t.ctid as tuple, w.place, w.copies, row_number() over (partition by w.place) as copy
                from %4$s t join wanted w on %5$s)
            delete from %4$s t using found f where t.tableoid = f.part and t.ctid = f.tuple and f.copy <= f.copies
            returning f.place""";

    Map<Row, Integer> run(Connection connection, List<TargetColumn> selective, Map<Row, Integer> copies)
            throws SQLException {
        List<Row> rows = List.copyOf(copies.keySet());
        List<Object> arrays = new ArrayList<>();
        arrays.add(
                connection.createArrayOf("int4", rows.stream().map(copies::get).toArray()));
        for (TargetColumn column : columns) {
            arrays.add(connection.createArrayOf(
                    "text",
                    rows.stream()
                            .map(row -> Conversions.apply(row.cell(column.name()), column))
                            .map(cell -> cell.isNull() ? null : dialect.text(cell))
                            .toArray()));
        }
        String sql = DELETE.formatted(
                each(
                        columns,
                        ", ",
                        column -> "cast(" + wanted(column) + " as "
                                + column.type().sourceName() + ") as " + wanted(column)),
                each(columns, ", ", column -> "?::text[]"),
                each(columns, ", ", this::wanted),
                table.only() + table.name(),
                condition(selective));
        Map<Row, Integer> deleted = new HashMap<>();
        Sql.query(
                connection,
                sql,
                found -> deleted.merge(rows.get(found.getInt(1) - 1), 1, Integer::sum),
                arrays.toArray());
        return deleted;
    }

    /**
     * Only {@code =} allows a hash join. If no column supports it, the join hashes each whole row's text, which is
     * slower.
     */
    private String condition(List<TargetColumn> selective) {
        String same = "row(" + each(columns, ", ", column -> "t." + dialect.quote(column.name()))
                + ")::text collate \"C\" %s row(".formatted(selective.isEmpty() ? "=" : "is not distinct from")
                + each(columns, ", ", column -> "w." + wanted(column)) + ")::text";
        return each(selective, "", column -> "t." + dialect.quote(column.name()) + " = w." + wanted(column) + " and ")
                + same;
    }

    private String wanted(TargetColumn column) {
        return "c" + columns.indexOf(column);
    }

    private static String each(List<TargetColumn> some, String between, Function<TargetColumn, String> part) {
        return some.stream().map(part).collect(Collectors.joining(between));
    }
}
