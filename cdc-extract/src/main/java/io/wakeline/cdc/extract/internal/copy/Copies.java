package io.wakeline.cdc.extract.internal.copy;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RowSelection;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.TableSink;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Translates each change and notice into {@link TableSink} calls on a table's visible or hidden copy. Lives for as long
 * as the sink is open.
 */
public final class Copies {

    /** One source table. */
    private static final class Table {
        final Place visible = new Place(false);
        final Place hidden = new Place(true);

        /** The rows that go to the hidden copy; null while there is none. */
        @Nullable
        Bounds hiddenRows;

        /**
         * The copies that a truncate or a schema change applies to. During a load of all rows, the visible copy is left
         * unchanged.
         */
        List<Place> inUse() {
            return inUse(Bounds.ALL);
        }

        /** Like {@link #inUse()}, for the rows with these tags. */
        List<Place> inUse(Bounds tags) {
            return !hides(tags)
                    ? List.of(visible)
                    : tags.equals(hiddenRows) ? List.of(hidden) : List.of(hidden, visible);
        }

        /** Whether the hidden copy is for rows with these tags. In a merged table, it serves one member at a time. */
        boolean hides(Bounds tags) {
            return hiddenRows != null && hiddenRows.conditions().containsAll(tags.conditions());
        }
    }

    private final TableSink sink;
    private final String instance;
    private final Definitions definitions;
    private final Batches batches;
    private final Map<TableName, Table> tables = new HashMap<>();

    /** The single-transaction loads that are filling a hidden copy. A log of format 1 does not mark where they end. */
    private final Map<TableName, TableNotice> shortLoads = new LinkedHashMap<>();

    /** The hidden copies that are discarded after the next commit. */
    private final Set<TableName> givenUp = new HashSet<>();

    /** Whether a chunked load's hidden copy was made visible since the last commit. A database locks that table until the next commit. */
    private boolean shown;

    public Copies(TableSink sink, Checkpoint opened, String instance) throws IOException {
        this.sink = sink;
        this.instance = instance;
        this.definitions = Definitions.of(sink, opened, instance);
        this.batches = new Batches(sink, instance);
        definitions.hiddenCopies().forEach((name, rows) -> tableOf(name).hiddenRows = rows);
    }

    void write(Change change) throws IOException {
        showShortLoadsUpTo(change.transaction() - 1);
        Table table = tableOf(change.table());
        if (change.operation() == Operation.TRUNCATE) {
            for (Place place : table.inUse()) {
                clear(place, change);
            }
            return;
        }
        Place place =
                table.hiddenRows != null && table.hiddenRows.contains(change.row()) ? table.hidden : table.visible;
        prepare(place, change);
        place.empty = false;
        if (change.operation() == Operation.UPDATE
                && !(sink instanceof TableSink.Matching)
                && !change.after().over(change.before()).isWhole()) {
            prepareForPatch(place, change);
        }
        batches.add(place, change);
    }

    /**
     * Applies a notice to the rows with these tags, or to an untagged table. The notice's bounds start with those tags.
     */
    void notice(TableNotice notice, Bounds tags) throws IOException {
        if (notice.kind() == TableNotice.Kind.CASCADE) {
            update(notice, tags, new RowSelection(notice.bounds(), matchesOf(notice)), notice.backfill());
            return;
        }
        Table table = before(notice);
        switch (notice.kind()) {
            case LOADING -> startLoad(table, notice, tags);
            case LOADED -> {
                if (table.hides(tags)) {
                    show(table, notice);
                }
            }
            case STALE, CANCELLED -> {
                if (notice.bounds().isAll()) {
                    discardHidden(notice.table());
                }
                if (notice.bounds().isAll() && notice.kind() == TableNotice.Kind.STALE) {
                    definitions.release(notice.table());
                }
            }
            default -> alter(table, notice);
        }
        table.visible.prepared = null;
        table.hidden.prepared = null;
    }

