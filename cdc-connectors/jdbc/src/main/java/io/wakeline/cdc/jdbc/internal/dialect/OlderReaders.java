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
 * Waits out the transactions whose snapshots are older than a stage's last rows. One that read the table only after the swap
 * would see a part of it.
 */
public final class OlderReaders {

    private OlderReaders() {}

    /** The first query names the transactions that have a snapshot, and the second all that are open. Returns whether they ended. */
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
