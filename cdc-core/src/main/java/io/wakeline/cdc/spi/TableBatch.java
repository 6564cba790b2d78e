package io.wakeline.cdc.spi;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import java.util.List;
import java.util.Map;

/** Changes to one table in one schema. The batch is valid only until {@link TableSink#apply} returns. */
public interface TableBatch {
    /** Returns the table that the changes apply to. */
    TableCopy table();

    /** Returns the keys that have no row at the end of the batch. Some of them may not exist in the target. */
    List<Row> deletedKeys();

    /**
     * Returns the final row of each touched key that is not in {@link #deletedKeys}. That row replaces any row that the
     * target has for the key.
     */
    Map<Row, Row> rows();

    /**
     * The keys whose rows, if the target has any, have to be deleted before the {@link #netChanges} are applied. Such
     * keys occur only if the table's map merges tables or keeps old rows. The batch's {@link #changes} may then not
     * match the target's rows.
     */
    List<Row> replacedKeys();

    /**
     * Returns whether all changes in the batch come from one log entry, as when an update closes one version of a row
     * and opens the next.
     */
    default boolean hasOneCause() {
        return changes()
                .get(0)
                .position()
                .equals(changes().get(changes().size() - 1).position());
    }

    /** The inserts, updates, deletes and loaded rows, in the source's order. */
    List<Change> changes();

    /**
     * Returns a condensed list of changes with the same effect: deletes, then updates, then inserts. Each update or
     * delete matches an existing row, and no insert does. In a table without a key, updates become deletes and inserts.
     * Updates of different rows are unordered, so two of them may conflict in a secondary unique index.
     */
    List<Change> netChanges();

    /**
     * Like {@link #netChanges}, but keeps every update of a surviving row, in the source's order, so that none of the
     * source's unique indexes is violated.
     */
    List<Change> orderedNetChanges();
}
