package io.wakeline.cdc.logger.internal.tables;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.internal.rows.KeptTable;
import io.wakeline.cdc.logger.internal.rows.StoreFollower;
import io.wakeline.cdc.logger.internal.rows.WholeSchemas;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoadCursor;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoad;
import io.wakeline.cdc.logger.spi.TableState;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds tables to the row store, removes them, and handles their migrations and loads. While a table's logged schema has
 * {@linkplain TableSchema#wholeRows whole rows}, the store holds exactly what the log's changes add up to, so consumers
 * are never told that the table is stale. A load then goes only to the store, which logs the differences.
 */
public final class WholeRows {
    private static final Logger LOG = LoggerFactory.getLogger(WholeRows.class);

    private final Journal journal;
    private final EntryWriter out;
    private final CapturedTables tables;
    private final Optional<StoreFollower> store;

    /**
     * Each table's schema with all its constraints, which takes effect once a comparison has made every row satisfy
     * them.
     */
    private final Map<TableName, TableSchema> settled = new HashMap<>();

    private Runnable keepAlive = () -> {};
    private Set<TableName> relaying = Set.of();

    WholeRows(Journal journal, EntryWriter out, CapturedTables tables, Optional<StoreFollower> store) {
        this.journal = journal;
        this.out = out;
        this.tables = tables;
        this.store = store;
    }

    /** Sets the action that keeps the source's connection alive while all rows of a table are logged. */
    public void keepAliveBy(Runnable action) {
        keepAlive = action;
    }

    /**
     * Also stores the rows of these tables, whatever their registration: only their rows show which rows of a third
     * table a cascade reaches.
     */
    public void keepAlso(Set<TableName> tables) {
        relaying = tables;
    }

    public boolean isWanted(TableName table) {
        return tables.registrations()
                .admit(table)
                .filter(admission -> admission.definition().keepsRows()
                        || (relaying.contains(table) && !admission.definition().onlyEvents()))
                .isPresent();
    }

    /** Whether the store has each row that the source has, so that a cascade can be followed through it. */
    static boolean hasEveryRow(LoggedTable table) {
        return table.schema().wholeRows()
                && (table.state() instanceof TableState.Live
                        || (table.isBeingCompared() && isCheck(table.load().orElseThrow())));
    }

    /** The table must have whole rows. */
    public Changelog changelog(LoggedTable table) {
        return new Changelog(out, table, kept(table.name()).orElseThrow(), keepAlive);
    }

    /** Opens the store, at the logger's start. */
    public void recover() {
        store.ifPresent(StoreFollower::recover);
        for (LoggedTable table : tables.all()) {
            if (table.schema().wholeRows() && kept(table.name()).isEmpty()) {
                LOG.warn(
                        "The row store has lost the rows of {}. The table is loaded afresh, and consumers get a truncate first",
                        table.name());
                release(table, new TableState.Doubted(LoadCause.ROW_STORE));
            }
        }
        tables.commit();
    }

    /**
     * Starts or stops storing the table's rows, according to its registration. A table that consumers already have is
     * loaded into the store alone.
     */
    public void review(TableName name) {
        LoggedTable table = tables.require(name);
        boolean givenUp = isGone(table)
                || (table.state() instanceof TableState.Doubted doubted && doubted.cause() == LoadCause.CANCELLED);
        if (givenUp && table.schema().wholeRows() && !kept(name).orElseThrow().isLoaded()) {
            // Consumers have part of a load that will not end.
            release(table, new TableState.Doubted(LoadCause.CANCELLED));
            return;
        }
        tables.registrations().admit(name).ifPresent(admission -> {
            boolean wanted = isWanted(name);
            if (table.schema().wholeRows()) {
                if (!wanted || !admission.terms().masks().equals(table.terms().masks())) {
                    // Stored rows must not be logged again, which would bypass a new mask.
                    release(table, new TableState.Doubted(LoadCause.REGISTRATION));
                }
            } else if (wanted
                    && table.state() instanceof TableState.Live
                    && !table.loads().requests().containsKey(Audience.STORE_NAME)) {
                if (WholeSchemas.of(table.schema()).key().equals(table.schema().key())) {
                    tables.want(table, table.loads().withRequest(Audience.STORE_NAME, LoadCause.ROW_STORE));
                } else {
                    tables.markStale(name, LoadCause.REGISTRATION, "it gets another key with whole rows");
                }
            }
        });
    }

    /**
     * Decides the audience of a load that is about to begin, now that its schema is known. If the stored rows can be
     * compared with the source's, the load is for the store. If not, they are logged as deleted, and the load is for
     * everyone.
     */
    public TableLoad settle(TableSchema source, TableLoad load) {
        LoggedTable table = tables.find(source.table());
        LoggedTable next = table != null && table.schema().wholeRows()
                ? tables.admit(source).orElse(null)
                : null;
        if (table == null || next == null) {
            return load;
        } else if (!load.bounds().isAll()
                || (kept(table.name()).orElseThrow().isLoaded()
                        && WholeSchemas.keepsMeaning(table.schema(), WholeSchemas.of(next.schema())))) {
            return (hasEveryRow(table) || !isCheck(load) ? load : load.because(LoadCause.SOURCE)).to(Audience.STORE);
        } else if (!next.terms().equals(table.terms())) {
            release(table, new TableState.Doubted(LoadCause.REGISTRATION));
        }
        return load.to(Audience.EVERYONE);
    }

    /**
     * Starts a load that compares a stored table with the source. Returns null, without starting it, if the table is
     * not captured.
     */
    public @Nullable Route beginComparison(TableSchema source, TableLoad load) {
        LoggedTable table = tables.require(source.table());
        LoggedTable next = tables.admit(source).orElse(null);
        if (next == null) {
            return null;
        }
        tables.update(new LoggedTable(
                table.schema(),
                table.groups(),
                load.bounds().isAll() ? next.terms() : table.terms(),
                load.bounds().isAll() ? next.withheld() : table.withheld(),
                table.firstIn(),
                new TableState.Loading(load),
                table.loads().afterComparisonOf(load.bounds())));
        out.note(table, Audience.STORE, TableNotice.Kind.STALE, "", Bounds.ALL, TableNotice.Span.CHUNKS);
        return tables.route(source);
    }

    /** Starts a load from the store for some consumers, independently of the table's other loads. */
    public void beginFromStore(LoggedTable table, TableLoad load) {
        tables.update(table.with(
                table.loads().after(load, journal.nextPosition().transaction()).withFromStore(Optional.of(load))));
        out.note(table, load.audience(), TableNotice.Kind.LOADING, "", Bounds.ALL, TableNotice.Span.CHUNKS);
    }

    /** Records the progress of a load from the store, and ends the load if it is complete. */
    public void moveFromStore(TableName name, TableLoad load) {
        LoggedTable table = tables.require(name);
        boolean ended = load.cursor() instanceof LoadCursor.End;
        tables.update(table.with(table.loads().withFromStore(ended ? Optional.empty() : Optional.of(load))));
        if (ended) {
            out.note(table, load.audience(), TableNotice.Kind.LOADED, "", Bounds.ALL, TableNotice.Span.CHUNKS);
        }
    }

    /**
     * Whether the store may hold values that no longer follow the source, which only an open store can {@link #purge}.
     */
    public boolean mayHoldLeftovers() {
        return tables.all().stream()
                .filter(table -> table.schema().wholeRows())
                .anyMatch(table -> isGone(table)
                        || table.schema().formerNames().stream()
                                .anyMatch(former -> table.schema().columns().stream()
                                        .noneMatch(column -> column.id() == former.id())));
    }

    /**
     * Erases dropped columns, and tables that are no longer captured. They are kept until a purge, so that a table that
     * returns needs no truncate. Returns the failure if the store's files could not be rewritten.
     */
    public Optional<WakelineException> purge() {
        for (LoggedTable table : tables.all()) {
            if (table.schema().wholeRows() && isGone(table)) {
                LoggedTable plain = table.with(WholeSchemas.plain(table.schema()))
                        .with(table.loads().withFromStore(Optional.empty()));
                tables.note(
                        TableNotice.Kind.STALE,
                        plain,
                        table.loads().fromStore().isPresent() ? Audience.EVERYONE : Audience.STORE);
            }
        }
        tables.commit();
        return store.flatMap(follower -> follower.purge(keepAlive));
    }

    public Optional<KeptTable> kept(TableName table) {
        return store.map(follower -> follower.find(table));
    }

    /**
     * Finishes a load for the store. If a migration interrupted the filling of the store, the load is requested again.
     */
    void endLoad(LoggedTable table) {
        TableSchema strict = settled.remove(table.name());
        if (table.schema().wholeRows()) {
            if (strict != null && WholeSchemas.since(table.schema(), strict).equals(table.schema())) {
                take(table, table.with(strict));
            }
        } else if (!isWanted(table.name())) {
            out.note(table, Audience.STORE, TableNotice.Kind.CANCELLED, Row.empty(table.schema()));
        } else if (kept(table.name()).isPresent()) {
            LoggedTable whole = table.with(WholeSchemas.of(table.schema()));
            out.note(whole, Audience.STORE, TableNotice.Kind.LOADED, Row.empty(whole.schema()));
            take(table, whole);
        }
    }

    /**
     * Applies the source's new schema and returns the updated table. If the stored rows cannot follow the change, marks
     * the table stale and returns null.
     */
    @Nullable
    LoggedTable alter(LoggedTable table, LoggedTable filtered, Row backfill) {
        TableSchema strict = WholeSchemas.of(filtered.schema());
        if (!(table.stale()
                ? WholeSchemas.keepsMeaning(table.schema(), strict)
                : WholeSchemas.keepsRows(table.schema(), strict))) {
            tables.markStale(table.name(), LoadCause.SOURCE, "its stored rows cannot follow the change of its columns");
            return null;
        }
        LoggedTable lenient = filtered.with(WholeSchemas.since(table.schema(), strict));
        LoggedTable now = table;
        if (!backfill.isEmpty()) {
            now = take(now, lenient);
            Changelog changelog = changelog(now);
            Row values = backfill.as(now.schema());
            out.withoutSource(() -> changelog.fill(values));
        }
        if (table.stale() || table.isBeingCompared()) {
            settled.put(table.name(), strict);
            return take(now, lenient);
        }
        return take(now, filtered.with(strict));
    }

    private LoggedTable take(LoggedTable table, LoggedTable next) {
        if (!next.equals(table)) {
            tables.note(TableNotice.Kind.SCHEMA, next, Audience.EVERYONE);
        }
        return next;
    }

    /** Stops storing the table's rows. It becomes an ordinary stale table, whose next load starts with a truncate. */
    private void release(LoggedTable table, TableState.Doubted doubted) {
        LoggedTable plain = table.with(WholeSchemas.plain(table.schema()));
        LoggedTable stale = table.stale() ? plain : plain.with(doubted);
        tables.note(TableNotice.Kind.STALE, stale, Audience.EVERYONE);
        tables.want(stale, stale.loads().withFromStore(Optional.empty()));
    }

    private static boolean isGone(LoggedTable table) {
        return table.state() instanceof TableState.Dropped || table.state() instanceof TableState.Suspended;
    }

    private static boolean isCheck(TableLoad load) {
        return load.cause() == LoadCause.ASKED_FOR || load.cause() == LoadCause.ORPHANS;
    }
}
