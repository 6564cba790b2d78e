package io.wakeline.cdc.iceberg.internal.lake;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.iceberg.internal.catalog.CatalogTable;
import io.wakeline.cdc.iceberg.internal.catalog.Cleaner;
import io.wakeline.cdc.iceberg.internal.catalog.Identifiers;
import io.wakeline.cdc.iceberg.internal.rows.Compaction;
import io.wakeline.cdc.iceberg.internal.rows.TableRows;
import io.wakeline.cdc.iceberg.internal.schema.Layout;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.TableRefusedException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One table in the lake: its visible rows, the hidden rows of a load, and how changes to the visible ones become a snapshot. */
final class LakeTable {
    private static final int MAX_ATTEMPTS = 20;

    private final Opening opening;
    private final TableState state;
    private final CatalogTable table;
    private final Cleaner cleaner;
    private final int journalId;

    /** Null until they are needed, and while the table has drifted. */
    private @Nullable TableRows visible;

    private @Nullable TableRows hidden;

    /** Whether the table was loaded from the catalog since its last commit, and what that showed. */
    private boolean loaded;

    private Optional<String> drift = Optional.empty();

    /** Whether the next commit goes on from the table as it is, although it has drifted. */
    private boolean acceptsDrift;

    LakeTable(Opening opening, TableState state, int journalId) {
        this.opening = opening;
        this.state = state;
        this.journalId = journalId;
        this.table = new CatalogTable(
                opening.catalog(), Identifiers.of(state.name()), state.name().toString(), opening.writer());
        this.cleaner = new Cleaner(table, opening.settings().retention());
    }

    TableState state() {
        return state;
    }

    CatalogTable inCatalog() {
        return table;
    }

    /** Catches up with what other programs have done to the table, once between two commits. Returns how it has drifted. */
    Optional<String> catchUp() throws IOException {
        if (!loaded) {
            if (table.load()) {
                Drift.refusal(table, state.name(), opening.context()).ifPresent(reason -> {
                    throw new TableRefusedException(reason);
                });
            }
            drift = Drift.find(table, state);
            if (drift.isPresent() || !table.exists()) {
                forgetVisible();
            } else if (visible != null) {
                visible.useLayout(Layout.of(table.metadata()));
                visible.follow(table.files());
            }
            loaded = true;
        }
        return drift;
    }

    /** Goes on from the table as it is, since a load is about to repair it. */
    void acceptDrift() {
        acceptsDrift = true;
        drift = Optional.empty();
    }

    /** The table has to exist, with no drift but one that was accepted. */
    TableRows visible() throws IOException {
        if (visible == null) {
            visible = newRows(Layout.of(table.metadata()));
            visible.follow(table.files());
        }
        return visible;
    }

    /** Null if no load is under way. */
    @Nullable
    TableRows hidden() throws IOException {
        if (hidden == null && state.hidden != null) {
            requireFilesOfLoad(state.hidden.locations());
            hidden = newRows(state.hidden.layout());
            state.hidden.addTo(hidden, table);
        }
        return hidden;
    }

    void createHidden(Layout layout, Bounds rows) throws IOException {
        discardHidden();
        hidden = newRows(layout);
        state.hiddenIsWhole = rows.isAll();
    }

    void discardHidden() throws IOException {
        if (hidden != null) {
            hidden.clear();
        } else if (state.hidden != null && table.exists()) {
            state.hidden.locations().forEach(table::discard);
        }
        hidden = null;
        state.hidden = null;
    }

    /** Finishes the files that were written since the last commit, and notes in the state what this commit is to do to the table. */
    void prepareCommit(String commit) throws IOException {
        if (hidden != null) {
            // Many commits or many partitions leave a load with small files.
            Compaction compaction = new Compaction(hidden, table);
            compaction.rewrite(compaction.nextFiles(file -> false));
            state.hidden = StoredRows.of(hidden, table.metadata());
        }
        if (visible != null) {
            boolean changesLayout = !visible.layout().isSameAs(Layout.of(table.metadata()));
            if (acceptsDrift
                    || changesLayout
                    || visible.replacesTable()
                    || visible.hasUnpublishedFiles()
                    || visible.hasLoggedDeletes()) {
                state.pending = new TableState.Pending(
                        commit,
                        StoredRows.of(visible, table.metadata()),
                        visible.key(),
                        journalId,
                        visible.replacesTable(),
                        changesLayout,
                        acceptsDrift);
            }
        }
        acceptsDrift = false;
    }

