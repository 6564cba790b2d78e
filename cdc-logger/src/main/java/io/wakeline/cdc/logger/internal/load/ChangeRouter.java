package io.wakeline.cdc.logger.internal.load;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.internal.tables.Changelog;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.logger.internal.tables.Route;
import io.wakeline.cdc.logger.internal.tables.WholeRows;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoadCursor;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoad;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Writes each change from the stream for the consumers that should receive it, so that every consumer's changes add up
 * to the table's rows.
 *
 * <p>A change to a row that a load has not delivered yet is marked stale for the load's audience, and omitted for
 * consumers that are new to the table. For that audience, an update that moves a row across the load's cursor becomes a
 * delete and an insert, and the half beyond the cursor follows the same rule. All other consumers receive the change
 * unaltered.
 */
public final class ChangeRouter {
    /** Only the source knows how some keys sort, so changes are batched to compare many keys in one query. */
    private static final long BATCH_BYTES = 256 << 10;

    /** The keys of missing rows are stored with the cursor. Above this many, restarting the load is cheaper. */
    private static final int MAX_MISSING = 1000;

    /** Whether the load has delivered the row before a change, and whether it counts as delivered after it. */
    private record Sides(boolean before, boolean after) {
        static final Sides BOTH = new Sides(true, true);
        static final Sides NEITHER = new Sides(false, false);
    }

    private final Journal journal;
    private final EntryWriter out;
    private final CapturedTables tables;
    private final WholeRows wholeRows;
    private final ChunkedLoads chunked;
    private final Pace pace;
    private final List<SourceChange> waiting = new ArrayList<>();
    private long waitingBytes;

    public ChangeRouter(
            Journal journal,
            EntryWriter out,
            CapturedTables tables,
            WholeRows wholeRows,
            ChunkedLoads chunked,
            Pace pace) {
        this.journal = journal;
        this.out = out;
        this.tables = tables;
        this.wholeRows = wholeRows;
        this.chunked = chunked;
        this.pace = pace;
    }

    public void add(SourceChange change) {
        // Even a table that is live, or not in the log yet, may have its first chunk being read.
        chunked.observe(change);
        if (waiting.isEmpty()) {
            Route route = tables.route(change.schema());
            if (route == null) {
                return;
            } else if (route.plain()) {
                writePlain(change, route);
                return;
            }
        }
        waiting.add(change);
        waitingBytes += change.size();
        if (waitingBytes >= BATCH_BYTES) {
            flush();
        }
    }

    /** Writes the batched changes. Call it before writing anything else. */
    public void flush() {
        if (!waiting.isEmpty()) {
            Set<Row> reached = new HashSet<>();
            waiting.stream()
                    .collect(Collectors.groupingBy(change -> change.schema().table()))
                    .forEach((table, changes) -> reached.addAll(reached(table, changes)));
            waiting.forEach(change -> write(change, reached));
            clear();
        }
    }

    public void clear() {
        waiting.clear();
        waitingBytes = 0;
    }

    /** The keys of these changes that lie at or before their table's cursor. */
    private Set<Row> reached(TableName table, List<SourceChange> changes) {
        TableLoad load = Optional.ofNullable(tables.find(table))
                .flatMap(LoggedTable::load)
                .orElse(null);
        if (load == null || !(load.cursor() instanceof LoadCursor.Key cursor)) {
            return Set.of();
        }
        Set<Optional<Row>> keys = changes.stream()
                .flatMap(SourceChange::images)
                .map(cursor.order()::keyOf)
                .collect(Collectors.toSet());
        Optional<Set<Row>> reached = keys.contains(Optional.<Row>empty())
                ? Optional.empty()
                : chunked.atOrBefore(keys.stream().map(Optional::orElseThrow).collect(Collectors.toSet()), cursor);
        if (reached.isEmpty()) {
            tables.moveLoad(table, load.restarted());
        }
        return reached.orElse(Set.of());
    }

