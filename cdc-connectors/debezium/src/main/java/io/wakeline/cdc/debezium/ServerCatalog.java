package io.wakeline.cdc.debezium;

import com.google.common.collect.Maps;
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
import java.time.ZoneId;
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
import java.util.stream.Stream;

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

    /**
     * Describes the wanted tables. {@code listed} accepts the columns in a table's column list, or all if it has no
     * list.
     */
    Survey survey(Predicate<TableName> wanted, Function<TableName, Predicate<String>> listed) throws SQLException {
        List<TableSchema> tables = new ArrayList<>();
        Map<TableName, List<Problem>> refusals = new TreeMap<>();
        for (TableName name : names(wanted)) {
            List<String> reasons = new ArrayList<>();
            Predicate<String> isListed = listed.apply(name);
            Map<String, Preset.Lack> lacks = preset.lacks(connection, name);
            TableSchema table = without(describe(name), lacks, isListed);
            table.columns().stream()
                    .filter(column -> column.type().kind() == ValueKind.OTHER
                            && listed.apply(name).test(column.name()))
                    .forEach(column ->
                            reasons.add("Column " + column.name() + " of " + name + " is of type " + column.type()
                                    + ", which this source cannot carry exactly. Leave it out with a column list"));
            preset.refusal(connection, table)
                    .ifPresentOrElse(
                            reasons::add,
                            () -> reasons.addAll(problems(table, Maps.filterKeys(lacks, isListed::test))));
            if (!ZoneId.systemDefault().getRules().isFixedOffset()
                    && table.columns().stream()
                            .anyMatch(column ->
                                    column.type().kind() == ValueKind.TIMESTAMP && isListed.test(column.name()))) {
                reasons.add(
                        "The connector reads the times of " + name
                                + " in Java's time zone, and would shift those that daylight saving skips. Start Java with -Duser.timezone=UTC");
            }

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
                            .filter(column -> plain
                                    && preset.sendsNewColumns()
                                    && column.nullable()
                                    && column.type().kind() != ValueKind.OTHER);
                }
            }
        }
        return Optional.empty();
    }

    /** Marks in the schema which cells will be absent, so that none is mistaken for NULL. */
    private static TableSchema without(TableSchema table, Map<String, Preset.Lack> lacks, Predicate<String> listed) {
        TableSchema.Builder exact = table.toBuilder()
                .columns(table.columns().stream()
                        .map(column -> lacks.get(column.name()) == Preset.Lack.COMPUTED
                                ? new Column(column.id(), column.name(), column.type(), true, "", false)
                                : column)
                        .toList());
        if (Maps.filterKeys(lacks, listed::test).containsValue(Preset.Lack.OLD_VALUE)) {
            exact.identity(
                    table.columns().stream()
                            .map(Column::name)
                            .filter(name -> listed.test(name) && !lacks.containsKey(name))
                            .toList(),
                    "");
        }
        return exact.build();
    }

    private static List<String> problems(TableSchema table, Map<String, Preset.Lack> lacks) {
        return new TreeMap<>(lacks)
                .entrySet().stream()
                        .flatMap(lack -> Stream.ofNullable(
                                        switch (lack.getValue()) {
                                            case UNCAPTURED ->
                                                "is not in its capture instance. Create a new capture instance that includes it, or leave it out with a column list";
                                            case COMPUTED ->
                                                table.key().contains(lack.getKey())
                                                        ? "is computed, so the server does not capture it, and is in the primary key. Give the table a different primary key"
                                                        : null;
                                            case OLD_VALUE ->
                                                table.key().isEmpty()
                                                        ? "is missing from old rows, and there is no primary key to find a row by. Add one, or leave the column out with a column list"
                                                        : null;
                                        })
                                .map(problem -> "Column " + lack.getKey() + " of " + table.table() + " " + problem))
                        .toList();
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

    /** JDBC treats the names as patterns, so the result may include other tables. */
    private ResultSet columns(TableName table) throws SQLException {
        return connection.getMetaData().getColumns(connection.getCatalog(), table.schema(), table.name(), "%");
    }

    private TableName nameOf(ResultSet row) throws SQLException {
        return new TableName(row.getString("TABLE_SCHEM"), row.getString("TABLE_NAME"));
    }
}
