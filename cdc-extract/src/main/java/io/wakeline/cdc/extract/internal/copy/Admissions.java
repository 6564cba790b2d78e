package io.wakeline.cdc.extract.internal.copy;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.extract.internal.merge.MergedTable;
import io.wakeline.cdc.spi.RowSelection;
import io.wakeline.cdc.spi.SchemaChange;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.TableSink;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds source tables as members of their target tables, applies their schema changes there, and removes members that
 * conflict.
 */
final class Admissions {
    private static final Logger LOG = LoggerFactory.getLogger(Admissions.class);

    private final TableSink sink;
    private final SinkContext context;
    private final Abilities abilities;
    private final Copies copies;
    private final RecordedMembers recorded;
    private final TrackedRows tracked;

    /** The schema with which each member was admitted since the sink was opened. */
    private final Map<TableName, TableSchema> admitted = new HashMap<>();

    Admissions(TableSink sink, SinkContext context, Copies copies, RecordedMembers recorded, TrackedRows tracked) {
        this.sink = sink;
        this.context = context;
        this.abilities = new Abilities(sink);
        this.copies = copies;
        this.recorded = recorded;
        this.tracked = tracked;
    }

    @SuppressWarnings("ReferenceEquality") // Admitting a schema again does no harm.
    boolean isAdmitted(TableSchema member) {
        return admitted.get(member.placement().source()) == member;
    }

    /** Cleans up before the load of a plain copy, whose source or target table may previously have had another map. */
    void makeWayFor(TableNotice load) throws IOException {
        for (RecordedMembers.Member old : moveAway(load)) {
            clearAway(old, load, old.schema().table().equals(load.table()));
        }
        recorded.removeTable(load.table());
    }

    /**
     * Makes the entry's schema the member's current schema. Returns false if the member's entries must be ignored until
     * its next load.
     */
    boolean admit(LogEntry entry) throws IOException {
        TableSchema member = entry.schema();
        TableName source = member.placement().source();
        RecordedMembers.Member known = recorded.find(source);
        boolean loads = entry instanceof TableNotice notice && startsLoad(notice);
        if (known != null
                && !loads
                && isInPlace(member)
                && (known.evicted() || (abilities.needsPresentRows(known.schema()) && !tracked.has(known.schema())))) {
            if (context.source().isSuperseded(source, entry.transaction())) {
                return false;
            } else if (known.evicted()) {
                throw Definitions.otherColumns(source, context.instance());
            }
        }
        Members.refusal(sink, member, context.instance()).ifPresent(reason -> {
            throw new TableRefusedException(reason);
        });
        boolean isNew = !isInPlace(member);
        List<RecordedMembers.Member> moved = isNew ? moveAway(entry) : List.of();
        MergedTable table = recorded.tableOf(member);
        TableSchema earlier = table.member(source);
        if (entry instanceof Change && earlier != null && !member.eventsOnly() && !keepsValues(earlier, member)) {
            throw Definitions.otherColumns(source, context.instance());
        }
        List<TableSchema> evicted = evictConflicts(entry, table);
        boolean startsAfresh = !table.with(member).keepsRows();
        // This comes before any write, since some databases cannot alter a table that the transaction has written to.
        if (recorded.join(member) || loads) {
            copies.redefine(about(entry, table.schema()));
        }
        for (RecordedMembers.Member old : moved) {
            clearAway(old, entry, startsAfresh && old.schema().table().equals(member.table()));
        }
        for (TableSchema other : evicted) {
            if (startsAfresh && abilities.needsPresentRows(other)) {
                tracked.forget(other);
            } else if (!startsAfresh && !other.placement().keepsRows()) {
                endRows(other, entry);
            }
        }
        if (member.placement().isTagged() && (isNew || loads) && sink instanceof TableSink.Bounded bounded) {
            bounded.claim(new TableCopy(about(entry, table.schema()), false), tagsOf(member));
        }
        if (abilities.needsPresentRows(member)) {
            boolean wasTracked = !isNew
                    && !startsAfresh
                    && abilities.needsPresentRows(requireNonNull(known).schema())
                    && (!requireNonNull(known).evicted() || tracked.has(member));
            if (!wasTracked) {
                tracked.forget(member);
            }
            tracked.begin(entry, !wasTracked);
        } else if (earlier != null && !loads && !member.eventsOnly()) {
            fillColumns(entry, earlier);
        }
        admitted.put(source, member);
        return true;
    }

    /** Gives the member's rows a new column's default, and NULL in a column that only other members still have. */
    private void fillColumns(LogEntry entry, TableSchema earlier) throws IOException {
        TableSchema member = entry.schema();
        MergedTable table = recorded.tableOf(member);
        Set<String> dropped = new SchemaChange(earlier, Row.empty(member))
                .dropped().stream().map(Column::name).collect(Collectors.toSet());
        Row cells = cells(table.schema(), column -> dropped.contains(column.name()), null);
        if (entry instanceof TableNotice notice && notice.fillsRows()) {
            cells = table.conversionOf(member.placement().source())
                    .sparse(notice.backfill())
                    .over(cells);
        }
        if (!cells.isEmpty()) {
            copies.update(entry, tagsOf(member), RowSelection.exactly(tagsOf(member)), cells);
        }
    }

