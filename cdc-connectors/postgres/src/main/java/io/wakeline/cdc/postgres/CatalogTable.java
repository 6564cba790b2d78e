package io.wakeline.cdc.postgres;

import io.wakeline.cdc.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A table as the catalog shows it now.
 *
 * @param backfills for a column that was added with a constant default, the text of what older rows hold; empty where
 *     partitions disagree about it
 * @param builtIns by a column's number, the types inside it whose text does not tell all: money, oid, aclitem and reg*
 * @param enums by a column's number, its labels if it is an enum or an array of one
 * @param heirs the tables that inherit from it, and are not its partitions
 * @param fitIndex a unique index that could identify its rows
 * @param horizon every transaction before this one had ended when it was read
 */
record CatalogTable(
        TableShape shape,
        Access access,
        List<Partition> partitions,
        Map<Integer, Optional<String>> backfills,
        Map<Integer, Set<String>> builtIns,
        Map<Integer, EnumLabels> enums,
        List<TableName> heirs,
        Optional<Index> fitIndex,
        long horizon) {
    /** The name and the list of columns, as SQL writes them. */
    record Index(String name, String columns) {}

    Set<String> builtInsOf(Attribute column) {
        return builtIns.getOrDefault(column.number(), Set.of());
    }
    /** What the role may do, whether the publication lists the table by name or excepts it, and whether it hides rows or columns. The owner is empty if it is a superuser. */
    record Access(
            String role,
            String owner,
            boolean usesSchema,
            boolean selects,
            boolean owns,
            boolean rowSecurity,
            boolean listed,
            boolean excepted,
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
