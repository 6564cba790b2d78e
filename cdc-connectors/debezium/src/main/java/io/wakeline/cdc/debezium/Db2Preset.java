package io.wakeline.cdc.debezium;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.stream.Collectors;

/** Db2, with its ASN capture program running. The connector sends no heartbeat and no end while the server is idle. */
final class Db2Preset extends ChangeTablePreset {
    @Override
    public String connectorClass() {
        return "io.debezium.connector.db2.Db2Connector";
    }

    @Override
    public String coordinates() {
        return "io.debezium:debezium-connector-db2:3.6.1.Final and com.ibm.db2:jcc";
    }

    @Override
    public Map<String, String> properties(String url, String id) {
        Address address = Address.of(url, 50000);
        Map<String, String> properties = address.properties();
        // Without the locks, a row that is inserted during the snapshot comes twice.
        properties.putAll(Map.of("database.dbname", address.database(), "snapshot.isolation.mode", "exclusive"));
        return properties;
    }

    @Override
    public String identity(Connection connection) throws SQLException {
        return Sql.text(
                connection,
                "select current server || ' ' || varchar(create_time) from syscat.tables where tabschema = 'SYSIBM' and tabname = 'SYSTABLES'");
    }

    @Override
    String changeTable(Connection connection, TableName table) throws SQLException {
        return Sql.rows(
                        connection,
                        "select cd_owner, cd_table from asncdc.ibmsnap_register where source_owner = ? and source_table = ?",
                        table.schema(),
                        table.name())
                .stream()
                .findFirst()
                .map(row -> row.stream()
                        .map(part -> '"' + part.strip().replace("\"", "\"\"") + '"')
                        .collect(Collectors.joining(".")))
                .orElse("");
    }

    @Override
    String newestIn(String changeTable) {
        return "select hex(ibmsnap_commitseq), hex(ibmsnap_intentseq) from " + changeTable
                + " order by ibmsnap_commitseq desc, ibmsnap_intentseq desc fetch first 1 row only";
    }

    @Override
    String howToCapture() {
        return "Call ASNCDC.ADDTABLE for it";
    }
}
