package io.wakeline.cdc.jdbc.internal.mariadb;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.internal.dialect.KeyStatements;
import io.wakeline.cdc.jdbc.internal.dialect.MySqlType;
import io.wakeline.cdc.jdbc.internal.session.TransientErrors;
import io.wakeline.cdc.jdbc.spi.Declarations;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Fit;
import io.wakeline.cdc.jdbc.spi.Staging;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.Inventory;
import io.wakeline.cdc.spi.ValueRefusedException;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.support.catalog.Fingerprints;
import io.wakeline.cdc.support.catalog.MariaDbInventory;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** MariaDB and MySQL. A source schema is a database there. Text compares byte for byte, so that no two keys merge. */
public final class MariaDbDialect implements Dialect {

    private static final int NO_SUCH_CONNECTION = 1094;
    private static final int INDEXED_PREFIX = 40;
    private static final int KEY_LENGTH = 255;

    /** Finds a constraint's name by error code. The name comes last in the message, after any value. */
    private static final Map<Integer, Pattern> CONSTRAINTS = Map.of(
            1062, Pattern.compile("(?s).* for key '([^']*)'"),
            4025, Pattern.compile("[^`]*CONSTRAINT `(.*?)` failed for .*"),
            3819, Pattern.compile("[^']*Check constraint '(.*)' is violated\\."));

    private static final Pattern NOT_NULL =
            Pattern.compile("(?:Column|Field) '(.*)' (?:cannot be null|doesn't have a default value)$");
    private static final int UNKNOWN_DATABASE = 1049;

    /** For a missing privilege on a database, a table or a column. */
    private static final Set<Integer> FORBIDDEN = Set.of(1044, 1142, 1143);

    /** The most bytes that a statement needs per column, apart from the values. */
    private static final int BYTES_PER_COLUMN = 200;

    private final Map<String, String> lockNames = new HashMap<>();
    private String collation = "";
    private String exactText = "";
    private long maxPacket;

    @Override
    public boolean accepts(String product) {
        return product.equals("MariaDB") || product.equals("MySQL");
    }

    @Override
    public List<String> prepare(Connection connection) throws SQLException {
        collation =
                Sql.text(connection, "select version()").contains("MariaDB") ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
        exactText = " character set utf8mb4 collate " + collation;
        maxPacket = Long.parseLong(Sql.text(connection, "select @@max_allowed_packet"));
        List<String> undo = Sql.texts(
                connection,
                "select concat('set sql_mode = ', quote(@@sql_mode), ', time_zone = ', quote(@@time_zone), ', foreign_key_checks = 1')");
        Sql.execute(
                connection,
                "set sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', foreign_key_checks = 0");
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        return undo;
    }

    @Override
    public boolean hasTransactionalDdl() {
        return false;
    }

    @Override
    public String quote(String identifier) {
        return '`' + identifier.replace("`", "``") + '`';
    }

    @Override
    public boolean ignoresColumnCase() {
        return true;
    }

    @Override
    public void createSchema(Connection connection, String schema) throws SQLException {
        if (Sql.texts(connection, "select 1 from information_schema.schemata where binary schema_name = ?", schema)
                .isEmpty()) {
            Sql.execute(connection, "create database if not exists " + quote(schema));
        }
    }

    @Override
    public Optional<TargetTable> describe(Connection connection, TableName table) throws SQLException {
        return new MariaDbTables(this).describe(connection, table);
    }

