package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.ChangeWriter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The mutable form of {@link SourceState}. It saves only the parts that have changed. */
final class KnownTables {
    /** Above the 1,600 columns that a table can ever have. */
    private static final int IDS_PER_TABLE = 2000;

    private final Map<TableName, SourceState.KnownTable> tables;
    private final Map<Long, TableName> lineage;
    private final SetMultimap<Long, TableName> namesByOid = HashMultimap.create();
    private final NamedObjects names;
    private final long publication;
    private ServerHistory history;

    private final Set<TableName> unsavedTables = new HashSet<>();
    private final Set<Long> unsavedOids = new HashSet<>();
    private boolean unsavedWhole;

    KnownTables(Database database, SourceState state) {
        this.tables = new TreeMap<>(state.tables());
        this.lineage = new HashMap<>(state.lineage());
        this.names = new NamedObjects(database, state.names());
        this.publication = state.publication();
        this.history = state.history();
        tables.forEach((name, table) -> namesByOid.put(table.shape().oid(), name));
    }

    /** Makes the next commit carry all of the state. */
    void markUnsaved() {
        unsavedWhole = true;
        unsavedTables.addAll(tables.keySet());
        unsavedOids.addAll(lineage.keySet());
    }

    NamedObjects names() {
        return names;
    }

    long publication() {
        return publication;
    }

    void checkHistory(Database replication, long position) {
        ServerHistory now = history.continuedBy(replication, position);
        unsavedWhole |= !now.equals(history);
        history = now;
    }

    SourceState.@Nullable KnownTable find(TableName table) {
        return tables.get(table);
    }

    List<SourceState.KnownTable> all() {
        return List.copyOf(tables.values());
    }

    /** The tables that are known to have this oid. After a rename there can be two. */
    Set<TableName> withOid(long oid) {
        return Set.copyOf(namesByOid.get(oid));
    }

    /** The name under which the rows of a table or partition were last captured, if it differs from {@code now}. */
    Optional<TableName> formerName(long oid, TableName now) {
        return Optional.ofNullable(lineage.get(oid)).filter(name -> !name.equals(now));
    }

    /** The table as it would be known after a load. */
    SourceState.KnownTable successor(TableShape shape) {
        SourceState.KnownTable before = tables.get(shape.name());
        if (before != null && before.shape().oid() == shape.oid()) {
            return before.with(shape);
        } else if (before != null && before.shape().oid() == 0 && shape.name().equals(lineage.get(shape.oid()))) {
            // The table is back under its old name, so it keeps the columns that the log knows, and their masks.
            return new SourceState.KnownTable(before.idOffset(), shape, "", 0);
        }
        return new SourceState.KnownTable(before == null ? 0 : before.idOffset() + IDS_PER_TABLE, shape, "", 0);
    }

    SourceState.KnownTable remember(SourceState.KnownTable table) {
        TableShape shape = table.shape();
        SourceState.KnownTable before = tables.put(shape.name(), table);
        if (!table.equals(before)) {
            unsavedTables.add(shape.name());
            namesByOid.remove(before == null ? 0L : before.shape().oid(), shape.name());
            namesByOid.put(shape.oid(), shape.name());
            shape.relations()
                    .filter(oid -> !shape.name().equals(lineage.put(oid, shape.name())))
                    .forEach(unsavedOids::add);
        }
        return table;
    }

    /** Writes the parts that have changed. */
    void save(ChangeWriter out) {
        if (names.takeChanged() || unsavedWhole) {
            new SourceState(history, publication, tables, lineage, names.state()).saveWhole(out);
            unsavedWhole = false;
        }
        if (!unsavedTables.isEmpty()) {
            unsavedTables.forEach(name -> SourceState.save(requireNonNull(tables.get(name)), out));
            unsavedOids.forEach(oid -> SourceState.save(oid, requireNonNull(lineage.get(oid)), out));
            unsavedTables.clear();
            unsavedOids.clear();
        }
    }
}
