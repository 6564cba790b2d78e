package io.wakeline.cdc;

import java.time.Instant;

/** What a log holds at one position: a change, or a notice about a table. */
public sealed interface LogEntry permits Change, TableNotice {
    /** Returns this entry's position in the log. A reader that starts after this position receives the next entry. */
    Position position();

    /** When the source committed the transaction, to the microsecond. */
    Instant committedAt();

    /** The table's schema at that moment. */
    TableSchema schema();

    /** The table's name at the source. */
    default TableName table() {
        return schema().table();
    }

    /** The log's number for the transaction. */
    default long transaction() {
        return position().transaction();
    }
}
