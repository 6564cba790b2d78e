package io.wakeline.cdc.debezium;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.io.Sql;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Db2, with its ASN capture program running. While the server is idle, the connector sends no heartbeat and no
 * transaction end.
 */
final class Db2Preset extends ChangeTablePreset {
    /**
     * The newest commit that was copied, the oldest that is left, and two marks up to which rows may have been pruned.
     */
    private static final String PRUNING = """
            select hex(r.cd_new_synchpoint), (select hex(min(ibmsnap_commitseq)) from %s), hex(r.cd_old_synchpoint),
                   (select hex(min(s.synchpoint)) from asncdc.ibmsnap_prune_set s join asncdc.ibmsnap_pruncntl p
                        on p.target_server = s.target_server and p.apply_qual = s.apply_qual and p.set_name = s.set_name
                    where p.source_owner = r.source_owner and p.source_table = r.source_table)
            from asncdc.ibmsnap_register r where r.source_owner = ? and r.source_table = ?""";

    /** A database manager that is stopping or not started, and a lock timeout. */
    @Override
    public boolean isTransient(SQLException failure) {
        return String.valueOf(failure.getSQLState()).matches("55032|57019|57033");
    }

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
        properties.put("database.dbname", address.database());
        // The connector's own lock ends with its statement. While our lock is held, the connector must not queue behind
        // a waiting writer.
        properties.put("snapshot.isolation.mode", "read_uncommitted");
        // Otherwise the connector announces a new schema with each change, and skips every row once a table has a
        // pruning mark.
        properties.putAll(Map.of("include.schema.changes", "false", "z.stop.lsn.ignore", "true"));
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
                .map(row -> quote(row.get(0).strip(), row.get(1).strip()))
                .orElse("");
    }

    @Override
    String newestIn(String changeTable) {
        return "select hex(max(ibmsnap_commitseq)) from " + changeTable;
    }

    @Override
    String countIn(String changeTable) {
        return "select count(*) from " + changeTable + " where ibmsnap_commitseq = ?";
    }

    /** At the end of the server's log, the capture program sets this time to the present. */
    @Override
    public Copying copying(Connection connection) throws SQLException {
        String now = Sql.text(connection, "select char(current timestamp) from sysibm.sysdummy1");
        return () -> !Sql.rows(
                        connection,
                        "select 1 from asncdc.ibmsnap_register where global_record = 'Y' and synchtime > timestamp(cast(? as varchar(32)))",
                        now)
                .isEmpty();
    }

    @Override
    public List<String> locks(Set<TableName> tables) {
        return Stream.concat(
                        Stream.of("set current lock timeout 10"),
                        tables.stream()
                                .sorted()
                                .map(table -> "lock table " + quote(table.schema(), table.name()) + " in share mode"))
                .toList();
    }

    @Override
    public boolean hasSnapshots() {
        return false;
    }

    /** Pruning removes the oldest rows first, so nothing is lost while a row that is already in the log remains. */
    @Override
    public boolean hasLost(Connection connection, TableName table, Map<String, ?> offset) throws SQLException {
        String changeTable = changeTable(connection, table);
        if (changeTable.isEmpty()) {
            return false;
        }
        List<BigInteger> marks =
                Sql.rows(connection, PRUNING.formatted(changeTable), table.schema(), table.name()).get(0).stream()
                        .map(ChangeTablePreset::lsn)
                        .toList();
        Predicate<BigInteger> unread = mark -> mark.compareTo(place(offset)) > 0;
        return unread.test(marks.get(0))
                && (marks.get(1).signum() == 0
                        || (unread.test(marks.get(1)) && marks.stream().skip(2).anyMatch(unread)));
    }

    @Override
    String howToCapture() {
        return "Call ASNCDC.ADDTABLE for it";
    }

    private static String quote(String schema, String table) {
        return Stream.of(schema, table)
                .map(part -> '"' + part.replace("\"", "\"\"") + '"')
                .collect(Collectors.joining("."));
    }
}
