package io.wakeline.cdc.logger.internal.tables;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.internal.registration.ColumnFilter;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableState;
import org.jspecify.annotations.Nullable;

/**
 * Where the changes of one source schema are logged. Valid until the table's state changes.
 *
 * @param empty a row of the logged schema with no cell
 * @param plain whether every consumer gets each change unaltered: either the table is events only, or no part of it is
 *     stale or loading and it has no whole rows
 */
public record Route(TableSchema source, ColumnFilter filter, LoggedTable table, Row empty, int group, boolean plain) {
    Route(TableSchema source, ColumnFilter filter, LoggedTable table) {
        this(
                source,
                filter,
                table,
                Row.empty(table.schema()),
                table.group(),
                table.schema().eventsOnly()
                        || (!table.schema().wholeRows()
                                && table.state() instanceof TableState.Live
                                && table.loads().staleParts().isEmpty()));
    }

    /** Converts a row image to the logged schema. */
    public Row logged(@Nullable Row image) {
        if (image == null) {
            return empty;
        }
        return table.schema().wholeRows() ? filter.apply(image).as(table.schema()) : filter.apply(image);
    }
}
