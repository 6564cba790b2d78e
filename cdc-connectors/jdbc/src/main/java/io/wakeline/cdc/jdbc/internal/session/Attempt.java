package io.wakeline.cdc.jdbc.internal.session;

import io.wakeline.cdc.jdbc.spi.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.Optional;

/** Runs statements that may be refused without spoiling the transaction. */
public final class Attempt {
    /** Some statements. */
    public interface Work {
        void run() throws SQLException;
    }

    private Attempt() {}

    /** Returns the refusal, if there was one. A lost connection or a lock that was not had is still thrown. */
    public static Optional<SQLException> of(Connection connection, Dialect dialect, Work work) throws SQLException {
        Savepoint before = connection.setSavepoint();
        Optional<SQLException> refusal = Optional.empty();
        try {
            work.run();
        } catch (SQLException refused) {
            if (dialect.isPassing(refused)) {
                throw refused;
            }
            connection.rollback(before);
            refusal = Optional.of(refused);
        }
        connection.releaseSavepoint(before);
        return refusal;
    }
}