    /** Gives a table the notice's schema, whatever kind of notice it is. */
    void redefine(TableNotice notice) throws IOException {
        Table table = before(notice);
        if (table.hiddenRows != null && table.hiddenRows.isAll()) {
            discardHidden(notice.table());
        }
        alter(table, notice);
        table.visible.prepared = null;
        table.hidden.prepared = null;
    }

    /**
     * Sets the cells that are present on the selected rows with these tags. If there are no cells, deletes those rows.
     */
    void update(LogEntry cause, Bounds tags, RowSelection rows, Row cells) throws IOException {
        TableNotice notice = new TableNotice(
                cause.position(),
                cause.committedAt(),
                TableNotice.Kind.CASCADE,
                cells,
                "",
                rows.bounds(),
                TableNotice.Span.ONE_TRANSACTION);
        for (Place place : before(notice).inUse(tags)) {
            prepare(place, notice);
            if (cells.isEmpty()) {
                bounded().delete(new TableCopy(notice, place.hidden), rows);
            } else {
                bounded().update(new TableCopy(notice, place.hidden), rows, cells);
            }
        }
    }

    /** How the source compares the values of a cascade. */
    static List<Cascade.Match> matchesOf(TableNotice cascade) {
        List<Integer> ids = cascade.bounds().conditions().stream()
                .map(condition -> condition.column().id())
                .toList();
        return cascade.schema().cascades().stream()
                .filter(key -> key.columns().equals(ids))
                .findFirst()
                .orElseThrow()
                .matches();
    }

    /** Abandons the load of the rows with these tags, if it is filling a hidden copy. */
    void discardHidden(TableName name, Bounds tags) throws IOException {
        if (tableOf(name).hides(tags)) {
            flush();
            discardHidden(name);
        }
    }

    /** Whether the sink can apply this schema change, partition load or cascade in place. If not, the whole table is reloaded. */
    boolean canFollow(TableNotice notice) throws IOException {
        if (notice.kind() == TableNotice.Kind.SCHEMA) {
            return notice.schema().eventsOnly() || canAlter(notice);
        }
        return sink instanceof TableSink.Bounded bounded
                && (notice.kind() == TableNotice.Kind.CASCADE
                        ? sink instanceof TableSink.Transactional
                        : canAlter(notice) && canSelect(bounded, notice));
    }

    /** A hidden copy's rows are committed before they are shown, so that a crash repeats nothing but the switch. */
    public boolean commitsBefore(TableNotice notice) {
        return notice.kind() == TableNotice.Kind.LOADING
                ? definitions.mayRepeatCalls(notice.table()) || givenUp.contains(notice.table())
                : notice.kind() == TableNotice.Kind.LOADED && tableOf(notice.table()).hiddenRows != null;
    }

    public boolean wantsCommit() {
        return shown;
    }

    /**
     * Whether a commit inside the transaction would be followed by a switch of copies that cannot be rolled back after
     * a crash.
     */
    public boolean needsWholeTransaction() {
        return !shortLoads.isEmpty() && !(sink instanceof TableSink.Transactional);
    }

    public void flush() throws IOException {
        batches.flush();
    }

    void commit(Checkpoint checkpoint) throws IOException {
        showShortLoadsUpTo(
                checkpoint.position().map(Position::completedTransaction).orElse(0L));
        flush();
        sink.commit(checkpoint.equals(Checkpoint.START) ? checkpoint : definitions.addTo(checkpoint));
        shown = false;
        for (TableName name : givenUp) {
            ((TableSink.Staging) sink).discardHidden(name);
        }
        givenUp.clear();
    }

    /** Called on a reset, which may skip the notices that would end these copies' loads. */
    public void discardAllHidden() throws IOException {
        for (TableName name : tables.keySet()) {
            discardHidden(name);
        }
    }

    /** Applies everything that precedes a notice, and returns the notice's table. */
    private Table before(TableNotice notice) throws IOException {
        showShortLoadsUpTo(notice.transaction() - 1);
        flush();
        return tableOf(notice.table());
    }

    private void prepare(Place place, LogEntry entry) throws IOException {
        if (!entry.schema().equals(place.prepared)) {
            flush();
            definitions.use(new TableCopy(entry, place.hidden));
            sink.prepare(new TableCopy(entry, place.hidden));
            place.prepared = entry.schema();
        }
    }

