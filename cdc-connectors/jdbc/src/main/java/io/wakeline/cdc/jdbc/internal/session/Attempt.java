package io.wakeline.cdc.jdbc.internal.session;

import io.wakeline.cdc.jdbc.spi.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.Optional;

/** Runs statements in a savepoint, so that their failure does not abort the transaction. */
public final class Attempt {
    /** Some statements. */
    public interface Work {
        void run() throws SQLException;
    }

    private Attempt() {}

    /**
     * Returns the failure, if there was one. A transient failure, such as a lost connection or a lock timeout, is
     * thrown.
     */
    public static Optional<SQLException> of(Connection connection, Dialect dialect, Work work) throws SQLException {
        Savepoint before = connection.setSavepoint();
        Optional<SQLException> refusal = Optional.empty();
        try {
            work.run();
        } catch (SQLException refused) {
            if (dialect.isTransient(refused)) {
                throw refused;
            }
            connection.rollback(before);
            refusal = Optional.of(refused);
        }
        connection.releaseSavepoint(before);
        return refusal;
    }
}
