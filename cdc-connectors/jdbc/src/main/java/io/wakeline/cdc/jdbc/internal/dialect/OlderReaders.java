package io.wakeline.cdc.jdbc.internal.dialect;

import com.google.common.base.Stopwatch;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * Waits for the transactions whose snapshots are older than a stage's last rows. If one first read the table after the
 * swap, it would see only part of the rows.
 */
public final class OlderReaders {

    private OlderReaders() {}

    /**
     * {@code withSnapshots} queries the transactions to wait for, and {@code open} all open ones. Returns whether they
     * ended in time.
     */
    public static boolean haveEnded(
            Connection connection, String withSnapshots, String open, Duration pause, Duration patience)
            throws SQLException {
        Set<String> older = new HashSet<>(Sql.texts(connection, withSnapshots));
        for (Stopwatch watch = Stopwatch.createStarted();
                !older.isEmpty() && watch.elapsed().compareTo(patience) < 0; ) {
            LockSupport.parkNanos(pause.toNanos());
            older.retainAll(Sql.texts(connection, open));
        }
        return older.isEmpty();
    }
}