    private void prepareForPatch(Place place, Change update) throws IOException {
        if (!(sink instanceof TableSink.Patching patching)) {
            throw new TableRefusedException(Abilities.needsWholeRows(update.schema(), instance));
        } else if (!update.oldKey().equals(update.key())) {
            flush();
            patching.changeKey(new TableCopy(update, place.hidden), update.oldKey(), update.key());
        }
    }

    private void clear(Place place, Change truncate) throws IOException {
        prepare(place, truncate);
        if (!place.empty) {
            flush();
            sink.clear(new TableCopy(truncate, place.hidden));
            place.empty = true;
        }
    }

    private boolean canAlter(TableNotice notice) {
        return tableOf(notice.table()).inUse().stream()
                .allMatch(place -> definitions.canAlter(new TableCopy(notice, place.hidden), notice.backfill()));
    }

    private boolean canSelect(TableSink.Bounded bounded, TableNotice partition) throws IOException {
        return bounded.canSelect(new TableCopy(partition, false), partition.bounds());
    }

    private void alter(Table table, TableNotice notice) throws IOException {
        for (Place place : table.inUse()) {
            definitions.alter(new TableCopy(notice, place.hidden), notice.backfill());
        }
    }

    private void startLoad(Table table, TableNotice notice, Bounds tags) throws IOException {
        definitions.requireFit(notice.schema());
        discardHidden(notice.table(), tags);
        TableCopy visible = new TableCopy(notice, false);
        TableCopy hidden = new TableCopy(notice, true);
        if (!notice.bounds().isAll()) {
            alter(table, notice);
        }
        if (table.hiddenRows == null
                && sink instanceof TableSink.Staging staging
                && staging.createHidden(hidden, notice.bounds(), notice.span())) {
            givenUp.remove(notice.table());
            definitions.created(hidden, notice.bounds());
            table.hiddenRows = notice.bounds();
            table.hidden.empty = true;
            if (notice.span() == TableNotice.Span.ONE_TRANSACTION) {
                shortLoads.put(notice.table(), notice);
            }
        } else if (notice.bounds().isAll()) {
            sink.startLoad(visible);
            definitions.created(visible, Bounds.ALL);
            table.visible.empty = true;
        } else {
            bounded().delete(visible, new RowSelection(notice.bounds(), List.of()));
        }
    }

    private void show(Table table, TableNotice load) throws IOException {
        if (table.hiddenRows != null) {
            flush();
            ((TableSink.Staging) sink).show(new TableCopy(load, true), load.bounds());
            if (load.bounds().isAll()) {
                definitions.created(new TableCopy(load, false), Bounds.ALL);
            }
            forgetHidden(load.table());
            table.visible.empty = false;
            table.visible.prepared = null;
            shown |= load.span() == TableNotice.Span.CHUNKS;
        }
    }

    private void showShortLoadsUpTo(long transaction) throws IOException {
        if (!shortLoads.isEmpty()) {
            for (TableNotice load : List.copyOf(shortLoads.values())) {
                if (load.transaction() <= transaction) {
                    show(tableOf(load.table()), load);
                }
            }
        }
    }

    private void discardHidden(TableName name) throws IOException {
        if (tableOf(name).hiddenRows == null) {
            return;
        } else if (definitions.mayRepeatCalls(name)) {
            givenUp.add(name);
        } else {
            ((TableSink.Staging) sink).discardHidden(name);
        }
        forgetHidden(name);
    }

    private void forgetHidden(TableName name) {
        tableOf(name).hiddenRows = null;
        shortLoads.remove(name);
        definitions.removedHidden(name);
    }

    private TableSink.Bounded bounded() {
        if (sink instanceof TableSink.Bounded bounded) {
            return bounded;
        }
        throw new ConfigurationException("The sink of instance " + instance
                + " cannot apply a cascade. Publish to it without a wrapper, so that it gets a load instead");
    }

    private Table tableOf(TableName name) {
        return tables.computeIfAbsent(name, any -> new Table());
    }
}
