package io.wakeline.cdc.spi;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import java.util.List;
import java.util.Map;

/** Changes to one table in one schema. It is valid until {@link TableSink#apply} returns. */
public interface TableBatch {
    /** The table that they go to. */
    TableCopy table();

    /** The keys that end with no row. The target may lack some of them. */
    List<Row> deletedKeys();

    /** For every other key that was touched, its last row. It replaces any row that the target has for that key. */
    Map<Row, Row> rows();

    /** The inserts, updates, deletes and loaded rows, in the source's order. */
    List<Change> changes();

    /**
     * Fewer changes with the same effect, in which each update or delete finds a row and no insert does. The order of different keys
     * is not kept, so the target must have no other unique constraint. With no key, updates become deletes and inserts.
     */
    List<Change> netChanges();
}
