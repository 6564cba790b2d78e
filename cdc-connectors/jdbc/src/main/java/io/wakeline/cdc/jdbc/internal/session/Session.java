package io.wakeline.cdc.jdbc.internal.session;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One connection to the target. Every statement runs in a transaction that this class begins. */
public final class Session implements AutoCloseable {
    public final Dialect dialect;
    private final Connection connection;
    private final String name;
    private final Watchdog.Watch watch;
    private final Settings settings;
    private final List<String> undo;
    private @Nullable String writer;
    private boolean begun;
    private volatile boolean cancelled;

    /** Whose settings the connection runs under. */
    public enum Settings {
        /** The settings that replication needs, which also turn triggers and foreign keys off. */
        OURS,
        THE_USERS
    }

    Session(Connection connection, Dialect dialect, Target target, Settings settings) throws SQLException {
        this.settings = settings;
        this.connection = connection;
        this.dialect = dialect;
        this.name = target.toString();
        this.watch = target.watchdog().watch(target, dialect, connection);
        try {
            connection.setAutoCommit(true);
            undo = settings == Settings.OURS ? dialect.prepare(connection) : List.of();
            connection.setAutoCommit(false);
        } catch (SQLException | RuntimeException failure) {
            watch.close();
            throw failure;
        }
        watch.end();
    }

    /** Begins a transaction, if none is open. */
    public Connection connection() throws SQLException {
        if (!begun) {
            begun = true;
            watch.begin();
            if (settings == Settings.OURS) {
                dialect.begin(connection);
            }
            watch.identify();
            if (writer != null) {
                dialect.enlist(connection, writer);
            }
        }
        return connection;
    }

    /** Lets this writer's successor end the transactions that begin from now on. */
    public void enlistAs(String name) {
        writer = name;
    }

    public void execute(String sql) throws SQLException {
        Sql.execute(connection(), sql);
    }

    public int update(String sql, Object... parameters) throws SQLException {
        return Sql.update(connection(), sql, parameters);
    }

    public boolean hasRows(TargetTable table) throws SQLException {
        return !Sql.texts(connection(), "select 1 where exists (select 1 from " + table.only() + table.name() + ")")
                .isEmpty();
    }

    public void commit() throws SQLException {
        begun = false;
        connection.commit();
        watch.end();
    }

    public void rollback() throws SQLException {
        begun = false;
        connection.rollback();
        watch.end();
    }

    /** Any thread may call it. */
    public void cancel() {
        cancelled = true;
        try {
            dialect.cancel(connection);
        } catch (SQLException broken) {
            LoggerFactory.getLogger(Session.class)
                    .debug("A connection could not be cancelled: {}", broken.getSQLState());
        }
    }

    public boolean isTransient(SQLException failure) {
        return cancelled || watch.hasAborted() || dialect.isTransient(Refusals.causeOf(failure));
    }

    /** Translates the failure of a statement that had no row values. */
    public WakelineException translate(SQLException failure, String doing) {
        return translate(failure, doing, Refusals.ofStatement(failure, dialect));
    }

    /** Translates the failure of a statement that had row values. {@code columns} match its first parameters. */
    public WakelineException translate(SQLException failure, String doing, List<TargetColumn> columns) {
        return translate(failure, doing, Refusals.ofValues(failure, dialect, columns));
    }

    /** Translates the failure of a statement for a single change. */
    public WakelineException translate(SQLException failure, Change change, List<TargetColumn> columns) {
        WakelineException translated = translate(failure, "applying the " + change, columns);
        return !isTransient(failure) && Refusals.isAboutRow(failure, dialect)
                ? new ChangeRefusedException(change, String.valueOf(translated.getMessage()), null)
                : translated;
    }

    /** Rolls back, and adds to the message the grants that the role needs to write these tables. */
    public WakelineException withGrants(ForbiddenException refusal, List<TableName> tables) {
        try {
            rollback();
            List<String> grants = dialect.missingGrants(connection(), tables);
            rollback();
            return grants.isEmpty()
                    ? refusal
                    : new WakelineException(String.valueOf(refusal.getMessage()).replaceFirst("\\.?$", ". Run there: ")
                            + String.join("; ", grants));
        } catch (SQLException also) {
            return refusal;
        }
    }

    @Override
    public String toString() {
        return name;
    }

    private WakelineException translate(SQLException failure, String doing, String reason) {
        String message = name + " failed while " + doing + ": "
                + (watch.hasAborted() ? "its connection has gone silent" : reason);
        if (dialect.isForbidden(Refusals.causeOf(failure))) {
            return new ForbiddenException(message);
        }
        return isTransient(failure)
                ? new RetryableException(message.endsWith(".") ? message : message + ".")
                : new WakelineException(message);
    }

    @Override
    public void close() {
        try (connection;
                watch) {
            rollback();
            watch.begin();
            connection.setAutoCommit(true);
            if (writer != null) {
                dialect.delist(connection, writer);
            }
            for (String statement : undo) {
                Sql.execute(connection, statement);
            }
        } catch (SQLException broken) {
            LoggerFactory.getLogger(Session.class)
                    .debug("A broken connection did not close cleanly: {}", broken.getSQLState());
        }
    }
}
