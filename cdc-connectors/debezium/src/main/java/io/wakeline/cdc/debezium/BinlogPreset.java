package io.wakeline.cdc.debezium;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.debezium.internal.BinlogConverter;
import io.wakeline.cdc.spi.io.Identities;
import io.wakeline.cdc.spi.io.Sql;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * MySQL and MariaDB. A transaction's end carries the offset of its start, so the connector resumes there and the transaction
 * is skipped when it comes again. Offsets are kept as file and position, since the set of GTIDs lags behind DDL.
 */
final class BinlogPreset implements Preset {
    static final BinlogPreset MYSQL = new BinlogPreset(false);
    static final BinlogPreset MARIADB = new BinlogPreset(true);

    /** In an offset: the transaction that starts there is in the log already. */
    private static final String DONE = "wakeline_done";

    private static final Map<String, String> NEEDED = Map.of(
            "log_bin",
            "ON",
            "binlog_format",
            "ROW",
            "binlog_row_image",
            "FULL",
            "log_bin_compress",
            "OFF",
            "binlog_row_value_options",
            "");

    private final boolean mariaDb;

    private BinlogPreset(boolean mariaDb) {
        this.mariaDb = mariaDb;
    }

    @Override
    public String connectorClass() {
        return "io.debezium.connector." + (mariaDb ? "mariadb.MariaDbConnector" : "mysql.MySqlConnector");
    }

    @Override
    public String coordinates() {
        return mariaDb
                ? "io.debezium:debezium-connector-mariadb:3.6.1.Final and org.mariadb.jdbc:mariadb-java-client"
                : "io.debezium:debezium-connector-mysql:3.6.1.Final and com.mysql:mysql-connector-j";
    }

    @Override
    public Map<String, String> properties(String url, String id) {
        Address address = Address.of(url, 3306);
        Map<String, String> properties = address.properties();
        Optional.ofNullable(address.parameters().get("sslMode"))
                .ifPresent(mode -> properties.put("database.ssl.mode", mode.toLowerCase(Locale.ROOT)));
        properties.putAll(Map.of(
                "database.server.id", String.valueOf(1_000_000 + (id.hashCode() >>> 2)),
                "database.initial.statements", "SET time_zone = '+00:00'",
                "time.precision.mode", "adaptive_time_microseconds",
                "bigint.unsigned.handling.mode", "precise",
                "enable.time.adjuster", "false",
                // The client would reconnect by itself, in the middle of a transaction. The interval also paces the
                // server's heartbeats.
                "connect.keep.alive", "false",
                "connect.keep.alive.interval.ms", "250",
                "converters", "exact",
                "exact.type", BinlogConverter.class.getName()));
        // Otherwise the connector hides a ROLLBACK that follows rows in the log, and a partition that is exchanged with
        // our table.
        properties.put("schema.history.internal.store.only.captured.tables.ddl", "false");
        return properties;
    }

    @Override
    public Map<String, String> loadProperties(Map<TableName, List<Column>> tables) {
        String key = "snapshot.select.statement.overrides";
        Map<String, String> properties = new TreeMap<>();
        tables.forEach((table, columns) -> {
            if (columns.stream().anyMatch(BinlogPreset::needsCast)) {
                String name = quote(table.schema()) + "." + quote(table.name());
                properties.merge(key, name, (earlier, next) -> earlier + "," + next);
                properties.put(
                        key + "." + name,
                        columns.stream()
                                .map(column -> quote(column.name())
                                        + (needsCast(column) ? " + 0e0 as " + quote(column.name()) : ""))
                                .collect(Collectors.joining(", ", "select ", " from " + name)));
            }
        });
        return properties;
    }

    /** The server prints a FLOAT with six digits, and the driver makes a date of a YEAR. */
    private static boolean needsCast(Column column) {
        return column.type().sourceName().matches("float.*|year");
    }

    private static String quote(String name) {
        return "`" + name.replace("`", "``") + "`";
    }

    @Override
    public boolean schemasAreCatalogs() {
        return true;
    }

    @Override
    public Optional<ColumnType> typeOf(SqlType type) {
        return switch (type.name()) {
            case "boolean", "tinyint", "year" -> type.as(ValueKind.INT16);
            case "timestamp" -> withFraction(type).as(ValueKind.INSTANT);
            case "datetime" -> withFraction(type).as(ValueKind.TIMESTAMP);
            case "time" -> new SqlType(type.code(), type.name(), type.size(), 6).as(ValueKind.TIME);
            case "enum", "set", "json" -> type.as(ValueKind.TEXT);
            default ->
                type.name().matches(".*(geom|point|linestring|polygon|inet|uuid|vector).*")
                        ? Optional.empty()
                        : type.standard();
        };
    }