    private void writePlain(SourceChange change, Route route) {
        count(change, 2);
        out.append(
                route.group(),
                Audience.EVERYONE,
                change.operation(),
                route.logged(change.before()),
                route.logged(change.after()));
    }

    private void write(SourceChange change, Set<Row> reached) {
        Route route = tables.route(change.schema());
        if (route != null && route.plain()) {
            writePlain(change, route);
            return;
        } else if (route != null && !route.table().stale() && !staysWithinBounds(change, route.table())) {
            tables.markStale(
                    route.table().name(),
                    LoadCause.SOURCE,
                    "a row has crossed the bounds of a partition that had yet to be loaded");
            route = tables.route(change.schema());
        }
        if (route == null) {
            return;
        }
        LoggedTable table = route.table();
        Row before = route.logged(change.before());
        Row after = route.logged(change.after());
        Row row = change.before() != null ? before : after;
        boolean stale =
                table.stale() || table.loads().staleParts().keySet().stream().anyMatch(part -> part.contains(row));
        Entry entry = new Entry(out, route, stale);
        Sides sides = table.load()
                .map(load -> sides(change, entry, load, before, after, reached))
                .orElse(Sides.BOTH);
        if (table.schema().wholeRows()) {
            writeWhole(change.operation(), before, after, sides);
            return;
        } else if (sides.equals(Sides.BOTH)) {
            count(change, 2);
            entry.write(Audience.EVERYONE, change.operation(), before, after);
            return;
        }
        TableLoad load = tables.require(table.name()).load().orElseThrow();
        if (change.operation() == Operation.INSERT) {
            pace.insertedAhead();
        }
        count(change, sides.equals(Sides.NEITHER) ? 2 : 1);
        entry.write(load.audience().others(), change.operation(), before, after);
        if (sides.equals(Sides.NEITHER)) {
            writeBeyond(route, load, change.operation(), before, after);
        } else if (sides.before()) {
            entry.write(load.audience(), Operation.DELETE, before, route.empty());
            journal.step(1);
            writeBeyond(route, load, Operation.INSERT, route.empty(), after);
        } else {
            writeBeyond(route, load, Operation.DELETE, before, route.empty());
            journal.step(1);
            entry.write(load.audience(), Operation.INSERT, route.empty(), after);
        }
    }

    /**
     * Writes a change to a table with whole rows. Once the store has the table, every consumer gets every change, and a
     * running comparison is told which rows it need not find. During the load that fills both the store and the
     * consumers, changes beyond the cursor are omitted.
     */
    private void writeWhole(Operation operation, Row before, Row after, Sides sides) {
        LoggedTable table = tables.require(after.schema().table());
        Changelog changelog = wholeRows.changelog(table);
        TableLoad load = table.load().orElse(null);
        if (operation == Operation.INSERT && !sides.after()) {
            pace.insertedAhead();
        }
        if (load == null) {
            if (!changelog.write(operation, before, after)
                    && table.loads().staleParts().isEmpty()) {
                tables.markStale(
                        table.name(), LoadCause.SOURCE, "the stream has changed a row that the row store lacks");
            }
        } else if (load.isForStore()) {
            if (sides.before() && !before.isEmpty()) {
                changelog.withdraw(before);
            }
            changelog.write(operation, before, after);
            if (sides.after() && !after.isEmpty()) {
                changelog.confirm(after);
            }
        } else if (sides.equals(Sides.BOTH)) {
            changelog.write(operation, before, after);
        } else if (!sides.equals(Sides.NEITHER)) {
            Row none = Row.empty(table.schema());
            changelog.write(
                    sides.before() ? Operation.DELETE : Operation.INSERT,
                    sides.before() ? before : none,
                    sides.before() ? none : after);
        }
    }

    /** Writes a change that no load affects. The change is still marked stale if its table or partition is stale. */
    private record Entry(EntryWriter out, Route route, boolean stale) {

