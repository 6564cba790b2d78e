package io.wakeline.cdc.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.ChangeWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the log's idea of each table true. The stream shows when a table's columns change, but not which column is
 * which; the catalog shows that, but only as things are now. Where the two leave one reading, it is recorded at the
 * right point of the stream. Anything else makes the table stale.
 */
final class TableTracker {
    /** Above the 1,600 columns that a table can ever have. */
    private static final int IDS_PER_TABLE = 2000;

    /** A change that the catalog shows, to be recorded once the stream is past it. No table means that it is gone. */
    private record Pending(@Nullable CatalogTable table, long position) {}

    private final LiveCatalog catalog;
    private final Map<TableName, SourceState.KnownTable> known;
    private final Map<Long, TableName> lineage;
    private final NamedObjects names;
    private final long publication;
    private final Predicate<TableName> keepsDroppedPartitions;
    private final Map<TableName, Pending> pending = new HashMap<>();
    private ServerHistory history;
    private boolean changed;

    TableTracker(
            Database database, LiveCatalog catalog, SourceState state, Predicate<TableName> keepsDroppedPartitions) {
        this.names = new NamedObjects(database, state.names());
        this.keepsDroppedPartitions = keepsDroppedPartitions;
        this.catalog = catalog;
        this.known = new TreeMap<>(state.tables());
        this.lineage = new HashMap<>(state.lineage());
        this.publication = state.publication();
        this.history = state.history();
    }

    /** Makes the next commit carry the state, which is that of a new stream. */
    void markNew() {
        changed = true;
    }

    boolean keepsDroppedPartitions(TableName table) {
        return keepsDroppedPartitions.test(table);
    }

    NamedObjects names() {
        return names;
    }

    boolean knows(TableName table) {
        return known.containsKey(table) && known.get(table).shape().oid() != 0;
    }

    boolean mayMissPartitions() {
        return catalog.missesAttachments()
                && known.values().stream().anyMatch(table -> table.shape().partitioned());
    }

    long publication() {
        return publication;
    }

    void checkHistory(Database replication, long position) {
        ServerHistory now = history.continuedBy(replication, position);
        changed |= !now.equals(history);
        history = now;
    }

    /** The schema that a load would give the table. */
    TableSchema describe(TableShape shape) {
        return successor(shape).schema();
    }

    /** The surveyed tables that were captured under another name before, and that name. */
    Map<TableName, TableName> origins() {
        return catalog.view().tables().values().stream()
                .map(CatalogTable::shape)
                .filter(shape ->
                        !lineage.getOrDefault(shape.oid(), shape.name()).equals(shape.name()))
                .collect(Collectors.toMap(TableShape::name, shape -> requireNonNull(lineage.get(shape.oid()))));
    }

    /** Takes the table as it is loaded for the truth. */
    TableSchema loaded(TableShape shape) {
        pending.remove(shape.name());
        return remember(successor(shape)).schema();
    }

    /** Compares each table with the last survey. */
    void review(Set<TableName> followed, ChangeWriter out) {
        CatalogView view = catalog.view();
        names.review(view.tables().values(), out);
        Map<TableName, Pending> earlier = new HashMap<>(pending);
        pending.clear();
        for (SourceState.KnownTable table : List.copyOf(known.values())) {
            TableName name = table.shape().name();
            CatalogTable now = view.tables().get(name);
            if (now != null && isInDoubt(table, now, out)) {
                continue;
            }
            // An attached partition that is empty now counts only once the stream has shown that nothing emptied it.
            if (now != null
                    && now.shape().schema(table.idOffset()).equals(table.schema())
                    && ReloadReasons.attached(table.shape(), now).isEmpty()) {
                remember(successor(now.shape()));
            } else if (now != null || (catalog.wants(name) && table.shape().oid() != 0)) {
                Pending before = earlier.get(name);
                pending.put(
                        name,
                        before != null && Objects.equals(before.table(), now)
                                ? before
                                : new Pending(now, catalog.readBefore()));
            }
        }
        for (TableName name : followed) {
            CatalogTable now = view.tables().get(name);
            if (now != null && !known.containsKey(name)) {
                remember(successor(now.shape()));
            }
        }
    }

