package io.wakeline.cdc.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Chunk;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the log's definition of each table correct. The stream shows when a table's columns change, but not which
 * column is which. The catalog shows that, but only for the present. If the two allow only one interpretation, the
 * change is recorded at the right point of the stream. Otherwise the table, or the rows of a partition, are marked
 * stale.
 */
final class TableTracker {
    /**
     * A change that the catalog shows, to be recorded once the stream is past it. A null table means that it is gone.
     */
    private record Pending(@Nullable CatalogTable table, long position) {}

    /** How much of a table is stale, according to the catalog. */
    private enum Staleness {
        NONE,
        PARTITIONS,
        TABLE
    }

    private final LiveCatalog catalog;
    private final KnownTables known;
    private final Function<TableName, Optional<CaptureRegistration>> registrations;
    private final Map<TableName, Pending> pending = new HashMap<>();
    private long firstPending = Long.MAX_VALUE;
    private Consumer<TableName> unaccounted = table -> {};

    TableTracker(
            LiveCatalog catalog, KnownTables known, Function<TableName, Optional<CaptureRegistration>> registrations) {
        this.registrations = registrations;
        this.catalog = catalog;
        this.known = known;
        known.all().forEach(table -> catalog.expressions().recall(table.shape()));
    }

    KnownTables known() {
        return known;
    }

    boolean keepsDroppedPartitions(TableName table) {
        return registrations
                .apply(table)
                .filter(CaptureRegistration::keepsDroppedPartitions)
                .isPresent();
    }

    boolean hasOnlyEvents(TableName table) {
        return registrations
                .apply(table)
                .filter(CaptureRegistration::onlyEvents)
                .isPresent();
    }

    NamedObjects names() {
        return known.names();
    }

    boolean knows(TableName table) {
        return Optional.ofNullable(known.find(table))
                .filter(found -> found.shape().oid() != 0)
                .isPresent();
    }

    boolean mayMissPartitions() {
        return catalog.missesAttachments()
                && known.all().stream().anyMatch(table -> table.shape().partitioned());
    }

    /** The schema that a load would give the table. */
    TableSchema describe(TableShape shape) {
        return known.successor(shape).schema();
    }

    /** The surveyed tables that were captured under another name before, and that name. */
    Map<TableName, TableName> origins() {
        Map<TableName, TableName> origins = new HashMap<>();
        catalog.view()
                .tables()
                .forEach((name, table) -> privateOrigin(table.shape())
                        .or(() -> known.formerName(table.shape().oid(), name))
                        .ifPresent(former -> origins.put(name, former)));
        return origins;
    }

    /**
     * The former name of this table or one of its partitions, if that name's registration keeps values out of the log.
     */
    private Optional<TableName> privateOrigin(TableShape shape) {
        return shape.relations()
                .flatMap(oid -> known.formerName(oid, shape.name()).stream())
                .filter(this::withholds)
                .findFirst();
    }

    private boolean withholds(TableName table) {
        return registrations.apply(table).filter(CaptureRegistration::withholds).isPresent();
    }

    ChunkJob jobFor(Chunk chunk, TableShape surveyed) {
        return new ChunkJob(
                chunk,
                surveyed,
                requireNonNull(known.find(surveyed.name())),
                known.successor(surveyed).idOffset());
    }

    boolean isAsKnown(SourceState.KnownTable earlier) {
        return earlier.equals(known.find(earlier.shape().name()));
    }

    /**
     * Reports each table that had a change skipped, or was marked stale for a reason that the catalog will not show
     * again.
     */
    void onUnaccounted(Consumer<TableName> listener) {
        unaccounted = listener;
    }

    void skip(TableName table) {
        unaccounted.accept(table);
    }

    /** Marks a table stale for a reason that a later catalog read would not show. */
    void distrust(TableName table, String reason, ChangeWriter out) {
        out.stale(table, reason);
        unaccounted.accept(table);
    }

    /**
     * At a chunk's marker, adopts the table's definition as the chunk found it, and marks the table stale if the
     * differences require that. Returns false if the log's definition has changed since the chunk was requested, and so
     * may be the newer one.
     */
    boolean adopt(CatalogTable table, SourceState.KnownTable whenAsked, ChangeWriter out) {
        TableShape shape = table.shape();
        SourceState.KnownTable before = requireNonNull(known.find(shape.name()));
        if (!before.equals(whenAsked) && !before.shape().equals(shape)) {
            return false;
        }
        pending.remove(shape.name());
        names().extend();
        if (markStaleIfChanged(before, table, partition -> false, out) != Staleness.TABLE) {
            alter(before, shape, table, out);
        }
        known.remember(known.successor(shape).checkedBy(table).settle());
        return true;
    }

