package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** As much of a dialect as integers and texts need. DuckDB cannot alter a table whose rows its transaction has changed. */
final class DuckDbDialect implements Dialect {
    @Override
    public boolean accepts(String product) {
        return product.equals("DuckDB");
    }

    @Override
    public List<String> prepare(Connection connection) {
        return List.of();
    }

    @Override
    public boolean hasTransactionalDdl() {
        return true;
    }

    @Override
    public boolean altersWrittenTables() {
        return false;
    }

    @Override
    public void createSchema(Connection connection, String schema) throws SQLException {
        Sql.execute(connection, "create schema if not exists " + quote(schema));
    }

    @Override
    public Optional<TargetTable> describe(Connection connection, TableName table) throws SQLException {
        List<TargetColumn> columns = Sql.query(
                connection,
                "select column_name, data_type from information_schema.columns where table_schema = ? and table_name = ? order by ordinal_position",
                row -> new TargetColumn(
                        row.getString(1),
                        ColumnType.of(
                                switch (row.getString(2)) {
                                    case "INTEGER" -> ValueKind.INT32;
                                    case "BIGINT" -> ValueKind.INT64;
                                    default -> ValueKind.TEXT;
                                }),
                        false),
                table.schema(),
                table.name());
        return columns.isEmpty()
                ? Optional.empty()
                : Optional.of(new TargetTable(quote(table), "", columns, 1, List.of()));
    }

    @Override
    public String typeOf(Connection connection, ColumnType type, boolean inKey) {
        return switch (type.kind()) {
            case INT32 -> "integer";
            case INT64 -> "bigint";
            default -> "varchar";
        };
    }

    @Override
    public Optional<String> widen(String quotedColumn, String type) {
        return Optional.of("alter " + quotedColumn + " type " + type);
    }

    @Override
    public String sameValue(TargetColumn column) {
        return quote(column.name()) + " is not distinct from ?";
    }

    @Override
    public String oneRow(TargetTable table, String condition) {
        return "where rowid = (select min(rowid) from " + table.name() + " where " + condition + ")";
    }

    @Override
    public String text(Cell cell) {
        return cell.asText();
    }
}