    /** Records what the catalog showed before this position. Returns whether there was anything. */
    boolean reach(long position, ChangeWriter out) {
        if (pending.isEmpty()) {
            return false;
        }
        List<TableName> due = pending.keySet().stream()
                .filter(name -> requireNonNull(pending.get(name)).position() <= position)
                .sorted()
                .toList();
        for (TableName name : due) {
            CatalogTable now = requireNonNull(pending.remove(name)).table();
            SourceState.KnownTable table = requireNonNull(known.get(name));
            if (now == null) {
                out.stale(name, "it was dropped or renamed");
                remember(new SourceState.KnownTable(table.idOffset(), TableShape.gone(name)));
            } else {
                alter(table, now.shape(), now, out);
            }
        }
        return !due.isEmpty();
    }

    /** How to read the changes that follow a description in the transaction at this position. Null to pass them over. */
    @Nullable
    TupleReader resolve(Relation relation, long commit, ChangeWriter out) {
        known.values().stream()
                .filter(other -> other.shape().oid() == relation.oid()
                        && !other.shape().name().equals(relation.name()))
                .forEach(renamed -> out.stale(renamed.shape().name(), "it was renamed"));
        SourceState.KnownTable table = known.get(relation.name());
        if (table == null || !catalog.wants(relation.name())) {
            return null;
        }
        if (!lineage.getOrDefault(relation.oid(), relation.name()).equals(relation.name())) {
            // Its rows were captured under another name, perhaps with fewer columns. The logger decides at its load.
            out.stale(relation.name(), "it was replaced by another table");
            return null;
        }
        CatalogTable now = catalog.tableAfter(relation.name(), commit).orElse(null);
        boolean inDoubt = now != null && isInDoubt(table, now, out);
        // What the catalog says of another table of the same name is no help.
        TableShape present = now == null || now.shape().oid() != table.shape().oid() ? table.shape() : now.shape();
        Optional<TableShape> shape =
                relation.oid() == table.shape().oid() ? relation.between(table.shape(), present) : Optional.empty();
        if (inDoubt || shape.isEmpty()) {
            out.stale(relation.name(), "the stream describes it in a way that the catalog does not explain");
            pending.remove(relation.name());
            TableShape guess = shape.orElseGet(() -> relation.guess(table.shape(), present, catalog::type));
            return new TupleReader(guess, guess.schema(table.idOffset()), now);
        }
        if (!shape.get().equals(table.shape())) {
            // What is pending may be older than this. The next survey finds whatever is left.
            pending.remove(relation.name());
        }
        return new TupleReader(shape.get(), alter(table, shape.get(), now, out), now);
    }

    /** Hands the state over if it has changed. */
    void save(ChangeWriter out) {
        if (names.takeChanged() || changed) {
            out.state(new SourceState(history, publication, known, lineage, names.state()).encode());
            changed = false;
        }
    }

    private boolean isInDoubt(SourceState.KnownTable table, CatalogTable now, ChangeWriter out) {
        Optional<String> doubt = ReloadReasons.between(
                table.shape(),
                now,
                partition -> !catalog.missesAttachments() && catalog.wasEmpty(now.shape(), partition),
                keepsDroppedPartitions(now.shape().name()));
        doubt.ifPresent(reason -> out.stale(now.shape().name(), reason));
        return doubt.isPresent();
    }

    private TableSchema alter(
            SourceState.KnownTable table, TableShape shape, @Nullable CatalogTable now, ChangeWriter out) {
        TableSchema schema =
                remember(new SourceState.KnownTable(table.idOffset(), shape)).schema();
        if (!schema.equals(table.schema())) {
            RowBuilder backfill = new RowBuilder(schema);
            for (Attribute column : shape.columns()) {
                Optional<String> text =
                        now == null || column.number() <= table.shape().lastNumber()
                                ? Optional.empty()
                                : now.backfills().getOrDefault(column.number(), Optional.empty());
                text.map(value -> value.getBytes(UTF_8))
                        .ifPresentOrElse(
                                bytes -> TextForms.parserOf(column.type()).add(bytes, 0, bytes.length, backfill),
                                backfill::addAbsent);
            }
            out.alter(backfill.build());
        }
        return schema;
    }

    private SourceState.KnownTable successor(TableShape shape) {
        SourceState.KnownTable before = known.get(shape.name());
        int offset = before == null ? 0 : before.idOffset() + (before.shape().oid() == shape.oid() ? 0 : IDS_PER_TABLE);
        return new SourceState.KnownTable(offset, shape);
    }

    private SourceState.KnownTable remember(SourceState.KnownTable table) {
        TableShape shape = table.shape();
        if (!table.equals(known.put(shape.name(), table))) {
            changed = true;
            lineage.put(shape.oid(), shape.name());
            shape.partitions().keySet().forEach(partition -> lineage.put(partition, shape.name()));
        }
        return table;
    }
}
