package io.wakeline.cdc.jdbc.spi;

import io.wakeline.cdc.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/**
 * How a database hides a long load from its readers. The sink fills a staging table, called the stage, and then swaps
 * it with the real table. If a swap is not possible, the sink copies the rows into the real table in one transaction.
 */
public interface Staging {
    /**
     * Creates the empty table {@code stage} with the columns of {@code table}. Lookups by {@code key}, which may be
     * empty, should be fast.
     */
    void createLike(Connection connection, TableName table, TableName stage, List<String> key) throws SQLException;

    /**
     * Returns a text that describes the table's structure. It must change whenever the table is altered in a way that
     * an existing stage would lack.
     */
    default String definition(Connection connection, TableName table) throws SQLException {
        return "";
    }

    /**
     * Waits, for at most {@code patience}, for the transactions whose snapshots are older than the stage's last rows.
     * After a swap they would see only part of the table. Returns whether they are known to have ended.
     */
    default boolean awaitOlderReaders(Connection connection, Duration patience) throws SQLException {
        return true;
    }

    /**
     * Replaces the table with the stage, keeping everything that users have attached to the table, such as indexes and
     * grants. Returns false, with nothing changed, if it cannot keep all of that or would have to wait long.
     *
     * <p>Without transactional DDL, the old table must remain under the name {@code old}. After a crash, that tells the
     * sink that the swap was made.
     *
     * @param isAsCopied tests whether a {@link #definition} is still the one that the stage was made from. It must hold
     *     at the moment of the swap, since a user may alter the table while the swap waits for its lock
     */
    default boolean swap(
            Connection connection, TableName table, TableName stage, TableName old, Predicate<String> isAsCopied)
            throws SQLException {
        return false;
    }
}
