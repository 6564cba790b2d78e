package io.wakeline.cdc.jdbc.internal.mariadb;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.jdbc.internal.dialect.OlderReaders;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Staging;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/**
 * Swaps a stage in on MariaDB and MySQL. Grants and views refer to a table by name, so they survive the swap. Foreign
 * keys, triggers and a versioned table's history would not.
 */
record MariaDbStaging(Dialect dialect) implements Staging {
    private static final String NOT_CARRIED = """
            select 1 from information_schema.referential_constraints
            where (constraint_schema = ? and table_name = ?) or (unique_constraint_schema = ? and referenced_table_name = ?)
            union all select 1 from information_schema.triggers where event_object_schema = ? and event_object_table = ?
            union all
            select 1 from information_schema.tables where table_schema = ? and table_name = ? and table_type <> 'BASE TABLE'""";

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
                .replaceFirst(".*\n", "")
                .replaceFirst(" AUTO_INCREMENT=\\d+", "");
    }

    /**
     * A table cannot be locked for a rename. So this checks again afterwards, and undoes the swap if the table was
     * altered in between.
     */
    @Override
    public boolean swap(
            Connection connection, TableName table, TableName stage, TableName old, Predicate<String> isAsCopied)
            throws SQLException {
        if (!carriesAll(connection, table, isAsCopied) || !tryToRename(connection, table, stage, old)) {
            return false;
        } else if (carriesAll(connection, old, isAsCopied)) {
            return true;
        }
        rename(connection, table, old, stage);
        return false;
    }

    private boolean carriesAll(Connection connection, TableName table, Predicate<String> isAsCopied)
            throws SQLException {
        Object[] names = Collections.nCopies(4, List.of(table.schema(), table.name())).stream()
                .flatMap(List::stream)
                .toArray();
        return Sql.texts(connection, NOT_CARRIED, names).isEmpty() && isAsCopied.test(definition(connection, table));
    }

    private boolean tryToRename(Connection connection, TableName table, TableName stage, TableName old)
            throws SQLException {
        String usualWait = Sql.text(connection, "select @@lock_wait_timeout");
        try {
            Sql.execute(connection, "set lock_wait_timeout = 2");
            rename(connection, table, stage, old);
            return true;
        } catch (SQLException refused) {
            if (refused.getErrorCode() != LOCK_TIMEOUT && dialect.isTransient(refused)) {
                throw refused;
            }
            return false;
        } finally {
            Sql.execute(connection, "set lock_wait_timeout = " + usualWait);
        }
    }

    private void rename(Connection connection, TableName table, TableName successor, TableName aside)
            throws SQLException {
        Sql.execute(
                connection,
                "rename table " + dialect.quote(table) + " to " + dialect.quote(aside) + ", " + dialect.quote(successor)
                        + " to " + dialect.quote(table));
    }

    /** Returns false without the PROCESS privilege, which is needed to see other transactions. */
    @Override
    public boolean awaitOlderReaders(Connection connection, Duration patience) throws SQLException {
        try {
            LockSupport.parkNanos(PAUSE.toNanos());
            return OlderReaders.haveEnded(connection, WITH_SNAPSHOTS, WITH_SNAPSHOTS, PAUSE, patience);
        } catch (SQLException refused) {
            if (refused.getErrorCode() != NEEDS_PRIVILEGE) {
                throw refused;
            }
            return false;
        }
    }
}