    /** Gives the table the pending commit, unless it has it. If the table has drifted meanwhile, it loses the commit, and the state says why. */
    void publish(TableState.Pending pending, Position position) throws IOException {
        state.lostCommit = tryToPublish(pending, position).orElse(null);
        state.commit = pending.commit();
        state.transaction = position.transaction();
        state.movedBack = false;
        state.pending = null;
    }

    /** Commits rewritten files. Returns false if another program has committed first, and the work is lost. */
    boolean commitCompaction() throws IOException {
        OptionalLong snapshot = table.commitCompaction(visible());
        noteOutcome(snapshot);
        if (snapshot.isEmpty()) {
            forgetVisible();
        }
        return snapshot.isPresent();
    }

    /** Whether the table exists, is this instance's, and has not drifted. The sink looks after no other. */
    boolean isSound() throws IOException {
        try {
            return catchUp().isEmpty() && table.exists();
        } catch (TableRefusedException takenOver) {
            return false;
        }
    }

    /** Comes when the control table has the finished commit. The next use asks the catalog again. */
    void endCommit() throws IOException {
        table.deleteDiscarded();
        if (isSound()) {
            cleaner.clean(state.hidden == null ? List.of() : state.hidden.locations());
        }
        loaded = false;
    }

    /** Another program's removal of orphans may take the files of a long load for orphans. */
    void requireFilesOfLoad(List<String> locations) {
        if (!allExist(locations)) {
            throw new WakelineException(Drift.message(
                    state.name(),
                    "another program has removed files of its load",
                    opening.context().instance()));
        }
    }

    /** Returns why the table cannot get the commit, or nothing once it has it. */
    private Optional<String> tryToPublish(TableState.Pending pending, Position position) throws IOException {
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            if (!loaded && table.load() && table.stamp().commit().equals(pending.commit())) {
                state.snapshot = table.stamp().snapshot();
                forgetVisible();
                return Optional.empty();
            }
            Optional<String> obstacle = loaded ? Optional.empty() : rebase(pending);
            if (obstacle.isPresent()) {
                forgetVisible();
                return obstacle;
            }
            cleaner.noteLastCommit();
            OptionalLong snapshot = table.commitRows(
                    visible(),
                    pending.changesLayout() ? pending.rows().layout() : Layout.of(table.metadata()),
                    pending.commit(),
                    position.toString());
            noteOutcome(snapshot);
            if (snapshot.isPresent()) {
                return Optional.empty();
            }
        }
        throw new RetryableException("Another program keeps committing to Iceberg table " + table.identifier());
    }

    private void noteOutcome(OptionalLong snapshot) throws IOException {
        loaded = false;
        if (snapshot.isPresent()) {
            state.snapshot = snapshot.getAsLong();
            visible().committed();
        } else {
            cleaner.noteConflict();
        }
    }

    /** Makes the visible rows those of the table as it is now, with the pending commit on top. Returns why that cannot be done. */
    private Optional<String> rebase(TableState.Pending pending) throws IOException {
        if (!table.exists()) {
            return Optional.of("its Iceberg table was dropped");
        }
        Layout layout = pending.rows().layout();
        Optional<String> obstacle = Drift.refusal(table, state.name(), opening.context());
        obstacle = obstacle.isPresent() || pending.acceptsDrift() ? obstacle : Drift.find(table, state);
        if (obstacle.isPresent()) {
            return obstacle;
        } else if (pending.changesLayout() && !layout.fits(table.metadata())) {
            return Optional.of("another program has changed the partition spec of its Iceberg table during a commit");
        } else if (visible != null && visible.follow(table.files())) {
            return Optional.empty();
        } else if (opening.journal().isLost() || !allExist(pending.rows().locations())) {
            return Optional.of("another program has removed files that were not committed yet");
        }
        forgetVisible();
        TableRows rows = newRows(layout);
        visible = rows;
        rows.useKey(pending.key());
        if (pending.replacesTable()) {
            rows.clear();
        } else {
            rows.follow(table.files());
            if (!opening.journal().read(pending.journalId(), key -> rows.delete(key) != null)) {
                return Optional.of("its Iceberg table lacks a row that was to be updated or deleted");
            }
        }
        pending.rows().addTo(rows, table);
        return Optional.empty();
    }

    private boolean allExist(List<String> locations) {
        return locations.stream()
                .allMatch(location -> table.io().newInputFile(location).exists());
    }

    /** While a commit is pending, the deletes come from the journal and do not go into it again. */
    private TableRows newRows(Layout layout) {
        return new TableRows(opening.workspace(), table, layout, key -> {
            if (state.pending == null) {
                opening.journal().add(journalId, key);
            }
        });
    }

    private void forgetVisible() {
        if (visible != null) {
            visible.dropIndex();
            visible = null;
        }
    }
}
