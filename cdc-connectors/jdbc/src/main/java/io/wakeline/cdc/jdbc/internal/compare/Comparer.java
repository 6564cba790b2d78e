package io.wakeline.cdc.jdbc.internal.compare;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableMapping;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.extract.InstanceView;
import io.wakeline.cdc.jdbc.Comparison;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.Preview;
import io.wakeline.cdc.logger.spi.TableState;
import io.wakeline.cdc.spi.CopyReader;
import io.wakeline.cdc.spi.SourceReader;
import io.wakeline.cdc.spi.TableRefusedException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes a {@link Comparison}. Its memory does not grow with a table. */
public final class Comparer {
    private static final int MAX_LISTED = 1000;

    private final SourceReader source;
    private final CopyReader target;
    private final Backlog backlog;
    private final Map<TableName, List<String>> differences = new TreeMap<>();
    private final Map<TableName, String> notCompared = new TreeMap<>();
    /** For each merged table, the columns that any of its members has. */
    private final Map<TableName, Map<String, Column>> mergedColumns = new HashMap<>();

    private long rows;
    private long inFlight;

    public Comparer(SourceReader source, CopyReader target, Backlog backlog) {
        this.source = source;
        this.target = target;
        this.backlog = backlog;
    }

    public Comparison run(Preview preview, InstanceView view, BiConsumer<Long, Long> progress) throws IOException {
        backlog.awaitLogger();
        backlog.awaitInstance();
        LogState state = backlog.state();
        Map<TableName, LoggedTable> logged =
                state.tables().stream().collect(Collectors.toMap(LoggedTable::name, table -> table));
        Set<TableName> reshaped = new HashSet<>();
        if (!logged.isEmpty()) {
            backlog.read(backlog.applied(), "*.*", entry -> {
                if (entry instanceof TableNotice notice && notice.kind() != TableNotice.Kind.CASCADE) {
                    reshaped.add(entry.table());
                }
            });
        }
        List<Preview.Table> tables = preview.tables().stream()
                .filter(table -> view.reads(table.schema()))
                .toList();
        for (LoggedTable table : state.tables()) {
            if (!table.stale() && !reshaped.contains(table.name())) {
                view.deliveredAs(table.schema())
                        .filter(member -> member.placement().isTagged())
                        .ifPresent(member -> member.columns()
                                .forEach(column -> mergedColumns
                                        .computeIfAbsent(member.table(), name -> new TreeMap<>())
                                        .put(column.name(), column)));
            }
        }
        Set<TableName> lacking = backlog.lackingLoads();
        long done = 0;
        for (Preview.Table table : tables) {
            TableName name = table.schema().table();
            Position applied = backlog.applied();
            Optional<String> obstacle = obstacle(table, logged.get(name));
            if (obstacle.isEmpty() && view.lacksMapOf(name)) {
                obstacle = Optional.of(
                        "its map chooses, moves or keeps rows. Give the comparison the instance's settings, with instance(...) on its builder");
            } else if (obstacle.isEmpty() && reshaped.contains(name)) {
                obstacle = Optional.of("the instance has yet to apply its load, or a change of its columns");
            } else if (obstacle.isEmpty()
                    && (lacking.contains(name) || backlog.awaitsLoad(applied, requireNonNull(logged.get(name))))) {
                obstacle = Optional.of("the instance lacks a load of it, or part of one");
            }
            if (obstacle.isEmpty()) {
                compare(requireNonNull(logged.get(name)).schema(), table.masks(), view, applied);
            } else if (!isGoneEverywhere(table, logged.get(name), view)) {
                notCompared.put(name, obstacle.get());
            }
            progress.accept(++done, (long) tables.size());
        }
        return new Comparison(rows, differences, inFlight, notCompared);
    }

    private static Optional<String> obstacle(Preview.Table table, @Nullable LoggedTable logged) {
        if (table.lack().isPresent()) {
            return table.lack();
        } else if (logged == null) {
            return Optional.of("it is not captured yet");
        } else if (table.schema().eventsOnly()) {
            return Optional.of(
                    "only its events are captured, and not its rows. To compare the rest, exclude it from the instance");
        } else if (!logged.terms()
                .masks()
                .values()
                .containsAll(table.masks().values().stream().map(Mask::id).toList())) {
            return Optional.of("its masks have changed, and the log does not reflect that yet");
        } else if (logged.stale()) {
            return Optional.of("it is stale, because " + logged.staleReason());
        } else if (!logged.loads().staleParts().isEmpty()) {
            return Optional.of("a partition of it is stale");
        }
        return namesAndTypes(table.schema()).equals(namesAndTypes(logged.schema()))
                ? Optional.empty()
                : Optional.of("its columns have changed, and the log does not reflect that yet");
    }