    @Override
    public String typeOf(Connection connection, ColumnType type, boolean inKey) {
        int precision = type.precision();
        boolean fitsKey = type.kind() == ValueKind.TEXT && precision > 0 && precision <= KEY_LENGTH;
        // Many long varchar columns would exceed the row size limit.
        String text = (inKey || (fitsKey && precision <= 40)
                        ? "varchar(" + (fitsKey ? precision : KEY_LENGTH) + ")"
                        : "longtext")
                + exactText;
        int scale = Math.max(0, type.scale());
        int digits = Math.max(scale, precision - Math.min(0, type.scale()));
        return switch (type.kind()) {
            case BOOLEAN -> "boolean";
            case INT16 -> "smallint";
            case INT32 -> "int";
            case INT64 -> "bigint";
            // A float is printed with six digits, and a double holds it exactly.
            case FLOAT32, FLOAT64 -> "double";
            case DECIMAL -> precision < 1 || digits > 65 || scale > 30 ? text : "decimal(" + digits + "," + scale + ")";
            case TEXT, OTHER -> text;
            case BYTES -> inKey ? "varbinary(" + KEY_LENGTH + ")" : "longblob";
            case UUID -> "char(36) character set ascii";
            case DATE -> "date";
            case TIME -> precision > 6 ? text : "time(6)";
            case TIMESTAMP, INSTANT -> precision > 6 ? text : "datetime(6)";
        };
    }

    @Override
    public String typeOf(Connection connection, Column column, TableSchema table) throws SQLException {
        Function<Column, String> usual = each -> MariaDbDeclarations.typeOf(each, exactText)
                .orElseGet(() -> typeOf(connection, each.type(), MariaDbSizes.isIndexed(each, table)));
        return new MariaDbSizes(table, usual).fit(column, usual.apply(column));
    }

    @Override
    public Declarations declarations() {
        return new MariaDbDeclarations();
    }

    @Override
    public Optional<Fit> fit(Connection connection, TargetTable table, Column source, TargetColumn target) {
        return new MariaDbFits(connection).of(source, target);
    }

    @Override
    public String exactText(String operand) {
        return "convert(" + operand + " using utf8mb4) collate " + collation;
    }

    @Override
    public Optional<String> creation(Inventory.Key key, TargetTable table) {
        return new KeyStatements(this, key, table).forMariaDb();
    }

    /** Binds a {@code BIT} as a number, since the server would take a string's bytes as the bits. */
    @Override
    public void bind(PreparedStatement statement, int index, Cell cell) throws SQLException {
        if (cell.kind() == ValueKind.DECIMAL
                && cell.column().type().sourceName().equals("bit")) {
            statement.setBigDecimal(index, cell.asDecimal());
        } else {
            Dialect.super.bind(statement, index, cell);
        }
    }

    /** Checks {@code max_allowed_packet} in advance, since the server would just close the connection. */
    @Override
    public Optional<String> excessOf(Change change) {
        long overhead = (long) BYTES_PER_COLUMN * change.schema().columns().size();
        if (4L * (change.before().size() + change.after().size()) + overhead < maxPacket) {
            return Optional.empty();
        }
        // An old row that has no key is sent twice.
        long needed = overhead
                + escapedSize(change.after())
                + (change.schema().keyless() ? 2 * escapedSize(change.before()) : 0);
        return needed < maxPacket
                ? Optional.empty()
                : Optional.of("It takes about " + needed + " bytes, and max_allowed_packet is " + maxPacket
                        + ". Run there: SET GLOBAL max_allowed_packet = " + Long.highestOneBit(needed) * 2);
    }

    /** The driver sends a batch as one packet, and does not know the limit. */
    @Override
    public long maxBatchBytes() {
        return maxPacket / 4;
    }

    private static long escapedSize(Row row) {
        long size = 0;
        for (Cell cell : row) {
            for (byte each : !cell.hasValue()
                    ? new byte[0]
                    : cell.kind() == ValueKind.BYTES
                            ? cell.asBytes()
                            : cell.asText().getBytes(UTF_8)) {
                size += each == 0 || each == '\'' || each == '"' || each == '\\' ? 2 : 1;
            }
        }
        return size;
    }

    @Override
    public boolean isForbidden(SQLException failure) {
        return FORBIDDEN.contains(failure.getErrorCode());
    }

