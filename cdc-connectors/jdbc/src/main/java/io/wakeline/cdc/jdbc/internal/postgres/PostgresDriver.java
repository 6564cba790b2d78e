package io.wakeline.cdc.jdbc.internal.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.postgresql.PGConnection;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * Calls that need PostgreSQL's own driver. They are in a separate class so that other targets do not need the driver.
 */
final class PostgresDriver {
    private PostgresDriver() {}

    /** Cancels the running query, since a backend that waits for a lock does not notice that its client has gone. */
    static void cancel(Connection connection) throws SQLException {
        if (connection.isWrapperFor(PGConnection.class)) {
            connection.unwrap(PGConnection.class).cancelQuery();
        }
    }

    static Optional<String> constraintOf(SQLException failure) {
        return Optional.ofNullable(failure instanceof PSQLException known ? known.getServerErrorMessage() : null)
                .flatMap(error -> Optional.ofNullable(error.getConstraint())
                        .map(name -> "constraint " + name)
                        .or(() -> Optional.ofNullable(error.getColumn())
                                .filter(column -> "23502".equals(error.getSQLState()))
                                .map(column -> "NOT NULL of column " + column)));
    }

    /** The server says which of its source files reported an error. */
    static boolean isRaisedByRoutine(SQLException failure) {
        return Optional.ofNullable(failure instanceof PSQLException known ? known.getServerErrorMessage() : null)
                .map(ServerErrorMessage::getFile)
                .filter(file -> file.matches("pl(_|py|perl|tcl|v8).*"))
                .isPresent();
    }

    static boolean canCopy(Connection connection) throws SQLException {
        return connection.isWrapperFor(PGConnection.class);
    }
}
