package io.wakeline.cdc.debezium;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.Survey;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Describes the server's tables through JDBC. A column's id is its place in the table. */
final class ServerCatalog {
    private static final Pattern SYSTEM =
            Pattern.compile("sys|cdc|information_schema|INFORMATION_SCHEMA|SYS|SYSTEM|SYSIBM|SYSTOOLS|ASNCDC");

    private final Preset preset;
    private final Connection connection;

    ServerCatalog(Preset preset, Connection connection) {
        this.preset = preset;
        this.connection = connection;
    }

    /** The listed columns are those of a table's registration, if it has a list. */
    Survey survey(Predicate<TableName> wanted, Function<TableName, Predicate<String>> listed) throws SQLException {
        List<TableSchema> tables = new ArrayList<>();
        Map<TableName, List<Problem>> refusals = new TreeMap<>();
        for (TableName name : names(wanted)) {
            List<String> reasons = new ArrayList<>();
            TableSchema table = describe(name);
            table.columns().stream()
                    .filter(column -> column.type().kind() == ValueKind.OTHER
                            && listed.apply(name).test(column.name()))
                    .forEach(column ->
                            reasons.add("Column " + column.name() + " of " + name + " is of type " + column.type()
                                    + ", which this source cannot carry exactly. Leave it out with a column list"));
            preset.refusal(connection, table).ifPresent(reasons::add);

            if (!reasons.isEmpty()) {
                refusals.put(name, reasons.stream().map(Problem::of).toList());
            }
            tables.add(table);
        }
        return new Survey(
                preset.problems(connection).stream().map(Problem::of).toList(),
                tables,
                refusals,
                Map.of(),
                Map.of(),
                List.of());
    }

    /** The column, if the rows that existed before it was added hold NULL there. */
    Optional<Column> addedEmpty(TableName table, String name) throws SQLException {
        try (ResultSet row = columns(table)) {
            while (row.next()) {
                if (nameOf(row).equals(table) && row.getString("COLUMN_NAME").equals(name)) {
                    String fallback = row.getString("COLUMN_DEF");
                    boolean plain = (fallback == null || fallback.equalsIgnoreCase("null"))
                            && !"YES".equals(row.getString("IS_GENERATEDCOLUMN"));
                    return Optional.of(column(row))
                            .filter(column ->
                                    plain && column.nullable() && column.type().kind() != ValueKind.OTHER);
                }
            }
        }
        return Optional.empty();
    }

    private Set<TableName> names(Predicate<TableName> wanted) throws SQLException {
        Set<TableName> names = new TreeSet<>();
        try (ResultSet row =
                connection.getMetaData().getTables(connection.getCatalog(), null, "%", new String[] {"TABLE"})) {
            while (row.next()) {
                names.add(nameOf(row));
            }
        }
        names.removeIf(name ->
                SYSTEM.matcher(name.schema()).matches() || name.name().startsWith("wakeline_") || !wanted.test(name));
        return names;
    }

    private TableSchema describe(TableName table) throws SQLException {
        List<Column> columns = new ArrayList<>();
        try (ResultSet row = columns(table)) {
            while (row.next()) {
                if (nameOf(row).equals(table)) {
                    columns.add(column(row));
                }
            }
        }
        Map<Integer, String> key = new TreeMap<>();
        try (ResultSet row =
                connection.getMetaData().getPrimaryKeys(connection.getCatalog(), table.schema(), table.name())) {
            while (row.next()) {
                key.put(row.getInt("KEY_SEQ"), row.getString("COLUMN_NAME"));
            }
        }
        return preset.refine(
                connection,
                TableSchema.builder(table)
                        .columns(columns)
                        .key(List.copyOf(key.values()))
                        .build());
    }

    private Column column(ResultSet row) throws SQLException {
        SqlType type = new SqlType(
                row.getInt("DATA_TYPE"),
                row.getString("TYPE_NAME").toLowerCase(Locale.ROOT),
                row.getInt("COLUMN_SIZE"),
                row.getInt("DECIMAL_DIGITS"));
        return new Column(
                row.getInt("ORDINAL_POSITION"),
                row.getString("COLUMN_NAME"),
                preset.typeOf(type).or(() -> type.as(ValueKind.OTHER)).orElseThrow(),
                row.getInt("NULLABLE") != DatabaseMetaData.columnNoNulls,
                null);
    }

    /** The names are patterns to JDBC, so rows of other tables may come too. */
    private ResultSet columns(TableName table) throws SQLException {
        return connection.getMetaData().getColumns(connection.getCatalog(), table.schema(), table.name(), "%");
    }

    private TableName nameOf(ResultSet row) throws SQLException {
        return new TableName(row.getString("TABLE_SCHEM"), row.getString("TABLE_NAME"));
    }
}
