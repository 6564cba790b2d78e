package io.wakeline.cdc.extract.internal.copy;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.extract.internal.merge.MergedTable;
import io.wakeline.cdc.extract.internal.merge.Merges;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.RowSelection;
import io.wakeline.cdc.spi.SchemaChange;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableSink;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Sits in front of {@link Copies}, and handles the source tables that are merged or keep old rows. Each is a member of
 * a target table that also has other rows, so its entries become calls on that member's rows only. Entries of other
 * tables pass through.
 */
public final class Members implements Closeable {

    private final Abilities abilities;
    private final Copies copies;
    private final RecordedMembers recorded;
    private final TrackedRows tracked;

    private final Admissions admissions;

    public Members(TableSink sink, SinkContext context, Checkpoint opened, Copies copies) {

        this.abilities = new Abilities(sink);
        this.copies = copies;
        this.recorded = new RecordedMembers(opened);
        this.tracked = new TrackedRows(sink, context, copies, recorded);
        this.admissions = new Admissions(sink, context, copies, recorded, tracked);
    }

    /** Returns the reason that a sink cannot keep this mapped table, if any. */
    public static Optional<String> refusal(TableSink sink, TableSchema table, String instance) {
        return new Abilities(sink).refusal(table, instance).or(() -> TrackedRows.refusal(sink, table));
    }

    /**
     * Returns the tables as the sink will have them. A merged table appears once per member, with that member's tags.
     */
    public static List<PlannedTable> planned(List<PlannedTable> tables) {
        Merges merges = new Merges(tables.stream().map(PlannedTable::schema).toList());
        return tables.stream()
                .map(table -> merges.tableOf(table.schema())
                        .map(merged -> new PlannedTable(
                                merged.schema().toBuilder()
                                        .placed(
                                                table.schema().table(),
                                                table.schema().placement())
                                        .build(),
                                table.withLoad()))
                        .orElse(table))
                .toList();
    }

    public void write(Change change) throws IOException {
        TableSchema member = change.schema();
        if (member.placement().isPlain()) {
            copies.write(change);
        } else if (admissions.isAdmitted(member) || admissions.admit(change)) {
            MergedTable table = recorded.tableOf(member);
            if (abilities.needsPresentRows(member)) {
                tracked.of(member).write(change);
            } else if (change.operation() == Operation.TRUNCATE) {
                admissions.deleteRows(member, change);
            } else {
                copies.write(table.conversionOf(member.placement().source()).convert(change));
            }
        }
    }

    public void notice(TableNotice notice) throws IOException {
        TableSchema member = notice.schema();
        if (member.placement().isPlain()) {
            if (Admissions.startsLoad(notice)) {
                admissions.makeWayFor(notice);
            }
            copies.notice(notice, Bounds.ALL);
        } else if (notice.kind() == TableNotice.Kind.STALE || notice.kind() == TableNotice.Kind.CANCELLED) {
            giveUpLoad(notice);
        } else {
            boolean isNew = !admissions.isInPlace(member);
            if (admissions.admit(notice)) {
                follow(notice, isNew);
            }
        }
    }

    /** Whether the rows are still correct after applying a notice. If not, its source table is reloaded. */
    public boolean canFollow(TableNotice notice) throws IOException {
        TableSchema member = notice.schema();
        if (member.placement().isPlain()) {
            return copies.canFollow(notice);
        }
        MergedTable table = recorded.tableOf(member);
        TableSchema earlier = table.member(member.placement().source());
        boolean tracks = abilities.needsPresentRows(member);
        if (notice.kind() != TableNotice.Kind.SCHEMA) {
            return !tracks
                    && member.equals(earlier)
                    && copies.canFollow(
                            table.conversionOf(member.placement().source()).convert(notice));
        } else if (earlier == null
                || member.eventsOnly()
                || !table.conflictsWith(member).isEmpty()) {
            return true;
        }
        SchemaChange own = new SchemaChange(earlier, notice.backfill());
        boolean movesValues = member.placement().isTagged()
                && (!own.renamed().isEmpty() || (tracks && leavesOldValues(own, table.schema())));
        return !movesValues
                && !(tracks && notice.fillsRows())
                && copies.canFollow(Admissions.about(notice, table.with(member).schema()));
    }

    public void commit(Checkpoint checkpoint) throws IOException {
        tracked.beforeCommit();
        copies.commit(checkpoint.equals(Checkpoint.START) ? checkpoint : recorded.addTo(checkpoint));
        tracked.afterCommit();
    }

    @Override
    public void close() throws IOException {
        tracked.close();
    }

    private void follow(TableNotice notice, boolean isNew) throws IOException {
        TableSchema member = notice.schema();
        MergedTable table = recorded.tableOf(member);
        if (notice.kind() == TableNotice.Kind.SCHEMA) {
            return;
        } else if (abilities.needsPresentRows(member)) {
            // For a partition or a cascade, a full load has already been requested.
            if (Admissions.startsLoad(notice)) {
                tracked.of(member).startLoad(notice);
            } else if (notice.kind() == TableNotice.Kind.LOADED
                    && notice.bounds().isAll()) {
                tracked.of(member).endLoad(notice);
            }
        } else if (isNew && Admissions.startsLoad(notice)) {
            // Readers have seen none of its rows, so there is nothing to hide.
            admissions.deleteRows(member, notice);
        } else if (notice.kind() == TableNotice.Kind.CASCADE) {
            TableNotice merged = table.conversionOf(member.placement().source()).convert(notice);
            List<Cascade.Match> matches = Stream.concat(
                            member.placement().tags().keySet().stream().map(tag -> Cascade.Match.EXACT),
                            Copies.matchesOf(notice).stream())
                    .toList();
            copies.update(
                    notice, admissions.tagsOf(member), new RowSelection(merged.bounds(), matches), merged.backfill());
        } else {
            copies.notice(table.conversionOf(member.placement().source()).convert(notice), admissions.tagsOf(member));
        }
    }

    /** The notice's schema may be unreliable, so this uses the member's last recorded schema. */
    private void giveUpLoad(TableNotice notice) throws IOException {
        RecordedMembers.Member known = recorded.find(notice.schema().placement().source());
        if (known == null || known.evicted() || !notice.bounds().isAll()) {
            return;
        } else if (!abilities.needsPresentRows(known.schema())) {
            copies.discardHidden(known.schema().table(), admissions.tagsOf(known.schema()));
        } else if (tracked.has(known.schema())) {
            tracked.of(known.schema()).giveUpLoad();
        }
    }

    /**
     * Whether a member's rows would keep obsolete values: in a column that it drops or, in a history, in a column that
     * it adds back.
     */
    private static boolean leavesOldValues(SchemaChange member, TableSchema table) {
        return table.placement().history()
                ? member.added().stream()
                        .anyMatch(column -> table.find(column.name()).isPresent())
                : !member.dropped().isEmpty();
    }
}
