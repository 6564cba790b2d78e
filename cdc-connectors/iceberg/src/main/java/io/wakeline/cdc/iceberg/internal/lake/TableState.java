package io.wakeline.cdc.iceberg.internal.lake;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonInclude;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.iceberg.internal.schema.KeyFields;
import org.jspecify.annotations.Nullable;

/** What the control table stores of one table, as JSON. */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
@JsonInclude(JsonInclude.Include.NON_NULL)
final class TableState {

    /** The source's name for it. */
    String schema = "";

    String table = "";

    /** The id of the last commit that changed it, which its {@link Stamp} has to have too. */
    String commit = "";

    /** The last source transaction in that commit. */
    long transaction;

    /** Whether the instance has since been reset to an earlier transaction. */
    boolean movedBack;

    /** The highest field id that any of its files may have. A column that came and went between two snapshots never reaches the table's metadata. */
    int lastFieldId;

    /** A snapshot with its rows as of the control table's position. */
    @Nullable
    Long snapshot;

    /** A table of events is never loaded, and other programs may delete from it. */
    boolean eventsOnly;

    /** In milliseconds since 1970: no row that is still in its files was deleted before this. Null if there is no such row. */
    @Nullable
    Long deletedSince;

    /** When it next needs upkeep even if it does not change, in the same unit. */
    @Nullable
    Long upkeepAt;

    /** If the table has lost that commit, the reason. It stays until the table is loaded again. */
    @Nullable
    String lostCommit;

    /** The rows of a load that has not ended. */
    @Nullable
    StoredRows hidden;

    /** Whether that load replaces all rows, and not a partition's or a tenant's. */
    boolean hiddenIsWhole;

    @Nullable
    Pending pending;

    /**
     * A commit that the control table has, and the table itself may not have yet.
     *
     * @param rows the files to add
     * @param key the fields that the keys of its deletes in the {@link DeleteJournal} are made of
     * @param journalId which of the journal's entries are this table's
     * @param changesLayout whether the table gets the layout of the rows
     * @param acceptsDrift whether it applies to the table whatever other programs have done to it
     */
    record Pending(
            String commit,
            StoredRows rows,
            KeyFields key,
            int journalId,
            boolean replacesTable,
            boolean changesLayout,
            boolean acceptsDrift) {}

    static TableState of(TableName name) {
        TableState state = new TableState();
        state.schema = name.schema();
        state.table = name.name();
        return state;
    }

    TableName name() {
        return new TableName(schema, table);
    }
}
