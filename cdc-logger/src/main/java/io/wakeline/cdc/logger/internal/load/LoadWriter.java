package io.wakeline.cdc.logger.internal.load;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.Audience;
import io.wakeline.cdc.logger.TableLoad;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.logger.internal.tables.Route;
import org.jspecify.annotations.Nullable;

/** Writes a load's entries: its start, its rows and its end. */
record LoadWriter(EntryWriter out) {
    /** Returns null if the table is not captured. */
    @Nullable
    Route begin(TableSchema source, TableLoad load, TableNotice.Span span) {
        boolean deliveredBefore =
                out.tables().find(source.table()) != null || out.journal().mayHaveLeakedLoads();
        Route route = out.tables().beginLoad(source, load, span);
        if (route != null && deliveredBefore && load.bounds().isAll()) {
            out.counts().add(source.table(), Operation.TRUNCATE);
            out.append(route.group(), load.audience(), Operation.TRUNCATE, route.empty(), route.empty());
        }
        return route;
    }

    /** Both rows are of the logged schema, and the first has no cell. */
    void row(int group, Audience audience, Row none, Row row) {
        out.counts().add(row.schema().table(), Operation.LOAD);
        out.append(group, audience, Operation.LOAD, none, row);
    }
}