    /**
     * Whether a table is gone from both the source and the target. In a merged table, only its own rows must be gone.
     */
    private boolean isGoneEverywhere(Preview.Table table, @Nullable LoggedTable logged, InstanceView view)
            throws IOException {
        if (logged == null
                || logged.state() instanceof TableState.Suspended
                || !table.schema().columns().isEmpty()
                || view.lacksMapOf(logged.name())) {
            return false;
        }
        TableSchema delivered = view.deliveredAs(logged.schema()).orElse(logged.schema());
        AtomicBoolean hasRows = new AtomicBoolean(target.has(delivered.table()));
        if (hasRows.get() && delivered.placement().isTagged()) {
            hasRows.set(false);
            Bounds tags = delivered.placement().taggedIn(delivered);
            target.open(
                            delivered.table(),
                            List.of(tags.conditions().get(0).column()),
                            delivered.placement().presentIn(delivered))
                    .scan(row -> hasRows.set(true));
        }
        return !hasRows.get();
    }

    private void compare(TableSchema logged, Map<Column, Mask> masks, InstanceView view, Position applied)
            throws IOException {
        TableName name = logged.table();
        Optional<TableMapping> mapped = view.mappingOf(logged);
        TableSchema delivered = mapped.isPresent()
                ? mapped.get().schema()
                : target.recordedSchema(name).orElse(logged);
        try {
            compare(
                    logged,
                    new RowDigests(
                            new SourceRows(source, logged, masks, mapped),
                            target,
                            logged,
                            delivered,
                            rowsOf(delivered)),
                    applied);
        } catch (TableRefusedException obstacle) {
            notCompared.put(name, String.valueOf(obstacle.getMessage()));
        }
    }

    /**
     * Selects the target's rows that belong to a source table. In a merged table they must have NULL in the other
     * members' columns, so a row with a value there counts as missing. A history table is exempt, since it keeps the
     * values of dropped columns.
     */
    private Bounds rowsOf(TableSchema delivered) {
        return delivered
                .placement()
                .presentIn(delivered)
                .and(new Bounds(mergedColumns.getOrDefault(delivered.table(), Map.of()).values().stream()
                        .filter(column -> !delivered.placement().history()
                                && !column.derived()
                                && delivered.find(column.name()).isEmpty())
                        .<Bounds.Condition>map(Bounds.IsNull::new)
                        .toList()));
    }

    /** Refuses to compare the table if any columns exist on only one side. */
    public static void requireNone(TableName table, List<Column> missing) {
        String[] names = missing.stream().map(Column::name).toArray(String[]::new);
        if (names.length > 0) {
            throw new TableRefusedException("the target lacks its column " + String.join(", ", names)
                    + ". To compare without it, add " + Remedies.mapWithout(table, names));
        }
    }

    private static List<String> namesAndTypes(TableSchema schema) {
        return schema.columns().stream()
                .map(column -> column.id() + " " + column.name() + " " + column.type())
                .toList();
    }

    private void compare(TableSchema table, RowDigests digests, Position applied) throws IOException {
        DifferingKeys differing = new DifferingKeys(digests);
        rows += differing.survey();
        List<String> found = new ArrayList<>();
        while (differing.hasNextRound() && found.size() < MAX_LISTED) {
            Set<String> keys = differing.nextRound();
            if (!keys.isEmpty()
                    && !(removeInFlight(keys, table, digests, applied)
                            && backlog.hadNoLoadSince(applied, table.table()))) {
                notCompared.put(table.table(), "it was loaded, truncated, altered or changed by a cascade meanwhile");
                return;
            }
            keys.stream().limit(MAX_LISTED - found.size()).forEach(found::add);
        }
        if (!found.isEmpty()) {
            differences.put(table.table(), found);
        }
    }

    /**
     * Removes the keys that have changed since the checkpoint, provided that the instance applies those changes.
     * Returns false if the table has changed as a whole, as by a truncate.
     */
    private boolean removeInFlight(Set<String> keys, TableSchema table, RowDigests digests, Position applied)
            throws IOException {
        backlog.awaitLogger();
        Set<String> changed = new HashSet<>();
        AtomicBoolean asAWhole = new AtomicBoolean();
        backlog.read(applied, TablePattern.exactly(table.table()).toString(), entry -> {
            if (entry instanceof Change change
                    && change.operation() != Operation.TRUNCATE
                    && change.schema().equals(table)) {
                Stream.of(change.before(), change.after())
                        .filter(row -> !row.isEmpty())
                        .map(digests::keyOf)
                        .filter(keys::contains)
                        .forEach(changed::add);
            } else {
                asAWhole.set(true);
            }
        });
        if (!asAWhole.get() && !changed.isEmpty() && backlog.awaitInstance()) {
            keys.removeAll(changed);
            inFlight += changed.size();
        }
        return !asAWhole.get();
    }
}