    @Override
    public List<String> problems(Connection connection) throws SQLException {
        return Sql.rows(connection, "show global variables where variable_name like '%bin%'").stream()
                .filter(row -> !NEEDED.getOrDefault(row.get(0), row.get(1)).equalsIgnoreCase(row.get(1)))
                .map(row -> "The server's " + row.get(0) + " is '" + row.get(1) + "'. Set it to '"
                        + NEEDED.get(row.get(0)) + "'")
                .toList();
    }

    @Override
    public Optional<String> refusal(Connection connection, TableSchema schema) throws SQLException {
        TableName table = schema.table();
        if (!ZoneId.systemDefault().getRules().isFixedOffset()
                && schema.columns().stream()
                        .anyMatch(column -> column.type().sourceName().matches("datetime|timestamp"))) {
            return Optional.of(
                    "The connector reads the times of " + table + " in Java's time zone, and would shift those that"
                            + " daylight saving skips. Start Java with -Duser.timezone=UTC");
        } else if (table.toString().contains(",") && schema.columns().stream().anyMatch(BinlogPreset::needsCast)) {
            return Optional.of("The connector cannot load the FLOAT or YEAR columns of " + table
                    + ", whose name has a comma. Rename it");
        }
        String engine = Sql.text(
                connection,
                "select engine from information_schema.tables where table_schema = ? and table_name = ?",
                table.schema(),
                table.name());
        return engine.equalsIgnoreCase("InnoDB")
                ? Optional.empty()
                : Optional.of(
                        "Table " + table + " uses " + engine + ", which has no transactions. Convert it to InnoDB");
    }

    @Override
    public boolean logsCascades() {
        return false;
    }

    @Override
    public String identity(Connection connection) throws SQLException {
        return Sql.text(connection, mariaDb ? "select @@server_id" : "select @@server_uuid");
    }

    @Override
    public List<String> identityAsTarget(Connection connection) throws SQLException {
        return Sql.texts(connection, Identities.MYSQL);
    }

    @Override
    public BigInteger place(Map<String, ?> offset) {
        String file = String.valueOf(offset.get("file"));
        return new BigInteger(file.substring(file.lastIndexOf('.') + 1))
                .shiftLeft(Long.SIZE)
                .add(BigInteger.valueOf(2 * Offsets.number(offset, "pos") + (offset.containsKey(DONE) ? 1 : 0)));
    }

    @Override
    public BigInteger present(Connection connection, Set<TableName> tables) throws SQLException {
        DatabaseMetaData server = connection.getMetaData();
        boolean renamed = !mariaDb && server.getDatabaseMajorVersion() * 100 + server.getDatabaseMinorVersion() >= 802;
        List<String> status = Sql.rows(connection, renamed ? "show binary log status" : "show master status")
                .get(0);
        return place(Map.of("file", status.get(0), "pos", Long.valueOf(status.get(1))));
    }

    @Override
    public Map<String, ?> between(Map<String, ?> heartbeat) {
        return Map.of("file", String.valueOf(heartbeat.get("file")), "pos", Offsets.number(heartbeat, "pos"));
    }

    /** MySQL's truncate is in no transaction, and its offset is already past it. */
    @Override
    public Map<String, ?> after(Map<String, ?> end, Map<String, ?> lastChange) {
        Map<String, Object> offset = new TreeMap<>(between(end));
        if (end.get(Offsets.TRANSACTION) != null) {
            offset.put(DONE, true);
        }
        return offset;
    }

    @Override
    public boolean repeats(Map<String, ?> begin, Map<String, ?> committed) {
        return place(begin).compareTo(place(committed)) < 0;
    }

    @Override
    public boolean truncateCommits() {
        return true;
    }

    /** On MariaDB the connector begins a transaction for DDL and never ends it. The server's own listing tells DDL by its lack of BEGIN. */
    @Override
    public Optional<Map<String, ?>> settle(Connection connection, Map<String, ?> latest, Set<TableName> tables)
            throws SQLException {
        String file = String.valueOf(latest.get("file"));
        List<List<String>> events = Sql.rows(
                connection,
                "show binlog events in '" + file.replace("\\", "\\\\").replace("'", "''") + "' from "
                        + Offsets.number(latest, "pos") + " limit 20");
        Map<String, ?> end = null;
        for (int index = 0; index < events.size(); index++) {
            String type = events.get(index).get(2);
            String statement = events.get(index).get(5);
            if (statement.matches("(BEGIN|XA START).*") || (type.endsWith("Gtid") && index > 0)) {
                break;
            } else if (type.equals("Query") && Offsets.number(latest, "event") < index) {
                return Optional.empty();
            }
            end = Map.of("file", file, "pos", Long.valueOf(events.get(index).get(4)));
        }
        return Optional.ofNullable(end);
    }

    /** The drivers tell a time's digits only by the length of its text. */
    private static SqlType withFraction(SqlType type) {
        return new SqlType(
                type.code(), type.name(), type.size(), Math.max(0, type.size() - "2026-01-01 00:00:00.".length()));
    }
}
