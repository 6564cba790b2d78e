package io.wakeline.cdc.iceberg.internal.lake;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import com.google.common.io.Closer;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.iceberg.internal.rows.Workspace;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.iceberg.catalog.Catalog;

/**
 * One opening of the sink, and its commit over several tables. Catalogs commit one table at a time, so a commit has three steps:
 *
 * <ol>
 *   <li>The control table gets the checkpoint, and for each table the files to add and the keys to delete. From here on the commit has
 *       happened: after a crash, the next opening does the other two steps.
 *   <li>Each table gets one snapshot, stamped with the commit's id so that it never gets it twice.
 *   <li>The control table gets the ids of those snapshots, which readers can use as a consistent set.
 * </ol>
 */
public final class Lake implements Closeable {
    private final Opening opening;
    private final ControlTable control;
    private final Map<TableName, TableEditor> tables = new LinkedHashMap<>();

    /** The tables that were used since the last commit. */
    private final Set<LakeTable> used = new LinkedHashSet<>();

    private Checkpoint checkpoint;
    private Optional<Position> published;
    private long commits;

    /** Shuts out earlier writers, and finishes a commit that one of them left half done. The caller closes the catalog. */
    public Lake(LakeSettings settings, SinkContext context, Catalog catalog, AtomicBoolean cancelled)
            throws IOException {
        control = ControlTable.takeOver(catalog, context, cancelled);
        ControlTable.Content stored = control.read();
        opening = new Opening(
                settings,
                context,
                catalog,
                control.writer(),
                new Workspace(context.directory()),
                new DeleteJournal(control.storage(), stored.journal()));
        checkpoint = stored.checkpoint();
        published = stored.published();
        stored.tables().forEach(state -> tables.put(state.name(), newEditor(state)));
    }

    /** Returns the checkpoint to resume at. */
    public Checkpoint recover() throws IOException {
        tables.values().stream()
                .map(TableEditor::table)
                .filter(table -> table.state().pending != null)
                .forEach(used::add);
        if (!used.isEmpty()) {
            finishCommit();
        }
        return checkpoint;
    }

    public TableEditor edit(TableName name) throws IOException {

        TableEditor editor = tables.computeIfAbsent(name, any -> newEditor(TableState.of(name)));
        used.add(editor.table());
        return editor;
    }

    public void commit(Checkpoint next) throws IOException {
        noteMoveBack(next);
        String commit = opening.writer().epoch() + "-" + ++commits;
        for (LakeTable table : used) {

            table.prepareCommit(commit);
        }
        checkpoint = next;
        String journal = opening.journal().finish();
        if (used.stream().anyMatch(table -> table.state().pending != null)) {
            control.write(new ControlTable.Content(checkpoint, published, journal, states()), opening.workspace());
        }
        finishCommit();
        requireNoLostCommit();
    }

    /** Whether a table is due for upkeep, or has a lost commit to report. */
    public boolean needsAttention() {
        Upkeep upkeep = new Upkeep(opening.settings());
        return states().stream().anyMatch(state -> upkeep.isDue(state) || state.lostCommit != null);
    }

    @Override
    public void close() throws IOException {
        try (Closer closer = Closer.create()) {
            closer.register(opening.workspace());
            closer.register(opening.journal());
        }
    }

    private void finishCommit() throws IOException {
        for (LakeTable table : used) {
            TableState.Pending pending = table.state().pending;
            if (pending != null) {
                table.publish(pending, checkpoint.position().orElseThrow());
            }
        }
        Upkeep upkeep = new Upkeep(opening.settings());
        // Those that have waited longest go first, in case the time runs out.
        List<LakeTable> due = tables.values().stream()
                .map(TableEditor::table)
                .filter(table -> used.contains(table) || upkeep.isDue(table.state()))
                .sorted(Comparator.comparing(table -> requireNonNullElse(table.state().upkeepAt, Long.MAX_VALUE)))
                .toList();
        for (LakeTable table : due) {
            if (used.contains(table) || upkeep.isDue(table.state())) {
                used.add(table);
                upkeep.compact(table);
            }
        }
        List<String> lostEvents = takeLostEvents();
        published = checkpoint.position();
        opening.journal().discard();
        control.write(new ControlTable.Content(checkpoint, published, null, states()), opening.workspace());
        control.clean();
        for (LakeTable table : used) {
            table.endCommit();
        }
        used.clear();
        if (!lostEvents.isEmpty()) {
            throw new WakelineException(String.join("\n", lostEvents));
        }
    }

    /** No load can repair a table of events, so its lost commit stops the instance only once. */
    private List<String> takeLostEvents() {
        List<String> messages = new ArrayList<>();
        for (TableState state : Iterables.filter(states(), each -> each.eventsOnly && each.lostCommit != null)) {
            messages.add("The events of " + state.name() + " after position "
                    + published.map(Position::toString).orElse("0") + " are lost to the target: " + state.lostCommit
                    + ". Start the instance to go on without them, or reset it to that position first");
            state.lostCommit = null;
        }
        return messages;
    }

    /** After a reset, inserts that a table has already would come again, and nothing else would notice the duplicates. */
    private void noteMoveBack(Checkpoint next) {
        long reached = next.position().map(Position::transaction).orElse(0L);
        states().stream().filter(state -> state.transaction > reached).forEach(state -> state.movedBack = true);
    }

    /** A table that drifted during a commit lacks that commit for good. The instance must not count as caught up until a load is on its way. */
    private void requireNoLostCommit() {
        for (TableState state : states()) {
            if (state.lostCommit != null
                    && state.hidden == null
                    && !opening.context().source().isSuperseded(state.name(), state.transaction)) {
                throw new WakelineException(Drift.message(
                        state.name(), state.lostCommit, opening.context().instance()));
            }
        }
    }

    private List<TableState> states() {
        return tables.values().stream().map(editor -> editor.table().state()).toList();
    }

    private TableEditor newEditor(TableState state) {
        return new TableEditor(opening, new LakeTable(opening, state, tables.size() + 1));
    }
}
