package io.wakeline.cdc.logger.internal.tables;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.logger.internal.format.RegistrationBook;
import io.wakeline.cdc.logger.internal.registration.Admission;
import io.wakeline.cdc.logger.internal.registration.ColumnFilter;
import io.wakeline.cdc.logger.internal.registration.Registrations;
import io.wakeline.cdc.logger.internal.store.Journal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The catalog's account of each table: its registration, whether it was delivered, its schema, and whether it is stale.
 * That account changes only together with the notice that says so.
 */
public final class CapturedTables {
    private static final String ALL_ASKED_FOR = LoggedTable.ASKED_FOR + ", of all tables";

    private static final Logger LOG = LoggerFactory.getLogger(CapturedTables.class);

    /** Where the changes of one source schema go; nowhere if the filter is null. */
    public record Route(TableSchema source, @Nullable ColumnFilter filter, Row empty, int group, boolean stale) {}

    private final Journal journal;
    private final Supplier<Instant> timeOfNotice;
    private final Map<TableName, LoggedTable> tables = new TreeMap<>();
    private final Map<TableName, Route> routes = new HashMap<>();
    private Registrations registrations;
    private final Map<TableName, LoggedTable> changed = new HashMap<>();
    private boolean staleMarked;

    public CapturedTables(Journal journal, GroupDefinitions groups, Supplier<Instant> timeOfNotice) {
        this.journal = journal;
        this.timeOfNotice = timeOfNotice;
        this.registrations = new Registrations(journal.catalog().registrations(), groups);
        readCatalog();
    }

    public Registrations registrations() {
        return registrations;
    }

    /** Changes the registrations, between transactions. */
    public void registrations(RegistrationBook book) {
        if (!book.equals(registrations.book())) {
            registrations = registrations.with(book);
            journal.catalog(journal.catalog().withRegistrations(book));
            routes.clear();
        }
    }

    public List<LoggedTable> all() {
        return List.copyOf(tables.values());
    }

    @Nullable
    public LoggedTable find(TableName name) {
        return tables.get(name);
    }

    public Route route(TableSchema source) {
        Route route = routes.get(source.table());
        return route != null && route.source().equals(source) ? route : alter(Row.empty(source));
    }

    /** Takes the row's schema for its table's from now on. */
    public Route alter(Row backfill) {
        Route route = plan(backfill);
        routes.put(backfill.schema().table(), route);
        return route;
    }

    /** Returns false if the table is not captured. */
    public boolean startLoad(TableSchema source) {
        return admit(source, TableNotice.Kind.LOADING, journal.nextPosition().transaction());
    }

    /** Starts to capture a table without its existing rows. */
    public void adopt(TableSchema source) {
        admit(source, TableNotice.Kind.SCHEMA, 0);
    }

    public void stale(TableName name, String reason) {
        LoggedTable table = tables.get(name);
        if (table != null && !table.stale()) {
            mark(table, reason.isEmpty() ? "the source gave no reason" : reason);
        }
    }

    /** Asks for a load, however large the table is. */
    public void reload(TableName name, String reason) {
        LoggedTable table = tables.get(name);
        if (table != null && !table.staleReason().startsWith(reason)) {
            mark(table, reason);
        }
    }

    /** The same for every table, which also lets the source {@linkplain #mayStartOver start over}. Between transactions. */
    public void reloadAll() {
        if (tables.isEmpty()) {
            // No mark can say it, and there is nothing to lose.
            journal.commit(null);
        }
        List.copyOf(tables.keySet()).forEach(table -> reload(table, ALL_ASKED_FOR));
    }

    /** Whether a table was marked stale since the last call. */
    public boolean takeStaleMarked() {
        boolean marked = staleMarked;
        staleMarked = false;
        return marked;
    }

    /** With every table about to be loaded, a gap at the source loses nothing that the loads will not bring. */
    public boolean mayStartOver() {
        return !tables.isEmpty()
                && tables.values().stream()
                        .allMatch(table -> table.staleReason().startsWith(ALL_ASKED_FOR));
    }

    public void commit() {
        if (!changed.isEmpty()) {
            journal.catalog(journal.catalog().withTables(changed.values()));
            changed.clear();
        }
    }

    public void rollback() {
        if (!changed.isEmpty()) {
            readCatalog();
            changed.clear();
        }
    }

    private Route plan(Row backfill) {
        TableSchema source = backfill.schema();
        Admission admission = registrations.admit(source.table()).orElse(null);
        LoggedTable table = tables.get(source.table());
        Route nowhere = new Route(source, null, Row.empty(source), 0, false);
        if (admission == null || table == null) {
            return nowhere;
        }
        ColumnFilter filter = filter(backfill, admission);
        if (filter == null) {
            return nowhere;
        }
        LoggedTable now = new LoggedTable(
                filter.schema(),
                groups(table, admission),
                table.columnList(),
                filter.withheld(),
                table.firstIn(),
                table.loadedIn(),
                table.staleReason());
        if (!now.equals(table)) {
            note(TableNotice.Kind.SCHEMA, now, filter.apply(backfill));
        }
        return new Route(source, filter, Row.empty(filter.schema()), now.group(), now.stale());
    }

    private boolean admit(TableSchema source, TableNotice.Kind kind, long loadedIn) {
        Admission admission = registrations.admit(source.table()).orElse(null);
        ColumnFilter filter = admission == null ? null : filter(Row.empty(source), admission);
        if (admission == null || filter == null) {
            return false;
        }
        LoggedTable table = tables.get(source.table());
        note(
                kind,
                new LoggedTable(
                        filter.schema(),
                        groups(table, admission),
                        admission.columns(),
                        filter.withheld(),
                        table == null ? journal.nextPosition().transaction() : table.firstIn(),
                        loadedIn,
                        ""),
                Row.empty(filter.schema()));
        return true;
    }

    /** Null, and the table is stale, if its column list cannot be kept to. */
    private @Nullable ColumnFilter filter(Row backfill, Admission admission) {
        TableSchema source = backfill.schema();
        ColumnFilter filter = new ColumnFilter(backfill, admission, tables.get(source.table()));
        if (filter.problem().isEmpty()) {
            return filter;
        }
        stale(source.table(), filter.problem());
        return null;
    }

    private List<Integer> groups(@Nullable LoggedTable table, Admission admission) {
        Integer present =
                journal.group(admission.group().name(), admission.group().mask());
        List<Integer> groups = new ArrayList<>(table == null ? List.of() : table.groups());
        groups.remove(present);
        groups.add(present);
        return List.copyOf(groups);
    }

    private void mark(LoggedTable table, String reason) {
        LOG.info("Table {} is stale until it is loaded again: {}", table.name(), reason);
        note(
                TableNotice.Kind.STALE,
                new LoggedTable(
                        table.schema(),
                        table.groups(),
                        table.columnList(),
                        table.withheld(),
                        table.firstIn(),
                        table.loadedIn(),
                        reason),
                Row.empty(table.schema()));
        staleMarked = true;
    }

    private void note(TableNotice.Kind kind, LoggedTable table, Row backfill) {
        journal.append(
                table.group(),
                new TableNotice(journal.nextPosition(), timeOfNotice.get(), kind, backfill, table.staleReason()));
        tables.put(table.name(), table);
        routes.remove(table.name());
        changed.put(table.name(), table);
    }

    private void readCatalog() {
        tables.clear();
        routes.clear();
        journal.catalog().tables().values().forEach(table -> tables.put(table.name(), table));
    }
}
