package io.wakeline.cdc.logger.internal.tables;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.internal.status.Counts;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.internal.capture.CaptureSettings;
import io.wakeline.cdc.logger.internal.format.RegistrationBook;
import io.wakeline.cdc.logger.internal.registration.Admission;
import io.wakeline.cdc.logger.internal.registration.ColumnFilter;
import io.wakeline.cdc.logger.internal.registration.RegistrationEdits;
import io.wakeline.cdc.logger.internal.registration.Registrations;
import io.wakeline.cdc.logger.internal.rows.StoreFollower;
import io.wakeline.cdc.logger.internal.rows.WholeSchemas;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoad;
import io.wakeline.cdc.logger.spi.TableLoads;
import io.wakeline.cdc.logger.spi.TableState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The manifest's record of each table: its registration, schema, state and loads. Anything that consumers need to know
 * changes only together with the notice that reports it.
 */
public final class CapturedTables {
    private static final Logger LOG = LoggerFactory.getLogger(CapturedTables.class);

    /** Each change is checked against each stale partition, so above this many the whole table is marked stale. */
    private static final int MAX_STALE_PARTS = 100;

    private final Journal journal;
    private final EntryWriter out;
    private final WholeRows wholeRows;
    private final Map<TableName, LoggedTable> changed = new HashMap<>();
    private final Map<TableName, Route> routes = new HashMap<>();

    /**
     * For tables with whole rows, a source schema that the stored rows cannot follow. Its changes are dropped until the
     * table is loaded.
     */
    private final Map<TableName, TableSchema> unfit = new HashMap<>();

    /** The tables with cascading foreign keys, by parent table. Reset to null when a table changes. */
    private @Nullable ListMultimap<TableName, TableName> referring;

    private List<TableSchema> cascading = List.of();
    private Registrations registrations;
    private boolean needsReview;

    /** Creates an instance with no row store. It may write notices, but no changes to tables with whole rows. */
    public CapturedTables(Journal journal, GroupDefinitions groups) {
        this(journal, new EntryWriter(journal, Optional.empty(), new Counts()), Optional.empty(), groups);
    }

    public CapturedTables(Journal journal, EntryWriter out, Optional<StoreFollower> store, GroupDefinitions groups) {
        this.journal = journal;
        this.out = out;
        this.wholeRows = new WholeRows(journal, out, this, store);
        this.registrations = new Registrations(journal.manifest().registrations(), groups);
    }

    /** Created here because a schema change goes through both classes, and each calls the other. */
    public WholeRows wholeRows() {
        return wholeRows;
    }

    public Registrations registrations() {
        return registrations;
    }

    /**
     * Applies the logger's settings. Their masks equal those in the manifest, but only the settings' masks can be
     * applied.
     */
    public void configure(CaptureSettings settings) {
        RegistrationBook book = RegistrationEdits.configure(registrations.book(), settings);
        registrations(book);
        registrations = registrations.with(book);
    }

    /** Changes the registrations, between transactions. */
    public void registrations(RegistrationBook book) {
        if (!book.equals(registrations.book())) {
            registrations = registrations.with(book);
            journal.manifest(journal.manifest().withRegistrations(book));
            routes.clear();
            unfit.clear();
            needsReview = true;
        }
    }

    public List<LoggedTable> all() {
        return journal.manifest().tables().with(changed).values();
    }

    public @Nullable LoggedTable find(TableName name) {
        LoggedTable table = changed.get(name);
        return table != null ? table : journal.manifest().tables().get(name);
    }

    /** For a table that the log is known to have. */
    public LoggedTable require(TableName name) {
        return requireNonNull(find(name));
    }

    /** Records the tables that a survey has found, captured or not. */
    public void surveyed(List<TableSchema> found) {
        cascading = found.stream().filter(table -> !table.cascades().isEmpty()).toList();
    }

    /**
     * The tables that have a cascade from this parent and are not in the log, such as those whose first load has not
     * begun.
     */
    List<TableSchema> unloggedReferringTo(TableName parent) {
        return cascading.stream()
                .filter(table -> find(table.table()) == null
                        && table.cascades().stream()
                                .anyMatch(cascade -> cascade.parent().equals(parent)))
                .toList();
    }

    /** The tables that have a cascade from this one. */
    List<TableName> referringTo(TableName parent) {
        ListMultimap<TableName, TableName> known = referring != null ? referring : ArrayListMultimap.create();
        if (referring == null) {
            all().forEach(table -> table.schema().cascades().stream()
                    .map(Cascade::parent)
                    .distinct()
                    .forEach(name -> known.put(name, table.name())));
            referring = known;
        }
        return known.get(parent);
    }