    /** Returns every grant that the sink may need, since roles and patterns make it hard to tell which are missing. */
    @Override
    public List<String> missingGrants(Connection connection, List<TableName> tables) throws SQLException {
        String user = Sql.text(connection, "select current_user()");
        String grantee = quote(user.substring(0, user.lastIndexOf('@'))) + "@"
                + quote(user.substring(user.lastIndexOf('@') + 1));
        return Stream.concat(
                        tables.stream().map(TableName::schema), Stream.of(Sql.text(connection, "select database()")))
                .filter(database -> !database.isEmpty())
                .distinct()
                .map(database -> "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, DROP ON "
                        + quote(database.replaceAll("[_%\\\\]", "\\\\$0")) + ".* TO " + grantee)
                .toList();
    }

    @Override
    public Optional<String> widen(String quotedColumn, String type) {
        return Optional.of("modify " + quotedColumn + " " + type);
    }

    /**
     * Repeats the column's definition, since {@code MODIFY} drops whatever is omitted, such as NOT NULL and the
     * default.
     */
    @Override
    public boolean retype(Connection connection, TableName table, String column, String type) throws SQLException {
        String oldType = Sql.text(
                connection,
                "select column_type from information_schema.columns where table_schema = ? and table_name = ? and column_name = ?",
                table.schema(),
                table.name(),
                column);
        Matcher definition = Pattern.compile("(?m)^  " + Pattern.quote(quote(column) + " " + oldType)
                        + "(?: CHARACTER SET \\w+)?(?: COLLATE \\w+)?(.*?),?$")
                .matcher(Sql.rows(connection, "show create table " + quote(table))
                        .get(0)
                        .get(1));
        if (!definition.find()) {
            throw new SQLException("its definition cannot be read");
        }
        return Dialect.super.retype(connection, table, column, type + definition.group(1));
    }

    @Override
    public List<String> fingerprint(Connection connection) throws SQLException {
        return Sql.texts(connection, Fingerprints.MYSQL);
    }

    /** Preparing a statement checks its privileges. */
    @Override
    public void tryOut(Connection connection, String createTable) throws SQLException {
        try {
            Sql.update(connection, "set @wakeline_trial = ?", createTable);
            Sql.execute(connection, "prepare wakeline_trial from @wakeline_trial");
            Sql.execute(connection, "deallocate prepare wakeline_trial");
        } catch (SQLException failure) {
            if (failure.getErrorCode() != UNKNOWN_DATABASE) {
                throw failure;
            }
        }
    }

    @Override
    public Optional<String> constraintOf(SQLException failure) {
        String message = String.valueOf(failure.getMessage());
        return Optional.ofNullable(CONSTRAINTS.get(failure.getErrorCode()))
                .map(pattern -> pattern.matcher(message))
                .filter(Matcher::matches)
                .map(name -> "constraint " + name.group(1))
                .or(() -> NOT_NULL.matcher(message)
                        .results()
                        .findFirst()
                        .map(name -> "NOT NULL of column " + name.group(1)));
    }

    /** These servers get no expression index, and index only a prefix of a long value. */
    @Override
    public String indexed(TargetColumn column, String expression) {
        MySqlType type = MySqlType.of(column.type().sourceName());
        boolean isLong = type.name().matches("\\w*(text|blob)")
                || (type.name().matches("\\w*(char|binary)") && type.numbers().get(0) > INDEXED_PREFIX);
        return quote(column.name()) + (isLong ? "(" + INDEXED_PREFIX + ")" : "");
    }

    /** MySQL has no {@code IF EXISTS} for an index. */
    @Override
    public void dropIndex(Connection connection, TableName table, String index) throws SQLException {
        String exists =
                "select 1 from information_schema.statistics where table_schema = ? and table_name = ? and index_name = ?";
        if (!Sql.texts(connection, exists, table.schema(), table.name(), index).isEmpty()) {
            Sql.execute(connection, "drop index " + quote(index) + " on " + quote(table));
        }
    }

    @Override
    public Optional<Inventory> inventory(Connection connection) throws SQLException {
        return Optional.of(MariaDbInventory.read(sql -> {
            if (sql.startsWith("set ")) {
                Sql.execute(connection, sql);
                return List.of();
            }
            return Sql.rows(connection, sql);
        }));
    }

