package io.wakeline.cdc.debezium;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** SQL Server, with its change data capture enabled. */
final class SqlServerPreset extends ChangeTablePreset {
    @Override
    public String connectorClass() {
        return "io.debezium.connector.sqlserver.SqlServerConnector";
    }

    @Override
    public String coordinates() {
        return "io.debezium:debezium-connector-sqlserver:3.6.1.Final and com.microsoft.sqlserver:mssql-jdbc";
    }

    @Override
    public Map<String, String> properties(String url, String id) {
        Address address = Address.of(url, 1433);
        String database = address.parameters().remove("databaseName");
        if (database == null) {
            throw new ConfigurationException(
                    "The source's URL must name its database, as in jdbc:sqlserver://localhost;databaseName=shop");
        }
        Map<String, String> properties = address.properties();
        // The default, repeatable read, sends a row that is inserted during the snapshot twice.
        properties.putAll(Map.of("database.names", database, "task.id", "0", "snapshot.isolation.mode", "snapshot"));
        return properties;
    }

    @Override
    public Optional<ColumnType> typeOf(SqlType type) {
        return switch (type.name()) {
            case "uniqueidentifier" -> type.as(ValueKind.UUID);
            case "datetimeoffset" -> type.as(ValueKind.INSTANT);
            case "geometry", "geography", "hierarchyid", "text", "ntext", "image" -> Optional.empty();
            default -> type.standard();
        };
    }

    @Override
    public List<String> problems(Connection connection) throws SQLException {
        String state = Sql.text(
                connection,
                "select concat(is_cdc_enabled, snapshot_isolation_state) from sys.databases where name = db_name()");
        return state.equals("11")
                ? List.of()
                : List.of(
                        "The database needs sys.sp_cdc_enable_db, and ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON");
    }

    @Override
    public String identity(Connection connection) throws SQLException {
        return Sql.text(
                connection, "select recovery_fork_guid from sys.database_recovery_status where database_id = db_id()");
    }

    @Override
    String changeTable(Connection connection, TableName table) throws SQLException {
        return Sql.text(
                connection,
                "select 'cdc.' + quotename(capture_instance + '_CT') from cdc.change_tables"
                        + " where source_object_id = object_id(quotename(?) + '.' + quotename(?)) order by create_date desc",
                table.schema(),
                table.name());
    }

    @Override
    String newestIn(String changeTable) {
        return "select top 1 convert(varchar(20), __$start_lsn, 2), convert(varchar(20), __$seqval, 2) from "
                + changeTable + " order by __$start_lsn desc, __$seqval desc";
    }

    @Override
    String howToCapture() {
        return "Run sys.sp_cdc_enable_table for it";
    }
}