    /** Returns the route for changes with this schema, or null if they are not logged. */
    public @Nullable Route route(TableSchema source) {
        Route route = routes.get(source.table());
        if (route != null && route.source().equals(source)) {
            return route;
        }
        return source.equals(unfit.get(source.table())) ? null : alter(Row.empty(source));
    }

    /** Makes the row's schema the table's current schema. */
    public @Nullable Route alter(Row backfill) {
        TableSchema source = backfill.schema();
        LoggedTable table = find(source.table());
        Admission admission = registrations.admit(source.table()).orElse(null);
        ColumnFilter filter = admission == null || table == null ? null : filter(backfill, admission);
        if (table == null || admission == null || filter == null) {
            routes.remove(source.table());
            return null;
        }
        LoggedTable now = new LoggedTable(
                filter.schema(),
                groups(table, admission),
                table.terms(),
                filter.withheld(),
                table.firstIn(),
                table.state(),
                table.loads());
        if (table.schema().wholeRows()) {
            now = wholeRows.alter(table, now, filter.apply(backfill));
            if (now == null) {
                routes.remove(source.table());
                unfit.put(source.table(), source);
                return null;
            }
        } else if (!now.equals(table)) {
            update(now);
            out.note(now, Audience.EVERYONE, TableNotice.Kind.SCHEMA, filter.apply(backfill));
        }
        Route route = new Route(source, filter, now);
        routes.put(source.table(), route);
        return route;
    }

    /** Starts to capture a table without its existing rows, or goes on with one that is never loaded. */
    public void adopt(TableSchema source) {
        LoggedTable before = find(source.table());
        admit(source).ifPresent(table -> {
            if (before == null || before.stale() || !before.schema().equals(table.schema())) {
                note(TableNotice.Kind.SCHEMA, table, Audience.EVERYONE);
            } else {
                update(table);
            }
        });
    }

    /**
     * Asks the source for an empty chunk of a table that is never loaded, so that the source revalidates the table.
     * Consumers see nothing of this.
     */
    public void recheck(TableName name) {
        LoggedTable table = find(name);
        if (table != null && table.loads().requests().isEmpty()) {
            want(table, table.loads().withRequest(TableLoads.FOR_ALL, LoadCause.SOURCE));
        }
    }

    /** Starts a load. Returns null, without starting it, if the table is not captured. */
    public @Nullable Route beginLoad(TableSchema source, TableLoad load, TableNotice.Span span) {
        LoggedTable table = (load.isTotal()
                        ? admit(source)
                        : Optional.ofNullable(route(source)).map(Route::table))
                .orElse(null);
        if (table == null) {
            return null;
        }
        LoggedTable asNotified = (load.isTotal() && wholeRows.isWanted(table.name())) || load.isForStore()
                ? table.with(WholeSchemas.of(table.schema()))
                : table;
        update((load.isTotal() ? asNotified : table)
                .with(new TableState.Loading(load))
                .with(table.loads().after(load, journal.nextPosition().transaction())));
        out.note(
                asNotified,
                load.audience(),
                TableNotice.Kind.LOADING,
                "",
                load.bounds().in(table.schema()).orElseThrow(),
                span);
        return route(source);
    }

    /** Records how far a load that has begun has come. */
    public void moveLoad(TableName name, TableLoad load) {
        update(require(name).with(new TableState.Loading(load)));
    }

    /** Does nothing if the load has been given up. */
    public void endLoad(TableName name, TableNotice.Span span) {
        LoggedTable table = require(name);
        table.load().ifPresent(load -> {
            LoggedTable live = table.with(new TableState.Live());
            update(live);
            if (load.isForStore()) {
                wholeRows.endLoad(live);
            } else {
                out.note(
                        table,
                        load.audience(),
                        TableNotice.Kind.LOADED,
                        "",
                        load.bounds().in(table.schema()).orElse(load.bounds()),
                        span);
            }
        });
    }

    /**
     * Marks a table stale, unless it already is, and abandons any load of it. If the cause is the source, an
     * events-only table is rechecked instead.
     */
    public void markStale(TableName name, LoadCause cause, String reason) {
        LoggedTable table = find(name);
        if (table != null && table.terms().eventsOnly() && cause == LoadCause.SOURCE) {
            if (table.loads().requests().isEmpty()) {
                LOG.warn(
                        "Table {} has only its events captured, so it is not reloaded although {}. If another table has replaced it, events from before the new table was published are missed",
                        name,
                        reason);
            }
            recheck(name);
        } else if (table != null && !table.stale()) {
            enter(table, new TableState.Doubted(cause, reason.isEmpty() ? cause.toString() : reason));
        }
    }

