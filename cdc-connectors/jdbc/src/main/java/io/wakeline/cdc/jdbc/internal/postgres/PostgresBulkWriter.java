package io.wakeline.cdc.jdbc.internal.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.bytes.Escapes;
import io.wakeline.cdc.jdbc.internal.dialect.Conversions;
import io.wakeline.cdc.jdbc.spi.BulkWriter;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.ReplayException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Passes each column as an array, and sends the statements of all tables in one round trip. A large insert is a {@code COPY}.
 *
 * <p>The planner must not choose how to join the arrays to the table: with stale statistics, as a queue has, it would compare every row
 * with every change. A key's first column is therefore matched with {@code = any}, which only an index lookup or a scan can serve, and scans are turned
 * off. Its other columns are not, or the planner might leave them out of the lookup.
 */
final class PostgresBulkWriter implements BulkWriter {
    /** The size from which COPY saves more than its two round trips cost. */
    private static final int COPY_BYTES = 64 << 10;

    /** What a row costs besides its values, in bytes. */
    private static final int ROW_COST = 64;

    private static final int ANY_COUNT = -1;

    /** The protocol allows 65,535 parameters, and one statement adds at most two for each of 1,600 columns. */
    private static final int MAX_PARAMETERS = 30_000;

    /** The kinds that an assignment would round if someone has changed the column's type. */
    private static final Set<ValueKind> ROUNDED = EnumSet.of(
            ValueKind.FLOAT32,
            ValueKind.FLOAT64,
            ValueKind.DECIMAL,
            ValueKind.TIME,
            ValueKind.TIMESTAMP,
            ValueKind.INSTANT);

    private static final String ALTERED = """
            select tables from unnest(?::text[], ?::text[], ?::text[]) expected (tables, names, types)
            where types is distinct from (select format_type(atttypid, atttypmod) from pg_attribute where attrelid = tables::regclass and attname = names::name)""";

    private record Described(String table, String column, String type) {}

    private static final Escapes IN_ARRAY = Escapes.of(
            character -> character == 0 ? "" : character == '"' || character == '\\' ? "\\" + (char) character : null);

    private final Dialect dialect;
    private final Connection connection;
    private final StringBuilder statements = new StringBuilder();
    private final List<Object> arrays = new ArrayList<>();

    /** How many rows each statement has to change. */
    private final List<Integer> counts = new ArrayList<>();

    /**
     * The columns whose types are checked again once the statements have locked their tables. Binary COPY would misread
     * a changed type.
     */
    private final Set<Described> typesToVerify = new LinkedHashSet<>();

    private final ByteWriter text = new ByteWriter();

    PostgresBulkWriter(Dialect dialect, Connection connection) {
        this.dialect = dialect;
        this.connection = connection;
    }

    @Override
    public boolean accepts(TargetTable table) {
        return table.columns().stream().noneMatch(column -> column.baseType().isEmpty());
    }

    @Override
    public void insert(TargetTable table, List<TargetColumn> columns, List<Change> changes) throws SQLException {
        List<Row> rows = Lists.transform(changes, Change::after);
        if (isLarge(rows) && PostgresDriver.canCopy(connection)) {
            if (!counts.isEmpty()) {
                flush();
            }
            new PostgresCopy(dialect, table, columns, rows.get(0).schema()).run(connection, rows);
            verifyTypesOf(table, columns.stream());
        } else {
            verifyRoundedTypesOf(table, columns);
            addArrays(columns, rows);
            add(
                    "insert into " + table.name() + " ("
                            + each(columns, ", ", (column, index) -> dialect.quote(column.name()))
                            + ") overriding system value select * from " + unnest(columns),
                    changes.size());
        }
    }

    @Override
    public void update(TargetTable table, List<TargetColumn> columns, List<TargetColumn> key, List<Change> changes)
            throws SQLException {
        addArrays(key, Lists.transform(changes, Change::before));
        addArrays(columns, Lists.transform(changes, Change::after));
        verifyRoundedTypesOf(table, columns);
        add(
                "update " + table.only() + table.name() + " t set "
                        + each(
                                columns,
                                ", ",
                                (column, index) -> dialect.quote(column.name()) + " = v.c" + (key.size() + index))
                        + " from "
                        + unnest(Stream.concat(key.stream(), columns.stream()).toList()) + where(key),
                changes.size());
    }

    @Override
    public void delete(TargetTable table, List<TargetColumn> key, List<Change> changes) throws SQLException {
        delete(table, key, Lists.transform(changes, Change::before), changes.size());
    }

