package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.Optional;

/**
 * What the log knows of a table.
 *
 * @param schema its latest schema, as logged
 * @param groups the numbers of the groups that hold its changes, the present one last
 * @param terms those of its registration when it was loaded
 * @param withheld the ids of the columns that their column list left out
 * @param firstIn the first transaction that told of it
 */
public record LoggedTable(
        TableSchema schema,
        List<Integer> groups,
        CaptureTerms terms,
        List<Integer> withheld,
        long firstIn,
        TableState state,
        TableLoads loads) {
    /** A table that has yet to be logged. */
    public static LoggedTable planned(TableSchema schema) {
        return new LoggedTable(
                schema, List.of(), CaptureTerms.PLAIN, List.of(), 0, new TableState.Live(), TableLoads.NONE);
    }

    /** The table's name at the source. */
    public TableName name() {
        return schema.table();
    }

    /** Whether its changes add up to its rows for no consumer. */
    public boolean stale() {
        return !(state instanceof TableState.Live || state instanceof TableState.Loading);
    }

    /** Why it is stale, for people; empty if it is not. */
    public String staleReason() {
        if (state instanceof TableState.Doubted doubted) {
            return doubted.reason();
        } else if (state instanceof TableState.Suspended suspended) {
            return suspended.reason();
        }
        return state instanceof TableState.Dropped ? TableNotice.DROPPED : "";
    }

    /** The ids of the columns that a mask has replaced. */
    public List<Integer> masked() {
        return schema.columns().stream()
                .filter(column -> column.type().isMasked())
                .map(Column::id)
                .toList();
    }

    /** The load that has begun and not ended. */
    public Optional<TableLoad> load() {
        return state instanceof TableState.Loading loading ? Optional.of(loading.load()) : Optional.empty();
    }

    /** Whether the row store is comparing its rows with the source's. */
    public boolean isBeingCompared() {
        return schema.wholeRows() && load().filter(TableLoad::isForStore).isPresent();
    }

    /** The number of the group that gets its changes now. */
    public int group() {
        return groups.get(groups.size() - 1);
    }

    /** The same table in another state. */
    public LoggedTable with(TableState next) {
        return new LoggedTable(schema, groups, terms, withheld, firstIn, next, loads);
    }

    /** The same table with another schema. */
    public LoggedTable with(TableSchema next) {
        return new LoggedTable(next, groups, terms, withheld, firstIn, state, loads);
    }

    /** The same table with other loads past and wanted. */
    public LoggedTable with(TableLoads next) {
        return new LoggedTable(schema, groups, terms, withheld, firstIn, state, next);
    }
}
