package io.wakeline.cdc.postgres;

import io.wakeline.cdc.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A table as the catalog shows it now.
 *
 * @param backfills for a column that was added with a constant default, the value of older rows as text; empty where
 *     partitions disagree about it
 * @param builtIns by column number, the types inside the column whose text alone is not enough: money, oid, aclitem and
 *     reg*
 * @param enums by column number, the labels of an enum or enum array
 * @param heirs the tables that inherit from this table and are not its partitions
 * @param fitIndex a unique index that could be the replica identity
 * @param horizon every transaction with a lower id had ended when the catalog was read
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
    /**
     * The role's privileges on the table, and whether the publication lists the table by name, has it in its EXCEPT
     * list, or filters its rows or columns. {@code owner} is empty if the owner is a superuser.
     */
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