    /**
     * A migration may have changed a type or the key of all members. Evicts the members that have not been reloaded
     * yet.
     */
    private List<TableSchema> evictConflicts(LogEntry entry, MergedTable table) throws IOException {
        List<TableSchema> conflicts = table.conflictsWith(entry.schema());
        for (TableSchema other : conflicts) {
            if (!context.source().isSuperseded(other.placement().source(), entry.transaction())) {
                throw new TableRefusedException(MergedTable.conflict(other, entry.schema()) + "\nThen run: "
                        + Remedies.reloadFor(context.instance(), List.of(entry.table())));
            }
        }
        for (TableSchema other : conflicts) {
            LOG.info(
                    "The rows of {} no longer fit {}. They come back with that table's next load, if it has one",
                    other.placement().source(),
                    other.table());
            copies.discardHidden(other.table(), tagsOf(other));
            admitted.remove(other.placement().source());
            recorded.evict(other);
        }
        return conflicts;
    }

    /**
     * Removes and returns the source table's membership under a previous map, and any other member with the same target
     * and tags.
     */
    private List<RecordedMembers.Member> moveAway(LogEntry entry) throws IOException {
        TableSchema member = entry.schema();
        RecordedMembers.Member holder = recorded.inPlaceOf(member);
        if (holder != null
                && !holder.source().equals(member.placement().source())
                && !context.source().isSuperseded(holder.source(), entry.transaction())) {
            throw new TableRefusedException("Tables " + holder.source() + " and "
                    + member.placement().source() + " both go into " + member.table() + " with the same tags");
        }
        List<RecordedMembers.Member> moved = Stream.of(
                        recorded.find(member.placement().source()), holder)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        for (RecordedMembers.Member old : moved) {
            if (!old.evicted()) {
                copies.discardHidden(old.schema().table(), tagsOf(old.schema()));
            }
            admitted.remove(old.source());
            recorded.remove(old);
        }
        return moved;
    }

    /**
     * Deletes or closes the tagged rows of a removed member, unless the whole table is being replaced. A table with no
     * tags is left unchanged.
     */
    private void clearAway(RecordedMembers.Member old, LogEntry cause, boolean isReplaced) throws IOException {
        TableSchema member = old.schema();
        TableSchema table = recorded.tableOf(member).schema();
        boolean hasItsTags = table.placement()
                .tags()
                .keySet()
                .equals(member.placement().tags().keySet());
        // The user may have dropped the table.
        if (member.placement().isTagged()
                && !isReplaced
                && hasItsTags
                && !(sink instanceof TableSink.Bounded finder
                        && !finder.canSelect(new TableCopy(about(cause, table), false), tagsOf(member)))) {
            if (!member.eventsOnly()) {
                endRows(member, cause);
            }
            if (sink instanceof TableSink.Bounded bounded) {
                bounded.disclaim(new TableCopy(about(cause, table), false), tagsOf(member));
            }
        }
        if (abilities.needsPresentRows(member)) {
            tracked.forget(member);
        }
    }

    private void endRows(TableSchema member, LogEntry cause) throws IOException {
        if (abilities.needsPresentRows(member)) {
            tracked.endAll(member, cause);
        } else {
            deleteRows(member, cause);
        }
    }

    void deleteRows(TableSchema member, LogEntry cause) throws IOException {
        copies.update(
                cause,
                tagsOf(member),
                RowSelection.exactly(tagsOf(member)),
                Row.empty(recorded.tableOf(member).schema()));
    }

    boolean isInPlace(TableSchema member) {
        RecordedMembers.Member known = recorded.find(member.placement().source());
        return known != null && RecordedMembers.placeOf(known.schema()).equals(RecordedMembers.placeOf(member));
    }

    Bounds tagsOf(TableSchema member) {
        return member.placement().taggedIn(recorded.tableOf(member).schema());
    }

    /**
     * If a schema changes without a notice, its map has changed. Existing rows have no values for a column that the map
     * now includes.
     */
    private static boolean keepsValues(TableSchema earlier, TableSchema now) {
        return now.columns().stream()
                .allMatch(column ->
                        earlier.find(column.name()).filter(column::isSameAs).isPresent());
    }

    static boolean startsLoad(TableNotice notice) {
        return notice.kind() == TableNotice.Kind.LOADING && notice.bounds().isAll();
    }

    /** Creates a notice for the target table's schema, at the position of a member's entry. */
    static TableNotice about(LogEntry entry, TableSchema table) {
        boolean loads = entry instanceof TableNotice notice && startsLoad(notice);
        return new TableNotice(
                entry.position(),
                entry.committedAt(),
                loads ? TableNotice.Kind.LOADING : TableNotice.Kind.SCHEMA,
                Row.empty(table),
                "");
    }

    /** Creates a row that has this value in the selected columns, and no cell in the others. */
    static Row cells(TableSchema table, Predicate<Column> which, @Nullable Object value) {
        RowBuilder row = new RowBuilder(table);
        for (Column column : table.columns()) {
            if (which.test(column)) {
                row.add(value);
            } else {
                row.addAbsent();
            }
        }
        return row.build();
    }
}
