package io.wakeline.cdc.logger;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.util.List;

/**
 * What the log knows of a table.
 *
 * @param schema its latest schema, as logged
 * @param groups the numbers of the groups that hold its changes, the present one last
 * @param columnList the column list of its registration when it was loaded; empty for all columns
 * @param withheld the ids of the columns that this list left out
 * @param firstIn the first transaction that told of it
 * @param loadedIn the transaction of its last load; 0 if it was never loaded
 * @param staleReason why it is stale; empty if it is not
 */
public record LoggedTable(
        TableSchema schema,
        List<Integer> groups,
        List<String> columnList,
        List<Integer> withheld,
        long firstIn,
        long loadedIn,
        String staleReason) {

    /** How the reason of a stale mark begins if somebody has asked for the load. */
    public static final String ASKED_FOR = "a load was asked for";

    /** How that reason ends once it has turned out that there is nothing to load. */
    public static final String IN_VAIN = ", but it is dropped, renamed or no longer registered";

    /** How it begins if the table's registration is the cause. */
    public static final String REGISTRATION = "its registration ";

    /** A table that has yet to be logged. */
    public static LoggedTable planned(TableSchema schema) {
        return new LoggedTable(schema, List.of(), List.of(), List.of(), 0, 0, "");
    }

    public TableName name() {
        return schema.table();
    }

    public boolean stale() {
        return !staleReason.isEmpty();
    }

    /** Whether a load has been asked for, and can be expected. */
    public boolean awaitsLoad() {
        return staleReason.startsWith(ASKED_FOR) && !staleReason.endsWith(IN_VAIN);
    }

    /** Whether its registration has stopped capturing it. */
    public boolean deregistered() {
        return staleReason.startsWith(REGISTRATION);
    }

    /** The number of the group that gets its changes now. */
    public int group() {
        return groups.get(groups.size() - 1);
    }
}