    /** Marks the rows of one partition stale. */
    public void markStale(TableName name, Bounds bounds, String reason) {
        LoggedTable table = find(name);
        if (table == null || table.stale() || table.loads().staleParts().containsKey(bounds)) {
            return;
        }
        Optional<Bounds> logged = bounds.in(table.schema());
        if (bounds.isAll()
                || logged.isEmpty()
                || table.terms().eventsOnly()
                || table.loads().staleParts().size() >= MAX_STALE_PARTS) {
            markStale(name, LoadCause.SOURCE, reason);
            return;
        }
        LOG.info("The rows of {} where {} are stale until they are loaded again: {}", name, bounds, reason);
        update(table.with(table.loads().withStalePart(bounds, reason)));
        if (!table.schema().wholeRows()) {
            out.note(
                    table,
                    Audience.EVERYONE,
                    TableNotice.Kind.STALE,
                    reason,
                    logged.get(),
                    TableNotice.Span.ONE_TRANSACTION);
        }
        needsReview = true;
    }

    /**
     * Puts a table into one of the stale states. Consumers are notified once, and again if the table is then dropped. A
     * table with whole rows gets no notice, because its changes still add up.
     */
    public void enter(LoggedTable table, TableState stale) {
        LoggedTable now = table.with(stale);
        if (!table.stale()) {
            if (table.terms().eventsOnly()) {
                LOG.warn("Events of {} may be missed from here on, because {}", table.name(), now.staleReason());
            } else {
                LOG.info("Table {} is stale until it is loaded again: {}", table.name(), now.staleReason());
            }
            update(now);
            if (!table.schema().wholeRows()) {
                out.note(now, Audience.EVERYONE, TableNotice.Kind.STALE, Row.empty(now.schema()));
            }
        } else if (!now.equals(table)) {
            update(now);
            if (stale instanceof TableState.Dropped
                    && !table.staleReason().equals(TableNotice.DROPPED)
                    && !table.schema().wholeRows()) {
                out.note(now, Audience.EVERYONE, TableNotice.Kind.STALE, Row.empty(now.schema()));
            }
        }
        needsReview = true;
    }

    /** Cancels a load that is not for everyone. {@code table} is the table's state without that load. */
    void cancelLoad(LoggedTable table, Audience audience) {
        update(table);
        out.note(table, audience, TableNotice.Kind.CANCELLED, "", Bounds.ALL, TableNotice.Span.CHUNKS);
    }

    /** Updates a table, and writes a notice for the audience. */
    void note(TableNotice.Kind kind, LoggedTable table, Audience audience) {
        update(table);
        out.note(table, audience, kind, Row.empty(table.schema()));
    }

    /** Updates which loads are requested. Consumers are not notified. */
    void want(LoggedTable table, TableLoads loads) {
        update(table.with(loads));
        needsReview = true;
    }

    /** Whether something has happened since the last review that may change what is captured or loaded. */
    public boolean needsReview() {
        return needsReview;
    }

    public void reviewed() {
        needsReview = false;
    }

    /** Commits what the logger itself has written or changed, at the position where the source already stands. */
    public void commit() {
        commit(journal.sourcePosition());
    }

    /** Commits the open transaction's entries together with the tables that it has changed. */
    public void commit(byte @Nullable [] position) {
        out.commit(position, changed.values());
        changed.clear();
    }

    public void rollback() {
        out.rollback();
        changed.keySet().forEach(routes::remove);
        referring = null;
        unfit.clear();
        changed.clear();
    }

    /** Returns the table as its current registration captures it. */
    Optional<LoggedTable> admit(TableSchema source) {
        LoggedTable table = find(source.table());
        return registrations
                .admit(source.table())
                .flatMap(admission -> Optional.ofNullable(filter(Row.empty(source), admission))
                        .map(filter -> new LoggedTable(
                                filter.schema(),
                                groups(table, admission),
                                admission.terms(),
                                filter.withheld(),
                                table == null ? journal.nextPosition().transaction() : table.firstIn(),
                                new TableState.Live(),
                                TableLoads.NONE)));
    }

    /**
     * Returns the table's column filter. If its column list or masks cannot be applied, marks the table stale and
     * returns null.
     */
    private @Nullable ColumnFilter filter(Row backfill, Admission admission) {
        TableName name = backfill.schema().table();
        ColumnFilter filter = new ColumnFilter(backfill, admission, find(name));
        if (filter.problem().isEmpty()) {
            return filter;
        }
        markStale(name, LoadCause.REFUSED, filter.problem());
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

    void update(LoggedTable table) {
        unfit.remove(table.name());
        referring = null;
        changed.put(table.name(), table);
        routes.remove(table.name());
    }
}
