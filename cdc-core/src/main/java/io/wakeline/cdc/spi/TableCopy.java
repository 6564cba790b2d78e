package io.wakeline.cdc.spi;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;

/**
 * A table in a {@link TableSink}'s target.
 *
 * @param cause the log entry that caused the call, for use in error messages
 * @param hidden true for the staging copy that a load fills, which readers do not see. Only a {@link TableSink.Staging}
 *     sink has such copies
 */
public record TableCopy(LogEntry cause, boolean hidden) {
    /** The table's name at the source, or the one that a map gives it. */
    public TableName name() {
        return cause.table();
    }

    /** Returns the table's columns and key as of this call. */
    public TableSchema schema() {
        return cause.schema();
    }
}
