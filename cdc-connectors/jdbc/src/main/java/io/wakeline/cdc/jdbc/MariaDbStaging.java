package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Staging;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Swaps a stage in on MariaDB and MySQL. Grants and views go by a table's name there. Foreign keys and triggers do not. */
record MariaDbStaging(Dialect dialect) implements Staging {
    private static final String NOT_CARRIED = """
            select 1 from information_schema.referential_constraints
            where (constraint_schema = ? and table_name = ?) or (unique_constraint_schema = ? and referenced_table_name = ?)
            union all select 1 from information_schema.triggers where event_object_schema = ? and event_object_table = ?""";

    private static final String WITH_SNAPSHOTS = """
            select concat(trx_mysql_thread_id, ' ', trx_started) from information_schema.innodb_trx
            where trx_isolation_level = 'REPEATABLE READ'""";

    /** The server refreshes that list only if nobody has read it for 100 ms. */
    private static final Duration PAUSE = Duration.ofMillis(110);

    private static final int NEEDS_PRIVILEGE = 1227;
    private static final int LOCK_TIMEOUT = 1205;

    @Override
    public void createLike(Connection connection, TableName table, TableName stage, List<String> key)
            throws SQLException {
        Sql.execute(connection, "create table " + dialect.quote(stage) + " like " + dialect.quote(table));
    }

    @Override
    public String definition(Connection connection, TableName table) throws SQLException {
        return Sql.rows(connection, "show create table " + dialect.quote(table))
                .get(0)
                .get(1)
                .replaceFirst(" AUTO_INCREMENT=\\d+", "");
    }

    @Override
    public boolean swap(Connection connection, TableName table, TableName stage, TableName old) throws SQLException {
        String schema = table.schema();
        if (!Sql.texts(connection, NOT_CARRIED, schema, table.name(), schema, table.name(), schema, table.name())
                        .isEmpty()
                || !awaitOlderReaders(connection)) {
            return false;
        }
        String usualWait = Sql.text(connection, "select @@lock_wait_timeout");
        try {
            Sql.execute(connection, "set lock_wait_timeout = 2");
            Sql.execute(
                    connection,
                    "rename table " + dialect.quote(table) + " to " + dialect.quote(old) + ", " + dialect.quote(stage)
                            + " to " + dialect.quote(table));
            return true;
        } catch (SQLException refused) {
            if (refused.getErrorCode() != LOCK_TIMEOUT && dialect.isPassing(refused)) {
                throw refused;
            }
            return false;
        } finally {
            Sql.execute(connection, "set lock_wait_timeout = " + usualWait);
        }
    }

    /** Without the PROCESS privilege it cannot see them, and does not swap. */
    private static boolean awaitOlderReaders(Connection connection) throws SQLException {
        try {
            LockSupport.parkNanos(PAUSE.toNanos());
            return OlderReaders.haveEnded(connection, WITH_SNAPSHOTS, WITH_SNAPSHOTS, PAUSE);
        } catch (SQLException refused) {
            if (refused.getErrorCode() != NEEDS_PRIVILEGE) {
                throw refused;
            }
            return false;
        }
    }
}
