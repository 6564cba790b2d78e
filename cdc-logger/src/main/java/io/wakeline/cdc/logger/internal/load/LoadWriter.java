package io.wakeline.cdc.logger.internal.load;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.logger.internal.tables.Route;
import io.wakeline.cdc.logger.internal.tables.WholeRows;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoadCursor;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.logger.spi.TableLoad;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes the entries of every kind of load: its start, its rows and its end. */
public record LoadWriter(Journal journal, EntryWriter out, CapturedTables tables, WholeRows wholeRows) {
    /**
     * Begins a load that the source writes in this transaction. Returns whether it has to be
     * {@linkplain #endWhole ended}.
     */
    public boolean beginWhole(TableSchema schema) {
        if (tables.registrations().hasOnlyEvents(schema.table())) {
            tables.adopt(schema);
            return false;
        }
        TableLoad load =
                DueLoad.forAll(LoadCause.NEW_TABLE, "", Audience.EVERYONE).at(new LoadCursor.End(), 0);
        return begin(schema, wholeRows.settle(schema, load), TableNotice.Span.ONE_TRANSACTION) != null;
    }

    public void wholeRow(Row row) {
        Route route = tables.route(row.schema());
        if (route != null && !route.table().schema().eventsOnly()) {
            rowsOf(route.table().name()).accept(route.logged(row));
        }
    }

    public void endWhole(Set<TableName> begun) {
        begun.stream()
                .map(tables::require)
                .filter(LoggedTable::isBeingCompared)
                .forEach(table -> wholeRows.changelog(table).sweep());
        begun.forEach(table -> tables.endLoad(table, TableNotice.Span.ONE_TRANSACTION));
    }

    /** Takes a load that is {@linkplain WholeRows#settle settled}. Returns null if the table is not captured. */
    @Nullable
    Route begin(TableSchema source, TableLoad load, TableNotice.Span span) {
        LoggedTable before = tables.find(source.table());
        boolean kept = before != null && before.schema().wholeRows();
        if (kept && load.isForStore()) {
            return wholeRows.beginComparison(source, load);
        } else if (kept && load.isTotal()) {
            wholeRows.changelog(requireNonNull(before)).clear();
        }
        Route route = tables.beginLoad(source, load, span);
        if (route != null && kept) {
            truncate(route.table(), StoreLoads.returning(requireNonNull(before)));
        } else if (route != null
                && (before != null || journal.mayHaveLeakedLoads() || new Predecessors(journal.folder()).exist())
                && load.bounds().isAll()
                && !load.isForStore()) {
            truncate(route.table(), load.audience());
        }
        return route;
    }

    void truncate(LoggedTable table, Audience audience) {
        if (!audience.isNobody()) {
            Row none = Row.empty(table.schema());
            out.count(table.name(), Operation.TRUNCATE);
            out.append(table.group(), audience, Operation.TRUNCATE, none, none);
        }
    }

    /** Returns the receiver of the rows of a table's current load. The rows must have the logged schema. */
    Consumer<Row> rowsOf(TableName name) {
        LoggedTable table = tables.require(name);
        if (table.isBeingCompared()) {
            return wholeRows.changelog(table)::compare;
        }
        Audience audience = table.load().map(TableLoad::audience).orElse(Audience.EVERYONE);
        Row none = Row.empty(table.schema());
        return row -> row(table.group(), audience, none, row);
    }

    /** Both rows are of the logged schema, and the first has no cell. */
    void row(int group, Audience audience, Row none, Row row) {
        out.count(row.schema().table(), Operation.LOAD);
        out.append(group, audience, Operation.LOAD, none, row);
    }
}