    @Override
    public void setSequence(Connection connection, Inventory.Sequence sequence, Inventory.Value value)
            throws SQLException {
        Sql.execute(
                connection,
                sequence.column().isPresent()
                        ? "alter table " + quote(sequence.users().get(0)) + " auto_increment = " + value.next()
                        : "alter sequence " + quote(sequence.name()) + " restart with " + value.next());
    }

    @Override
    public Staging staging() {
        return new MariaDbStaging(this);
    }

    /** The driver would give a zero date as NULL, and the server a float with six digits. */
    @Override
    public String selected(String column, ValueKind kind) {
        return kind == ValueKind.DATE || kind == ValueKind.TIMESTAMP || kind == ValueKind.INSTANT
                ? "cast(" + quote(column) + " as char)"
                : quote(column) + (kind == ValueKind.FLOAT32 ? " + 0e0" : "");
    }

    @Override
    public String sameValue(TargetColumn column) {
        if (column.type().sourceName().equals("json")) {
            // A string would be compared as a JSON string, and as documents 1 and 1.0 are equal.
            return "cast(" + quote(column.name()) + " as binary) <=> cast(cast(? as json) as binary)";
        }
        return column.type().sourceName().matches(".*(char|text).*")
                ? "binary convert(" + quote(column.name()) + " using utf8mb4) <=> binary ?"
                : quote(column.name()) + " <=> ?";
    }

    @Override
    public String oneRow(TargetTable table, String condition) {
        return "where " + condition + " limit 1";
    }

    @Override
    public String text(Cell cell) {
        String text =
                cell.kind() == ValueKind.FLOAT32 && !cell.isSpecial() ? Double.toString(cell.asFloat()) : cell.asText();
        return switch (cell.kind()) {
            case FLOAT32, FLOAT64, DECIMAL -> {
                boolean asText =
                        cell.kind() == ValueKind.DECIMAL && cell.column().type().precision() == ColumnType.UNLIMITED;
                yield require(text, asText || !text.matches("NaN|-?Infinity"));
            }
            case DATE, TIMESTAMP, INSTANT ->
                require(
                        text.replace('T', ' ').replace("Z", ""),
                        text.matches("\\d{4}-.*") && (cell.isSpecial() || !text.startsWith("0000")));
            default -> text;
        };
    }

    @Override
    public boolean isTransient(SQLException failure) {
        return TransientErrors.ofMariaDb(failure);
    }

    private static String require(String text, boolean fits) {
        if (!fits) {
            throw new ValueRefusedException();
        }
        return text;
    }

    @Override
    public void enlist(Connection connection, String writer) throws SQLException {
        String lock = lockName(connection, writer);
        Sql.texts(connection, "select is_used_lock(?) <=> connection_id() or get_lock(?, 5)", lock, lock);
    }

    @Override
    public void delist(Connection connection, String writer) throws SQLException {
        Sql.texts(connection, "select release_lock(?)", lockName(connection, writer));
    }

    @Override
    public void evict(Connection connection, String writer) throws SQLException {
        String other =
                Sql.text(connection, "select nullif(is_used_lock(?), connection_id())", lockName(connection, writer));
        try {
            if (!other.isEmpty()) {
                Sql.execute(connection, "kill " + Long.parseLong(other));
            }
        } catch (SQLException failure) {
            if (failure.getErrorCode() != NO_SUCH_CONNECTION) {
                throw failure;
            }
        }
    }

    /**
     * Hashes the name, since lock names are server-wide and limited in length. MySQL 9.6 has no {@code MD5()}, so the
     * hash is computed here.
     */
    private String lockName(Connection connection, String writer) throws SQLException {
        String name = lockNames.get(writer);
        if (name == null) {
            byte[] whole = Sql.text(connection, "select concat_ws(' ', 'wakeline', database(), ?)", writer)
                    .getBytes(UTF_8);
            try {
                name = HexFormat.of().formatHex(MessageDigest.getInstance("MD5").digest(whole));
            } catch (NoSuchAlgorithmException impossible) {
                throw new IllegalStateException(impossible);
            }
            lockNames.put(writer, name);
        }
        return name;
    }
}