    /** Records these columns as nullable. They held a NULL between two catalog reads that both showed NOT NULL. */
    void allowNull(TableName name, Set<Integer> numbers, long commit, ChangeWriter out) {
        SourceState.KnownTable table = requireNonNull(known.find(name));
        TableShape shape = table.shape();
        alter(
                table,
                shape.with(
                        shape.columns().stream()
                                .map(column -> numbers.contains(column.number())
                                        ? column.declared((column.declaration().equals(Declaration.NONE)
                                                        ? DeclarationReader.PLAIN
                                                        : column.declaration())
                                                .nullable())
                                        : column)
                                .toList(),
                        shape.wholeRows(),
                        shape.identity()),
                null,
                out);
        CatalogTable surveyed = catalog.view().tables().get(name);
        if (surveyed != null
                && surveyed.shape().equals(shape)
                && commit < catalog.view().after()) {
            pending.putIfAbsent(name, new Pending(surveyed, catalog.readBefore()));
            findFirstPending();
        }
    }

    /** Watches the types of a table that has just been resolved in the transaction at this position. */
    TypeWatch watch(TupleReader reader, long commit) {
        return new TypeWatch(
                catalog, reader.changeable(), Math.max(catalog.view().after(), commit + 1));
    }

    /**
     * Records the published tables as they are, on a new stream. Creating its slot has waited for every earlier
     * transaction.
     */
    void settle(Set<TableName> followed) {
        followed.stream()
                .map(catalog.view().tables()::get)
                .filter(Objects::nonNull)
                .filter(table -> known.find(table.shape().name()) == null)
                .forEach(table -> known.remember(known.successor(table.shape()).settle()));
    }

    /** Compares each table with the last survey. */
    void review(Set<TableName> followed, ChangeWriter out) {
        CatalogView view = catalog.view();
        names().review(view.tables().values(), (table, reason) -> distrust(table, reason, out));
        Map<TableName, Pending> earlier = new HashMap<>(pending);
        pending.clear();
        for (SourceState.KnownTable table : known.all()) {
            TableName name = table.shape().name();
            CatalogTable now = view.tables().get(name);
            if (now != null && markStaleIfChanged(table, now, out) != Staleness.NONE) {
                continue;
            }
            // An attached partition that is empty now counts only once the stream has shown that nothing emptied it.
            if (now != null
                    && now.shape().schema(table.idOffset()).equals(table.schema())
                    && ReloadReasons.attached(table.shape(), now).isEmpty()) {
                known.remember(table.with(now.shape(), now));
            } else if (now != null || (catalog.wants(name) && table.shape().oid() != 0)) {
                Pending before = earlier.get(name);
                pending.put(
                        name,
                        before != null && Objects.equals(shapeOf(before.table()), shapeOf(now))
                                ? before
                                : new Pending(now, catalog.readBefore()));
            }
        }
        findFirstPending();
        for (TableName name : followed) {
            CatalogTable now = view.tables().get(name);
            if (now != null && known.find(name) == null) {
                known.remember(known.successor(now.shape()));
            }
        }
    }

    /**
     * Records the pending changes up to this position, and passes each altered table's oid to {@code altered}. Returns
     * whether there were any.
     */
    boolean reach(long position, ChangeWriter out, LongConsumer altered) {
        if (position < firstPending) {
            return false;
        }
        List<TableName> due = Maps.filterValues(pending, change -> change.position() <= position).keySet().stream()
                .sorted()
                .toList();
        for (TableName name : due) {
            CatalogTable now = requireNonNull(pending.remove(name)).table();
            SourceState.KnownTable table = requireNonNull(known.find(name));
            if (now == null) {
                out.stale(name, TableNotice.DROPPED);
                known.remember(table.with(TableShape.gone(name)));
            } else {
                alter(table, now.shape(), now, out);
                altered.accept(now.shape().oid());
            }
        }
        findFirstPending();
        return !due.isEmpty();
    }

