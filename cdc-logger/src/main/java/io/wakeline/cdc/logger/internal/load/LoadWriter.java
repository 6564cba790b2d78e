package io.wakeline.cdc.logger.internal.load;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.Audience;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.logger.TableLoad;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.logger.internal.tables.Route;
import io.wakeline.cdc.logger.internal.tables.WholeRows;
import io.wakeline.cdc.logger.spi.Predecessors;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes a load's entries: its start, its rows and its end. */
record LoadWriter(EntryWriter out) {
    /** Takes a load that is {@linkplain WholeRows#settle settled}. Returns null if the table is not captured. */
    @Nullable
    Route begin(TableSchema source, TableLoad load, TableNotice.Span span) {
        LoggedTable before = out.tables().find(source.table());
        boolean kept = before != null && before.schema().wholeRows();
        if (kept && load.isForStore()) {
            return out.wholeRows().beginComparison(source, load);
        } else if (kept && load.isTotal()) {
            out.wholeRows().changelog(requireNonNull(before)).clear();
        }
        Route route = out.tables().beginLoad(source, load, span);
        if (route != null && kept) {
            truncate(route.table(), StoreLoads.returning(requireNonNull(before)));
        } else if (route != null
                && (before != null
                        || out.journal().mayHaveLeakedLoads()
                        || new Predecessors(out.journal().folder()).exist())
                && load.bounds().isAll()
                && !load.isForStore()) {
            truncate(route.table(), load.audience());
        }
        return route;
    }

    void truncate(LoggedTable table, Audience audience) {
        if (!audience.isNobody()) {
            Row none = Row.empty(table.schema());
            out.counts().add(table.name(), Operation.TRUNCATE);
            out.append(table.group(), audience, Operation.TRUNCATE, none, none);
        }
    }

    /** What takes the rows of a table's present load, as they are logged. */
    Consumer<Row> rowsOf(TableName name) {
        LoggedTable table = requireNonNull(out.tables().find(name));
        if (table.isBeingCompared()) {
            return out.wholeRows().changelog(table)::compare;
        }
        Audience audience = table.load().map(TableLoad::audience).orElse(Audience.EVERYONE);
        Row none = Row.empty(table.schema());
        return row -> row(table.group(), audience, none, row);
    }

    /** Both rows are of the logged schema, and the first has no cell. */
    void row(int group, Audience audience, Row none, Row row) {
        out.counts().add(row.schema().table(), Operation.LOAD);
        out.append(group, audience, Operation.LOAD, none, row);
    }
}