    @Override
    public void deleteAny(TargetTable table, List<TargetColumn> key, List<Row> keys) throws SQLException {
        delete(table, key, keys, ANY_COUNT);
    }

    @Override
    public void flush() throws SQLException {
        if (counts.isEmpty() && typesToVerify.isEmpty()) {
            return;
        }
        addArray(Described::table);
        addArray(Described::column);
        addArray(Described::type);
        try (PreparedStatement statement = connection.prepareStatement(
                "set local enable_seqscan = off;" + statements + ALTERED + "; set local enable_seqscan to default")) {
            for (int index = 0; index < arrays.size(); index++) {
                statement.setObject(index + 1, arrays.get(index), Types.OTHER);
            }
            statement.execute();
            for (int expected : counts) {
                statement.getMoreResults();
                if (expected != ANY_COUNT && statement.getUpdateCount() != expected) {
                    throw new SQLException(
                            "A statement for " + expected + " rows has changed " + statement.getUpdateCount(), "21000");
                }
            }
            statement.getMoreResults();
            try (ResultSet altered = statement.getResultSet()) {
                if (altered.next()) {
                    throw new ReplayException(
                            "A column of " + altered.getString(1) + " has had its type changed in the target.");
                }
            }
        }
        typesToVerify.clear();
        statements.setLength(0);
        arrays.clear();
        counts.clear();
    }

    private void delete(TargetTable table, List<TargetColumn> key, List<Row> rows, int count) throws SQLException {
        addArrays(key, rows);
        add("delete from " + table.only() + table.name() + " t using " + unnest(key) + where(key), count);
    }

    private void add(String statement, int count) throws SQLException {
        statements.append(statement).append(';');
        counts.add(count);
        if (arrays.size() > MAX_PARAMETERS) {
            flush();
        }
    }

    private void verifyRoundedTypesOf(TargetTable table, List<TargetColumn> columns) {
        verifyTypesOf(
                table,
                columns.stream().filter(column -> ROUNDED.contains(column.type().kind())));
    }

    private void verifyTypesOf(TargetTable table, Stream<TargetColumn> columns) {
        columns.forEach(column -> typesToVerify.add(
                new Described(table.name(), column.name(), column.type().sourceName())));
    }

    private void addArray(Function<Described, String> part) throws SQLException {
        arrays.add(connection.createArrayOf(
                "text", typesToVerify.stream().map(part).toArray(String[]::new)));
    }

    private void addArrays(List<TargetColumn> columns, List<Row> rows) {
        for (TargetColumn column : columns) {
            int index = rows.get(0).schema().indexOf(column.name());
            text.clear();
            for (Row row : rows) {
                text.write(text.size() == 0 ? '{' : ',');
                Cell cell = row.cell(index);
                if (cell.isNull()) {
                    text.writeAscii("NULL");
                } else {
                    text.write('"');
                    PostgresInput.write(Conversions.apply(cell, column), IN_ARRAY, text);
                    text.write('"');
                }
            }
            text.write('}');
            arrays.add(new String(text.array(), 0, text.size(), UTF_8));
        }
    }

    /** An array-typed key is compared with plain {@code =}, since {@code any} would flatten it. */
    private String where(List<TargetColumn> key) {
        return " where "
                + each(
                        key,
                        " and ",
                        (column, index) -> "t." + dialect.quote(column.name())
                                + (index > 0 || column.baseType().endsWith("[]")
                                        ? " = v.c" + index
                                        : " = any (array[v.c0])"));
    }

    /** Each value is cast once. Its assignment then checks the column's length and domain, as it does for a parameter. */
    private static String unnest(List<TargetColumn> columns) {
        return "(select " + each(columns, ", ", (column, index) -> "c" + index + "::" + column.baseType())
                + " from unnest(" + each(columns, ", ", (column, index) -> "?::text[]") + ") v ("
                + each(columns, ", ", (column, index) -> "c" + index) + ") offset 0) v";
    }

    private static boolean isLarge(List<Row> rows) {
        long bytes = 0;
        for (int index = 0; index < rows.size() && bytes < COPY_BYTES; index++) {
            bytes += rows.get(index).size() + ROW_COST;
        }
        return bytes >= COPY_BYTES;
    }

    private static String each(
            List<TargetColumn> columns, String between, BiFunction<TargetColumn, Integer, String> part) {
        StringJoiner parts = new StringJoiner(between);
        for (int index = 0; index < columns.size(); index++) {
            parts.add(part.apply(columns.get(index), index));
        }
        return parts.toString();
    }
}
