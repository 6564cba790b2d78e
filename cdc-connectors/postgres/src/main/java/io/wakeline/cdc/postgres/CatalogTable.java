package io.wakeline.cdc.postgres;

import io.wakeline.cdc.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A table as the catalog shows it now.
 *
 * @param backfills for a column that was added with a constant default, the text of what older rows hold; empty where
 *     partitions disagree about it
 */
record CatalogTable(
        TableShape shape, Access access, List<Partition> partitions, Map<Integer, Optional<String>> backfills) {
    /** What the role may do, whether the publication lists the table by name, and whether it hides rows or columns. */
    record Access(
            String role,
            boolean usesSchema,
            boolean selects,
            boolean owns,
            boolean rowSecurity,
            boolean listed,
            boolean filtered) {}

    /**
     * A partition at any depth.
     *
     * @param logged false for a foreign or unlogged one
     * @param bornEmpty whether it was created as a partition, and has not been rewritten or truncated since
     */
    record Partition(
            long oid,
            TableName name,
            boolean leaf,
            boolean logged,
            boolean wholeRows,
            List<String> identity,
            boolean bornEmpty) {}
}
