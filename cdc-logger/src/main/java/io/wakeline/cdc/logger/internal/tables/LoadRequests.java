package io.wakeline.cdc.logger.internal.tables;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoadRequest;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoad;
import io.wakeline.cdc.logger.spi.TableLoads;
import io.wakeline.cdc.logger.spi.TableState;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Records the load requests and cancellations of users and consumers. Each method commits, so call it between
 * transactions.
 */
public record LoadRequests(Journal journal, CapturedTables tables) {
    /** Asks for loads that reach every consumer. */
    public void reload(Predicate<TableName> which) {
        tables.all().stream()
                .filter(table -> which.test(table.name()))
                .forEach(table -> ask(renewCancelledLoads(table), TableLoads.FOR_ALL, LoadCause.ASKED_FOR));
        tables.commit();
    }

    /** Requests a load of every table, which also lets the source {@linkplain #mayStartOver start over}. */
    public void reloadAll() {
        List<LoggedTable> all = tables.all();
        all.stream()
                .map(this::renewCancelledLoads)
                .forEach(table ->
                        tables.want(table, table.loads().withRequest(TableLoads.FOR_ALL, LoadCause.ALL_ASKED_FOR)));
        // With no table to hold the request, there is nothing to lose.
        tables.commit(all.isEmpty() ? null : journal.sourcePosition());
    }

    public void add(LoadRequest request) {
        request.tables().forEach((name, after) -> {
            LoggedTable table = tables.find(name);
            if (table != null && table.loads().lastReaching(request.consumer()) <= after) {
                ask(table, request.consumer(), request.cause());
            }
        });
        tables.commit();
    }

    /** Whether there is anything that {@link #cancel} would end. */
    public static boolean isCancellable(LoggedTable table) {
        return table.load().isPresent()
                || table.loads().fromStore().isPresent()
                || !table.loads().requests().isEmpty()
                || (table.state() instanceof TableState.Doubted doubted
                        ? doubted.cause() != LoadCause.CANCELLED
                        : !table.loads().staleParts().isEmpty());
    }

    /** Cancels loads. The table stays stale for each consumer that has part of a load, or needed one. */
    public void cancel(Predicate<TableName> which) {
        for (LoggedTable table : tables.all()) {
            if (which.test(table.name()) && isCancellable(table)) {
                tables.want(
                        table,
                        table.loads()
                                .withRequestsCancelledIn(journal.nextPosition().transaction()));
                LoggedTable unwanted = tables.require(table.name());
                Audience audience = table.load().map(TableLoad::audience).orElse(Audience.NOBODY);
                if (audience.isEveryone()
                        || table.isBeingCompared()
                        || table.state() instanceof TableState.Doubted
                        || (!table.stale() && !table.loads().staleParts().isEmpty())) {
                    tables.enter(unwanted, new TableState.Doubted(LoadCause.CANCELLED));
                } else if (!audience.isNobody()) {
                    tables.cancelLoad(unwanted.with(new TableState.Live()), audience);
                }
                table.loads().fromStore().ifPresent(load -> {
                    LoggedTable now = tables.require(table.name());
                    tables.cancelLoad(now.with(now.loads().withFromStore(Optional.empty())), load.audience());
                });
                Set<String> waiting = table.loads().waiting();
                if (!waiting.isEmpty()) {
                    tables.note(TableNotice.Kind.CANCELLED, tables.require(table.name()), Audience.only(waiting));
                }
            }
        }
        tables.commit();
    }

    /**
     * Whether every table is about to be reloaded, in which case a gap at the source loses nothing that the loads will
     * not deliver.
     */
    public boolean mayStartOver() {
        List<LoggedTable> all = tables.all();
        return !all.isEmpty()
                && all.stream()
                        .allMatch(table -> table.loads().requests().get(TableLoads.FOR_ALL) == LoadCause.ALL_ASKED_FOR);
    }

    /** Gives up the source's position. Every table is stale from here on. */
    public void startOver() {
        tables.all().forEach(table -> tables.markStale(table.name(), LoadCause.GAP, ""));
        tables.commit(null);
    }

    /**
     * Renews the cancelled loads of single consumers. With whole rows, a load for everyone logs only differences, which
     * is not enough for those consumers.
     */
    private LoggedTable renewCancelledLoads(LoggedTable table) {
        LoggedTable now = table;
        for (String consumer : table.schema().wholeRows() ? table.loads().cancelledFor() : Set.<String>of()) {
            ask(now, consumer, LoadCause.ASKED_FOR);
            now = tables.require(table.name());
        }
        return now;
    }

    private void ask(LoggedTable table, String consumer, LoadCause cause) {
        LoadCause earlier = table.loads().requests().get(consumer);
        if (earlier == null || (earlier.isUnasked() && !cause.isUnasked())) {
            tables.want(table, table.loads().withRequest(consumer, cause));
        }
    }
}
