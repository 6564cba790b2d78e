package io.wakeline.cdc.debezium;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.io.Sql;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Oracle, through LogMiner. A transaction's end comes after its commit is recorded in the offset, so resuming there is
 * safe.
 */
final class OraclePreset implements Preset {
    private static final Pattern SERVICE =
            Pattern.compile("(?i)service_name\\s*=\\s*([^)\\s]+)|[/:]([\\w.$#]+)(?:\\?.*)?$");

    /** {@code commit_scn} lists, for each redo thread, its last commit as {@code scn:thread:transactions}. */
    private static final Pattern SCN = Pattern.compile("(?:^|,)(\\d+)");

    /**
     * A recursive statement's error, a startup or shutdown, a closed database, a lost connection or host, and no
     * memory.
     */
    private static final Set<Integer> TRANSIENT = Set.of(604, 1033, 1034, 1089, 1109, 3135, 12543, 4030);

    @Override
    public String connectorClass() {
        return "io.debezium.connector.oracle.OracleConnector";
    }

    @Override
    public String coordinates() {
        return "io.debezium:debezium-connector-oracle:3.6.1.Final and com.oracle.database.jdbc:ojdbc11";
    }

    @Override
    public Map<String, String> properties(String url, String id) {
        Matcher service = SERVICE.matcher(url);
        if (!service.find() || !url.startsWith("jdbc:oracle:thin:@")) {
            throw new ConfigurationException(
                    "The source's URL must be like jdbc:oracle:thin:@//localhost:1521/SHOP, with no user in it");
        }
        return Map.of(
                "database.url",
                url,
                "database.dbname",
                Objects.toString(service.group(1), service.group(2)),
                "database.connection.adapter",
                "logminer",
                "log.mining.transaction.retention.ms",
                "0",
                // By default, a transaction that is open when a snapshot begins loses the changes that it has made so
                // far.
                "internal.log.mining.transaction.snapshot.boundary.mode",
                "all");
    }

    /**
     * Without its list of transactions that were open at the snapshot, a restarted connector treats their earlier
     * changes as part of the snapshot.
     */
    @Override
    public Set<String> snapshotKeys() {
        return Set.of("snapshot_pending_tx");
    }

    @Override
    public boolean isTransient(SQLException failure) {
        return TRANSIENT.contains(failure.getErrorCode());
    }

    @Override
    public Optional<ColumnType> typeOf(SqlType type) {
        if (type.name().endsWith("time zone")) {
            return type.as(ValueKind.INSTANT);
        }
        return switch (type.name()) {
            case "float" -> type.as(ValueKind.DECIMAL);
            case "binary_float" -> type.as(ValueKind.FLOAT32);
            case "binary_double" -> type.as(ValueKind.FLOAT64);
            case "long", "long raw" -> Optional.empty();
            default -> type.standard();
        };
    }

    @Override
    public Optional<String> refusal(Connection connection, TableSchema schema) throws SQLException {
        TableName table = schema.table();
        String logged = Sql.text(
                connection,
                "select 1 from v$database where supplemental_log_data_all = 'YES' union all select 1 from all_log_groups"
                        + " where owner = ? and table_name = ? and log_group_type = 'ALL COLUMN LOGGING'",
                table.schema(),
                table.name());
        return logged.isEmpty()
                ? Optional.of("The server does not log whole rows of " + table
                        + ". Alter the table with ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS")
                : Optional.empty();
    }

    @Override
    public String identity(Connection connection) throws SQLException {
        return Sql.text(connection, "select dbid || ' ' || resetlogs_change# from v$database");
    }

    @Override
    public BigInteger place(Map<String, ?> offset) {
        return SCN.matcher(offset.get("scn") + "," + offset.get("commit_scn"))
                .results()
                .map(scn -> new BigInteger(scn.group(1)))
                .reduce(BigInteger.ZERO, BigInteger::max);
    }

    @Override
    public BigInteger present(Connection connection, Set<TableName> tables) throws SQLException {
        return new BigInteger(Sql.text(connection, "select current_scn from v$database"));
    }
}
