package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.Optional;

/**
 * A table's schema, state and loads, as recorded in the log.
 *
 * @param schema the table's latest schema, as logged
 * @param groups the numbers of the groups that contain its changes, with the current group last
 * @param terms the terms of its registration at the time of its load
 * @param withheld the ids of the columns that the registration's column list omitted
 * @param firstIn the first transaction with an entry for this table
 */
public record LoggedTable(
        TableSchema schema,
        List<Integer> groups,
        CaptureTerms terms,
        List<Integer> withheld,
        long firstIn,
        TableState state,
        TableLoads loads) {
    /** Returns a placeholder for a table that is not in the log yet. */
    public static LoggedTable planned(TableSchema schema) {
        return new LoggedTable(
                schema, List.of(), CaptureTerms.PLAIN, List.of(), 0, new TableState.Live(), TableLoads.NONE);
    }

    /** Returns the table's name at the source. */
    public TableName name() {
        return schema.table();
    }

    /**
     * Returns whether the table is stale for every consumer, meaning that its logged changes do not add up to its rows.
     */
    public boolean stale() {
        return !(state instanceof TableState.Live || state instanceof TableState.Loading);
    }

    /** Returns a human-readable reason why the table is stale, or an empty string if it is not. */
    public String staleReason() {
        if (state instanceof TableState.Doubted doubted) {
            return doubted.reason();
        } else if (state instanceof TableState.Suspended suspended) {
            return suspended.reason();
        }
        return state instanceof TableState.Dropped ? TableNotice.DROPPED : "";
    }

    /** Returns the ids of the masked columns. */
    public List<Integer> masked() {
        return schema.columns().stream()
                .filter(column -> column.type().isMasked())
                .map(Column::id)
                .toList();
    }

    /** Returns the load in progress, if any. */
    public Optional<TableLoad> load() {
        return state instanceof TableState.Loading loading ? Optional.of(loading.load()) : Optional.empty();
    }

    /** Returns whether a load is comparing the row store's rows with the source's. */
    public boolean isBeingCompared() {
        return schema.wholeRows() && load().filter(TableLoad::isForStore).isPresent();
    }

    /** Returns the number of the group to which the table's changes are currently written. */
    public int group() {
        return groups.get(groups.size() - 1);
    }

    /** Returns a copy with this state. */
    public LoggedTable with(TableState next) {
        return new LoggedTable(schema, groups, terms, withheld, firstIn, next, loads);
    }

    /** Returns a copy with this schema. */
    public LoggedTable with(TableSchema next) {
        return new LoggedTable(next, groups, terms, withheld, firstIn, state, loads);
    }

    /** Returns a copy with this record of past and requested loads. */
    public LoggedTable with(TableLoads next) {
        return new LoggedTable(schema, groups, terms, withheld, firstIn, state, next);
    }
}
