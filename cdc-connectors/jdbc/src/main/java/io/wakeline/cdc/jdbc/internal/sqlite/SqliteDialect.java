package io.wakeline.cdc.jdbc.internal.sqlite;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.internal.dialect.ValueRange;
import io.wakeline.cdc.jdbc.internal.session.TransientErrors;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Fit;
import io.wakeline.cdc.jdbc.spi.Staging;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.ValueRefusedException;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * SQLite. It has no schemas, so a table's schema name is dropped. Values with no exact SQLite type are stored as text.
 */
public final class SqliteDialect implements Dialect {
    private static final DateTimeFormatter MICROSECONDS =
            new DateTimeFormatterBuilder().appendInstant(6).toFormatter(Locale.ROOT);
    private static final Pattern CONSTRAINT = Pattern.compile("\\((\\w+) constraint failed: (.*)\\)");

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
    public boolean ignoresColumnCase() {
        return true;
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
                "select name, upper(type), hidden > 1, (select strict from pragma_table_list(?)), "
                        + "\"notnull\" and dflt_value is null and not hidden and not (pk and upper(type) = 'INTEGER') from pragma_table_xinfo(?)",
                SqliteDialect::column,
                name,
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
    public List<String> dependents(Connection connection, TableName table) throws SQLException {
        return Sql.texts(
                connection,
                "select sql from sqlite_master where type in ('index', 'trigger') and sql is not null and lower(tbl_name) = ?",
                table.name().toLowerCase(Locale.ROOT));
    }

    /** A column of text affinity prints a float with too few digits. */
    @Override
    public boolean alters(ColumnType source, ColumnType target) {
        return target.kind() == ValueKind.TEXT
                && (source.kind() == ValueKind.FLOAT32 || source.kind() == ValueKind.FLOAT64);
    }

    /** A blob is never converted, and neither is text that cannot be taken for a number. */
    @Override
    public Optional<Fit> fit(Connection connection, TargetTable table, Column source, TargetColumn target) {
        ValueKind kind = source.type().kind();
        return target.type().kind() == ValueKind.OTHER || !(ValueRange.isText(kind) || ValueRange.isNumber(kind))
                ? Optional.of(Fit.Known.ALWAYS)
                : Optional.empty();
    }

    @Override
    public String exactText(String operand) {
        return operand + " collate binary";
    }

    @Override
    public Optional<String> constraintOf(SQLException failure) {
        return CONSTRAINT
                .matcher(String.valueOf(failure.getMessage()))
                .results()
                .findFirst()
                .map(found -> "the " + found.group(1) + " constraint on " + found.group(2));
    }

    @Override
    public Staging staging() {
        return new SqliteStaging(this);
    }

    /**
     * Times are stored as ISO text, which sorts correctly except for the sign of a year after 9999, and a zone after a
     * fraction.
     */
    @Override
    public Optional<String> sortable(String operand, ValueKind kind, ColumnType target) {
        return target.kind() == ValueKind.TEXT
                        && Set.of(ValueKind.DATE, ValueKind.TIMESTAMP, ValueKind.INSTANT)
                                .contains(kind)
                ? Optional.of("rtrim(replace(" + operand + ", '+', 'A'), 'Z')")
                : Dialect.super.sortable(operand, kind, target);
    }

    @Override
    public String sameValue(TargetColumn column) {
        return quote(column.name()) + " collate binary is ?";
    }

    @Override
    public String oneRow(TargetTable table, String condition) {
        return "where _rowid_ = (select _rowid_ from " + table.name() + " where " + condition + " limit 1)";
    }

    /**
     * Writes the times that a map adds, as in a history, with all their digits, so that they sort as text. Refuses NaN,
     * which SQLite would store as NULL.
     */
    @Override
    public String text(Cell cell) {
        if (cell.kind() == ValueKind.INSTANT && cell.column().derived() && !cell.isSpecial()) {
            return MICROSECONDS.format((Instant) requireNonNull(cell.value()));
        }
        String text = cell.kind() == ValueKind.FLOAT32 ? Double.toString(cell.asFloat()) : cell.asText();
        if ((cell.kind() == ValueKind.FLOAT32 || cell.kind() == ValueKind.FLOAT64) && text.equals("NaN")) {
            throw new ValueRefusedException();
        }
        return text;
    }

    @Override
    public String selected(String column, ValueKind kind) {
        // Any column can hold text and blobs. The driver reads either as the other, and SQLite finds them unequal.
        String name = quote(column);
        return "case typeof(" + name + ") when '" + (kind == ValueKind.BYTES ? "text" : "blob") + "' then quote(" + name
                + ") else " + name + " end";
    }

    @Override
    public boolean isTransient(SQLException failure) {
        return TransientErrors.ofSqlite(failure);
    }

    /**
     * Applies SQLite's affinity rules, in their order. An unknown type name, such as STRING or JSON, has numeric
     * affinity, so text that looks like a number is converted.
     */
    private static TargetColumn column(ResultSet row) throws SQLException {
        String type = row.getString(2);
        ValueKind kind;
        if (type.contains("INT")) {
            kind = ValueKind.INT64;
        } else if (type.contains("CHAR") || type.contains("CLOB") || type.contains("TEXT")) {
            kind = ValueKind.TEXT;
        } else if (type.contains("BLOB") || type.isEmpty() || (type.equals("ANY") && row.getBoolean(4))) {
            kind = ValueKind.OTHER;
        } else {
            kind = ValueKind.FLOAT64;
        }
        return new TargetColumn(
                row.getString(1),
                new ColumnType(kind, ColumnType.UNLIMITED, 0, row.getString(2)),
                row.getBoolean(3),
                false,
                row.getBoolean(5),
                false);
    }
}
