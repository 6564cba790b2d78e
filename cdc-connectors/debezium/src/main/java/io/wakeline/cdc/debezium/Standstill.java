package io.wakeline.cdc.debezium;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Blocks writers until the tables' rows match exactly what the server has copied into its change tables. A snapshot
 * does not report its position in the server's log, so writers must wait for one more round of the capture job.
 */
final class Standstill implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(100);

    private final Server server;
    private final List<String> locks;
    private Deadline deadline = Deadline.after(BridgeSession.TIMEOUT);
    private @Nullable Connection connection;
    private Preset.Copying copying = () -> true;
    private boolean locked;

    Standstill(Server server, Set<TableName> tables) {
        this.server = server;
        this.locks = server.preset().locks(tables);
    }

    /**
     * Does one short step, and returns whether the standstill is reached. The job first clears its backlog with no
     * locks held.
     */
    boolean reach() throws SQLException {
        if (locks.isEmpty()) {
            return true;
        } else if (connection == null) {
            connection = server.connect();
            copying = server.preset().copying(connection);
        }
        if (!copying.isDone()) {
            if (deadline.passed()) {
                throw new RetryableException("A load waits for the server's capture job, which has not caught up in "
                        + BridgeSession.TIMEOUT.toSeconds() + " s. Check that it runs.");
            }
            LockSupport.parkNanos(POLL.toNanos());
            return false;
        } else if (!locked) {
            lock(connection);
            return false;
        }
        return true;
    }

    /** Releases the locks, so that writers can continue. */
    @Override
    public void close() {
        try (Connection open = connection) {
            connection = null;
            if (open != null && locked) {
                open.rollback();
            }
        } catch (SQLException alreadyLost) {
            // Its locks have gone with it.
        }
    }

    /** Releases the locks. Throws if they were lost, because a writer may then have changed the tables. */
    void release() throws SQLException {
        if (connection != null) {
            connection.commit();
        }
        close();
    }

    private void lock(Connection open) throws SQLException {
        open.setAutoCommit(false);
        locked = true;
        try {
            for (String statement : locks) {
                Sql.execute(open, statement);
            }
        } catch (SQLException busy) {
            throw new RetryableException("A load could not lock its tables: " + busy.getMessage() + ".", busy);
        }
        copying = server.preset().copying(open);
        deadline = Deadline.after(BridgeSession.TIMEOUT);
    }
}
