package io.wakeline.cdc.debezium;

import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.io.Sql;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Debezium's PostgreSQL connector, by which the bridge is compared with the native source. */
final class PostgresPreset implements Preset {
    @Override
    public String connectorClass() {
        return "io.debezium.connector.postgresql.PostgresConnector";
    }

    @Override
    public String coordinates() {
        return "io.debezium:debezium-connector-postgres";
    }

    @Override
    public Map<String, String> properties(String url, String id) {
        Address address = Address.of(url, 5432);
        Map<String, String> properties = address.properties();
        properties.putAll(Map.of(
                "database.dbname",
                address.database(),
                "plugin.name",
                "pgoutput",
                "slot.name",
                id,
                "publication.name",
                id,
                "publication.autocreate.mode",
                "filtered",
                "slot.retry.delay.ms",
                "100",
                "slot.max.retries",
                "50"));
        return properties;
    }

    @Override
    public Optional<ColumnType> typeOf(SqlType type) {
        return switch (type.name()) {
            case "uuid" -> type.as(ValueKind.UUID);
            case "timestamptz" -> type.as(ValueKind.INSTANT);
            default -> type.standard();
        };
    }

    @Override
    public TableSchema refine(Connection connection, TableSchema table) throws SQLException {
        boolean whole = Sql.text(
                        connection,
                        "select relreplident from pg_class where oid = ?::regclass",
                        table.table().toString())
                .equals("f");
        return whole ? table : table.toBuilder().identity(table.key(), "").build();
    }

    @Override
    public String identity(Connection connection) throws SQLException {
        return Sql.text(connection, "select system_identifier from pg_control_system()");
    }

    @Override
    public BigInteger place(Map<String, ?> offset) {
        return BigInteger.valueOf(Offsets.number(offset, offset.containsKey("lsn_commit") ? "lsn_commit" : "lsn"));
    }

    @Override
    public BigInteger present(Connection connection, Set<TableName> tables) throws SQLException {
        return new BigInteger(Sql.text(connection, "select pg_logical_emit_message(true, 'barrier', '') - '0/0'"));
    }

    /** Given {@code lsn_proc}, the connector would skip a change that lies exactly there, and its transaction's earlier ones. */
    @Override
    public Map<String, ?> between(Map<String, ?> heartbeat) {
        long commit = place(heartbeat).longValue();
        return Map.of("lsn", commit, "lsn_commit", commit);
    }

    @Override
    public void drop(Connection connection, String id) throws SQLException {
        await().pollDelay(Duration.ZERO)
                .until(() -> Sql.rows(
                                connection,
                                "select pg_terminate_backend(active_pid) from pg_replication_slots where slot_name = ? and active",
                                id)
                        .isEmpty());
        Sql.rows(
                connection,
                "select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = ?",
                id);
    }
}
