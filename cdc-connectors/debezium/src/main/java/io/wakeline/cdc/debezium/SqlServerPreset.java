package io.wakeline.cdc.debezium;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** SQL Server, with its change data capture enabled. */
final class SqlServerPreset extends ChangeTablePreset {
    private static final String TABLE_ID = "object_id(quotename(?) + '.' + quotename(?))";
    private static final String COLUMNS = """
            select c.name, cast(c.is_computed as int), c.max_length, (select count(*) from cdc.captured_columns k
                where k.column_name = c.name and k.column_id = c.column_id and k.object_id =
                    (select top 1 object_id from cdc.change_tables where source_object_id = c.object_id order by create_date desc))
            from sys.columns c where c.object_id =\s""" + TABLE_ID;

    /** Either the job has copied a later commit, or a scan that cannot have begun earlier has found nothing. */
    private static final String COPIED = """
            select 1 where exists (select 1 from sys.dm_cdc_log_scan_sessions
                                   where session_id > 0 and empty_scan_count > 0 and end_time > dateadd(second, 1, convert(datetime, ?, 126)))
                        or (select top 1 tran_end_time from cdc.lsn_time_mapping order by start_lsn desc) > dateadd(second, 1, convert(datetime, ?, 126))""";

    /**
     * A database that is recovering, restoring, offline or failing over, a shutdown, and Azure's errors for moves and
     * load.
     */
    @Override
    public boolean isTransient(SQLException failure) {
        return Set.of(921, 922, 927, 942, 976, 983, 4060, 6005, 40197, 40501, 40613)
                .contains(failure.getErrorCode());
    }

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
                "select concat(is_cdc_enabled, snapshot_isolation_state, has_perms_by_name(quotename(name), 'DATABASE', 'VIEW DATABASE STATE')) from sys.databases where name = db_name()");
        return state.equals("111")
                ? List.of()
                : List.of(
                        "The database needs sys.sp_cdc_enable_db, and ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON, and the user needs VIEW DATABASE STATE");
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
                        + " where source_object_id = " + TABLE_ID + " order by create_date desc",
                table.schema(),
                table.name());
    }

    @Override
    String newestIn(String changeTable) {
        return "select convert(varchar(20), max(__$start_lsn), 2) from " + changeTable;
    }

    @Override
    String countIn(String changeTable) {
        return "select count_big(*) from " + changeTable + " where __$start_lsn = ?";
    }

    @Override
    public Map<String, Lack> lacks(Connection connection, TableName table) throws SQLException {
        Map<String, Lack> lacks = new HashMap<>();
        for (List<String> column : Sql.rows(connection, COLUMNS, table.schema(), table.name())) {
            if (column.get(1).equals("1")) {
                lacks.put(column.get(0), Lack.COMPUTED);
            } else if (column.get(3).equals("0")) {
                lacks.put(column.get(0), Lack.UNCAPTURED);
            } else if (column.get(2).equals("-1")) {
                lacks.put(column.get(0), Lack.OLD_VALUE);
            }
        }
        return lacks;
    }

    @Override
    public Copying copying(Connection connection) throws SQLException {
        String now = Sql.text(connection, "select convert(varchar(23), getdate(), 126)");
        return () -> !Sql.rows(connection, COPIED, now, now).isEmpty();
    }

    @Override
    public List<String> locks(Set<TableName> tables) {
        return Stream.concat(
                        Stream.of("set lock_timeout 10000"),
                        tables.stream()
                                .sorted()
                                .map(table -> "select top 1 1 from " + quote(table.schema()) + "." + quote(table.name())
                                        + " with (tablock, holdlock)"))
                .toList();
    }

    @Override
    String howToCapture() {
        return "Run sys.sp_cdc_enable_table for it";
    }

    private static String quote(String name) {
        return "[" + name.replace("]", "]]") + "]";
    }
}
