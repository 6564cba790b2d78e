package io.wakeline.cdc.jdbc.spi;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.sql.SQLException;
import java.util.List;

/**
 * Writes many rows with one statement, and may buffer statements to send them together. Calls must take effect in
 * order, but the rows within one call may take effect in any order. All changes in one call have the same schema, which
 * includes the given columns and may have others.
 *
 * <p>Because of the buffering, any method may throw the failure of an earlier call: a {@link SQLException} if a
 * statement fails or does not change exactly one row per change, and a {@link ValueRefusedException} if the database
 * cannot hold a value.
 */
public interface BulkWriter {
    /** Whether this writer supports the table. If not, the sink uses one statement per row. */
    default boolean accepts(TargetTable table) {
        return true;
    }

    /** Inserts each change's new row. */
    void insert(TargetTable table, List<TargetColumn> columns, List<Change> changes) throws SQLException;

    /** For each change, finds the row by the old row's key, and sets these columns to the new row's values. */
    void update(TargetTable table, List<TargetColumn> columns, List<TargetColumn> key, List<Change> changes)
            throws SQLException;

    /** Deletes the row that has the key of each change's old row. */
    void delete(TargetTable table, List<TargetColumn> key, List<Change> changes) throws SQLException;

    /** Deletes the rows that have these keys. A key that matches no row is not an error. */
    void deleteAny(TargetTable table, List<TargetColumn> key, List<Row> keys) throws SQLException;

    /** Runs the buffered statements. */
    void flush() throws SQLException;
}