    /**
     * Returns a reader for the changes that follow a description in the transaction at this position, or null to skip
     * them.
     */
    @Nullable
    TupleReader resolve(Relation relation, long commit, ChangeWriter out) {
        known.withOid(relation.oid()).stream()
                .filter(other -> !other.equals(relation.name()))
                .forEach(renamed -> distrust(renamed, "it was renamed", out));
        SourceState.KnownTable table = known.find(relation.name());
        if (table == null || !catalog.wants(relation.name())) {
            return null;
        }
        CatalogTable now = catalog.tableAfter(relation.name(), commit).orElse(null);
        // Event tables are never loaded, so skipped events would be lost.
        boolean needsEvents = hasOnlyEvents(relation.name());
        if (known.formerName(relation.oid(), relation.name())
                        .filter(former -> !needsEvents || withholds(former))
                        .isPresent()
                || (now != null
                        && now.shape().partitioned()
                        && privateOrigin(now.shape()).isPresent())) {
            // Its rows were captured under another name, perhaps with fewer columns. The logger decides at its load.
            out.stale(relation.name(), "it was replaced by another table");
            return null;
        }
        boolean inDoubt = now != null && markStaleIfChanged(table, now, out) == Staleness.TABLE;
        // What the catalog says of another table of the same name is no help.
        TableShape present = now == null || now.shape().oid() != table.shape().oid() ? table.shape() : now.shape();
        Optional<TableShape> shape = relation.oid() == table.shape().oid()
                ? relation.between(table.shape(), present, catalog::type)
                        .filter(found -> needsEvents || found.isIdentified())
                : Optional.empty();
        if (inDoubt || shape.isEmpty()) {
            out.stale(relation.name(), "the stream describes it in a way that the catalog does not explain");
            pending.remove(relation.name());
            TableShape guess = shape.orElseGet(() -> relation.guess(table.shape(), present, catalog::type));
            return new TupleReader(table.with(guess.keyedAs(present)), now, TupleReader.Trust.DOUBTED);
        }
        Pending due = pending.get(relation.name());
        if (!shape.get().equals(table.shape()) && due != null && !present.equals(shapeOf(due.table()))) {
            // What is pending may be older than this. The next survey finds whatever is left.
            pending.remove(relation.name());
        }
        return new TupleReader(alter(table, shape.get(), now, out), now, TupleReader.Trust.EXACT);
    }

    private static @Nullable TableShape shapeOf(@Nullable CatalogTable table) {
        return table == null ? null : table.shape();
    }

    private void findFirstPending() {
        firstPending =
                pending.values().stream().mapToLong(Pending::position).min().orElse(Long.MAX_VALUE);
    }

    private Staleness markStaleIfChanged(SourceState.KnownTable table, CatalogTable now, ChangeWriter out) {
        return markStaleIfChanged(
                table, now, partition -> !catalog.missesAttachments() && catalog.wasEmpty(now.shape(), partition), out);
    }

    private Staleness markStaleIfChanged(
            SourceState.KnownTable table, CatalogTable now, LongPredicate isEmpty, ChangeWriter out) {
        TableName name = now.shape().name();
        Map<Bounds, String> reasons = new LinkedHashMap<>();
        ReloadReasons.ofTable(table.shape(), now, () -> catalog.keptRows(name, table.horizon()))
                .ifPresentOrElse(
                        reason -> reasons.put(Bounds.ALL, reason),
                        () -> ReloadReasons.ofPartitions(table.shape(), now, isEmpty, this::keepsDroppedPartitions)
                                .forEach((bounds, reason) -> reasons.put(PartitionBounds.in(table, bounds), reason)));
        String ofTable = reasons.get(Bounds.ALL);
        if (ofTable != null) {
            out.stale(name, ofTable);
            return Staleness.TABLE;
        }
        reasons.forEach((bounds, reason) -> out.stale(name, bounds, reason));
        return reasons.isEmpty() ? Staleness.NONE : Staleness.PARTITIONS;
    }

    private SourceState.KnownTable alter(
            SourceState.KnownTable table, TableShape shape, @Nullable CatalogTable now, ChangeWriter out) {
        SourceState.KnownTable altered = known.remember(now == null ? table.with(shape) : table.with(shape, now));
        TableSchema schema = altered.schema();
        if (!schema.equals(table.schema())) {
            RowBuilder backfill = new RowBuilder(schema);
            for (Attribute column : shape.columns()) {
                Optional<String> text =
                        now == null || column.number() <= table.shape().lastNumber()
                                ? Optional.empty()
                                : now.backfills().getOrDefault(column.number(), Optional.empty());
                text.map(value -> value.getBytes(UTF_8))
                        .ifPresentOrElse(
                                bytes -> PgTypes.parserOf(column.type()).add(bytes, 0, bytes.length, backfill),
                                backfill::addAbsent);
            }
            out.alter(backfill.build());
        }
        return altered;
    }

    /** Whether the server has a bug that makes a stream keep treating a table as it was in an earlier transaction. */
    boolean streamsCacheTableState() {
        return mayMissPartitions() || catalog.missesPublications();
    }
}
