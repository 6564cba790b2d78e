package io.wakeline.cdc.jdbc.spi;

import io.wakeline.cdc.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/**
 * How a database keeps a long load out of its readers' sight. The sink fills a second table, the stage, and then has it take
 * the table's place. If that cannot be done, it copies the rows over in one transaction.
 */
public interface Staging {
    /** Creates an empty table with the columns of another, and finds its rows quickly by this key, which may be empty. */
    void createLike(Connection connection, TableName table, TableName stage, List<String> key) throws SQLException;

    /** A text that changes whenever the table does, in a way that a stage made earlier would not have. */
    default String definition(Connection connection, TableName table) throws SQLException {
        return "";
    }

    /**
     * Waits out the transactions whose snapshots are older than the stage's last rows, since after a swap they would see a part
     * of the table. Returns whether they are known to have ended.
     */
    default boolean awaitOlderReaders(Connection connection, Duration patience) throws SQLException {
        return true;
    }

    /**
     * Gives the stage the table's name, with all that users have attached to the table. Returns false, with nothing changed, if
     * it cannot keep all that or would have to wait long. Where DDL commits by itself, the old table must remain under the
     * third name, which shows after a crash that the swap was made.
     *
     * @param isAsCopied whether a {@link #definition} is still the one that the stage was made from. It has to hold at the
     *     moment of the swap, since a user may alter the table while the swap waits for its lock
     */
    default boolean swap(
            Connection connection, TableName table, TableName stage, TableName old, Predicate<String> isAsCopied)
            throws SQLException {
        return false;
    }
}