        void write(Audience audience, Operation operation, Row before, Row after) {
            if (audience.isNobody()) {
                return;
            } else if (stale) {
                out.appendStale(route.group(), audience, operation, before, after);
            } else {
                out.append(route.group(), audience, operation, before, after);
            }
        }
    }

    private void writeBeyond(Route route, TableLoad load, Operation operation, Row before, Row after) {
        Audience audience = journal.mayHaveLeakedLoads() ? load.audience() : load.returning();
        new Entry(out, route, true).write(audience, operation, before, after);
    }

    private void count(SourceChange change, int halves) {
        out.count(change.schema().table(), change.operation());
        journal.step(halves);
    }

    private static boolean staysWithinBounds(SourceChange change, LoggedTable table) {
        return Stream.concat(table.loads().staleParts().keySet().stream(), table.load().map(TableLoad::bounds).stream())
                .allMatch(bounds -> change.images().allMatch(bounds::decides)
                        && change.images().map(bounds::contains).distinct().count() < 2);
    }

    /** Determines on which side of the load's cursor the old and new rows lie, and updates the load for the change. */
    private Sides sides(SourceChange change, Entry entry, TableLoad load, Row before, Row after, Set<Row> reached) {
        TableName table = change.schema().table();
        RowSpool spool = chunked.spool(table);
        if (change.operation() == Operation.TRUNCATE) {
            if (load.cursor() instanceof LoadCursor.Spooled && spool != null) {
                spool.close();
            } else if (load.cursor() instanceof LoadCursor.Key cursor) {
                tables.moveLoad(table, load.at(new LoadCursor.Key(cursor.order(), cursor.last(), Set.of()), 0));
            }
            return Sides.BOTH;
        } else if (load.cursor() instanceof LoadCursor.End || !change.images().allMatch(load.bounds()::contains)) {
            return Sides.BOTH;
        } else if (load.cursor() instanceof LoadCursor.Key cursor) {
            return sidesByKey(change, entry, load, cursor, after, reached);
        } else if (load.cursor() instanceof LoadCursor.Spooled && spool != null && spool.fits(after.schema())) {
            Optional<Boolean> old = Optional.ofNullable(change.before()).map(any -> !spool.count(before, -1));
            Optional<Boolean> now = Optional.ofNullable(change.after()).map(any -> !spool.count(after, 1));
            return new Sides(old.or(() -> now).orElseThrow(), now.or(() -> old).orElseThrow());
        } else if (load.cursor() instanceof LoadCursor.Spooled) {
            tables.moveLoad(table, load.restarted());
        }
        return Sides.NEITHER;
    }

    private Sides sidesByKey(
            SourceChange change, Entry entry, TableLoad load, LoadCursor.Key cursor, Row after, Set<Row> reached) {
        List<Row> keys = change.images()
                .map(row -> cursor.order().keyOf(row).orElseThrow())
                .toList();
        Row from = keys.get(0);
        Row to = keys.get(keys.size() - 1);
        boolean had = reached.contains(from) && !cursor.missing().contains(from);
        boolean moves = !from.equals(to);
        boolean has = moves ? reached.contains(to) && (had || after.isWhole()) : had;
        boolean leavesMissing = cursor.missing().contains(from) && (moves || change.after() == null);
        // A stale partition is going to be loaded anyway, and a copy may still have an older row under that key.
        boolean becomesMissing = moves && reached.contains(to) && !has && !entry.stale();
        if (leavesMissing || becomesMissing) {
            Set<Row> missing = new HashSet<>(cursor.missing());
            missing.remove(from);
            if (becomesMissing) {
                missing.add(to);
            }
            tables.moveLoad(
                    change.schema().table(),
                    missing.size() > MAX_MISSING
                            ? load.restarted()
                            : load.at(new LoadCursor.Key(cursor.order(), cursor.last(), Set.copyOf(missing)), 0));
        }
        return new Sides(had, has);
    }
}
