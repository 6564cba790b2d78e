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
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** SQLite. It has no schemas, so a table keeps only its own name. What it has no exact type for is text. */
final class SqliteDialect implements Dialect {
    private static final int BUSY = 5;

    @Override
    public boolean accepts(String product) {
        return product.equals("SQLite");
    }

    @Override
    public List<String> prepare(Connection connection) throws SQLException {
        List<String> undo =
                Sql.texts(connection, "select 'pragma foreign_keys = ' || foreign_keys from pragma_foreign_keys");
        Sql.execute(connection, "pragma foreign_keys = off");
        return undo;
    }

    @Override
    public boolean hasTransactionalDdl() {
        return true;
    }

    @Override
    public String quote(TableName table) {
        return quote(table.name().toLowerCase(Locale.ROOT));
    }

    @Override
    public void createSchema(Connection connection, String schema) {
        // There is none to create.
    }

    @Override
    public Optional<TargetTable> describe(Connection connection, TableName table) throws SQLException {
        String name = table.name().toLowerCase(Locale.ROOT);
        List<TargetColumn> columns = Sql.query(
                connection,
                "select name, upper(type), hidden > 1 from pragma_table_xinfo(?)",
                SqliteDialect::column,
                name);
        return columns.isEmpty()
                ? Optional.empty()
                : Optional.of(new TargetTable(
                        quote(table),
                        "",
                        columns,
                        1
                                + Sql.texts(
                                                connection,
                                                "select name from pragma_index_list(?) where \"unique\" and origin <> 'pk'",
                                                name)
                                        .size(),
                        Sql.texts(
                                connection,
                                "select 'trigger ' || name from sqlite_master where type = 'trigger' and lower(tbl_name) = ?",
                                name)));
    }

    @Override
    public String typeOf(Connection connection, ColumnType type, boolean inKey) {
        return switch (type.kind()) {
            case BOOLEAN, INT16, INT32, INT64 -> "integer";
            case FLOAT32, FLOAT64 -> "real";
            case BYTES -> "blob";
            default -> "text";
        };
    }

    @Override
    public Optional<String> widen(String quotedColumn, String type) {
        return Optional.empty();
    }

    @Override
    public String sameValue(TargetColumn column) {
        return quote(column.name()) + " is ?";
    }

    @Override
    public String oneRow(TargetTable table, String condition) {
        return "where _rowid_ = (select _rowid_ from " + table.name() + " where " + condition + " limit 1)";
    }

    /** SQLite would store NaN as NULL. */
    @Override
    public String text(Cell cell) {
        String text = cell.kind() == ValueKind.FLOAT32 ? Double.toString(cell.asFloat()) : cell.asText();
        if ((cell.kind() == ValueKind.FLOAT32 || cell.kind() == ValueKind.FLOAT64) && text.equals("NaN")) {
            throw new ArithmeticException();
        }
        return text;
    }

    @Override
    public boolean isPassing(SQLException failure) {
        return (failure.getErrorCode() & 0xff) == BUSY;
    }

    /** A column that is declared as a decimal keeps its numbers as doubles. */
    private static TargetColumn column(ResultSet row) throws SQLException {
        ValueKind kind = row.getString(2).matches(".*(REAL|FLOA|DOUB|NUMERIC|DECIMAL).*")
                ? ValueKind.FLOAT64
                : row.getString(2).contains("INT") ? ValueKind.INT64 : ValueKind.OTHER;
        return new TargetColumn(
                row.getString(1), new ColumnType(kind, ColumnType.UNLIMITED, 0, row.getString(2)), row.getBoolean(3));
    }
}
