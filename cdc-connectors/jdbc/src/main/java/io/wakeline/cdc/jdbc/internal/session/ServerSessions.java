package io.wakeline.cdc.jdbc.internal.session;

import io.wakeline.cdc.jdbc.internal.mariadb.MariaDbDialect;
import io.wakeline.cdc.jdbc.internal.postgres.PostgresDialect;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.spi.io.Sql;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/** How a {@link Watchdog} finds a session on the server, sees whether it is working, and ends it. */
enum ServerSessions {
    /**
     * Behind a pooler each transaction may have another backend, so an id is the backend's pid and the transaction's
     * start.
     */
    POSTGRES {
        private static final String ID = "pid || ' ' || extract(epoch from xact_start)";

        @Override
        String identify(Connection connection, String earlier) throws SQLException {
            return Sql.text(connection, "select pg_backend_pid() || ' ' || extract(epoch from now())");
        }

        @Override
        String progress(Connection other, String id) throws SQLException {
            return Sql.text(other, """
                    select case when wait_event_type is distinct from 'Client' then clock_timestamp()::text
                                when %s = ? then concat(state_change, ' ', bytes_processed) end
                      from pg_stat_activity left join pg_stat_progress_copy using (pid)
                     where pid = split_part(?, ' ', 1)::int""".replace("%s", ID), id, id);
        }

        @Override
        void end(Connection other, String id) throws SQLException {
            Sql.texts(other, "select pg_terminate_backend(pid) from pg_stat_activity where " + ID + " = ?", id);
        }
    },

    /** A restarted server gives out the same numbers again, so an id also has the client's address and port. */
    MARIADB {
        private static final String ID = "concat(id, ' ', host)";
        private static final String FROM = " from information_schema.processlist where ";

        @Override
        String identify(Connection connection, String earlier) throws SQLException {
            return earlier.isEmpty() ? Sql.text(connection, "select " + ID + FROM + "id = connection_id()") : earlier;
        }

        /** The server's own net_read_timeout and net_write_timeout end a statement that is stuck on the network. */
        @Override
        String progress(Connection other, String id) throws SQLException {
            return Sql.text(other, "select now(6)" + FROM + ID + " = ? and (command <> 'Sleep' or time < 2)", id);
        }

        @Override
        void end(Connection other, String id) throws SQLException {
            for (String number : Sql.texts(other, "select id" + FROM + ID + " = ?", id)) {
                Sql.execute(other, "kill " + Long.parseLong(number));
            }
        }

        /** MariaDB's driver reads from the socket before it closes it, so its abort would wait behind the read that hangs. */
        @Override
        void abort(Connection connection) throws SQLException {
            try {
                Class<?> driver = Class.forName("org.mariadb.jdbc.Connection");
                if (connection.isWrapperFor(driver)) {
                    closeSocketOf(driver.getMethod("getClient").invoke(connection.unwrap(driver)));
                }
            } catch (ReflectiveOperationException | IOException | RuntimeException otherDriver) {
                LoggerFactory.getLogger(Watchdog.class).debug("The driver's socket is out of reach", otherDriver);
            }
            super.abort(connection);
        }
    };

    static Optional<ServerSessions> of(Dialect dialect) {
        return dialect instanceof PostgresDialect
                ? Optional.of(POSTGRES)
                : dialect instanceof MariaDbDialect ? Optional.of(MARIADB) : Optional.empty();
    }

    /**
     * Returns the session's id. Called at the start of each transaction, with the connection's previous id or an empty
     * text.
     */
    abstract String identify(Connection connection, String earlier) throws SQLException;

    /**
     * Returns a text that keeps changing while the session works. It stays the same if the session is waiting for its
     * client, or is gone.
     */
    abstract String progress(Connection other, String id) throws SQLException;

    /** Ends the session, if it is still there, and so frees its locks. */
    abstract void end(Connection other, String id) throws SQLException;

    /** Breaks the call that hangs on a connection. */
    void abort(Connection connection) throws SQLException {
        connection.abort(Runnable::run);
    }

    /** Closes the socket of a MariaDB client. A multi-host client wraps the client of the current host. */
    private static void closeSocketOf(Object client) throws IllegalAccessException, IOException {
        for (Class<?> type = client.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getType() == Socket.class || field.getName().equals("currentClient")) {
                    field.setAccessible(true);
                    Object value = field.get(client);
                    if (value instanceof Socket socket) {
                        socket.close();
                    } else if (value != null) {
                        closeSocketOf(value);
                    }
                }
            }
        }
    }
}
