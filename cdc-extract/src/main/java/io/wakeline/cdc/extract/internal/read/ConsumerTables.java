package io.wakeline.cdc.extract.internal.read;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Prevents a named consumer from receiving an incomplete table. It tracks which loads the consumer lacks, requests them
 * from the logger, and decides how a table's entries are handled until its load begins. All of this is saved before the
 * consumer commits.
 */
public final class ConsumerTables {
    private static final Logger LOG = LoggerFactory.getLogger(ConsumerTables.class);

    /** How an instance arrived at its start position. */
    public enum Beginning {
        NEW,
        /** The user gave a start position, so the instance does not need earlier rows. */
        AT_A_POINT,
        RESUMED,
        /** The instance had stopped on an error, and a load requested now is meant to get it past that error. */
        AFTER_FAILURE
    }

    private final ConsumerFolder folder;
    private final Feed feed;
    private final Selection selection;

    /** The tables that an instance reads, saved for its next start. Empty for a plain reader, which saves no list of tables. */
    private final Map<TableName, TableFile.Mapped> read = new HashMap<>();

    private final Predicate<TableSchema> recorded;
    private final Map<TableName, AwaitedLoad> awaited = new HashMap<>();

    /** The awaited loads whose start has been read, but not committed yet. */
    private final List<AwaitedLoad> ended = new ArrayList<>();

    private List<LoggedTable> seen = List.of();
    private List<LoggedTable> indexed = List.of();

    /** The logged tables that the consumer reads, each under its source name and under the name that its map gives it. */
    private final ListMultimap<TableName, LoggedTable> byEitherName = ArrayListMultimap.create();

    private boolean unsaved;
    private int requests;

    private ConsumerTables(
            ConsumerFolder folder,
            Feed feed,
            Selection selection,
            Predicate<TableSchema> recorded,
            Optional<TableFile> file) {
        this.selection = selection;
        this.folder = folder;
        this.feed = feed;
        this.recorded = recorded;
        Optional<Position> reached = feed.checkpoint().position();
        // Everything after the last commit will be read again.
        file.stream()
                .flatMap(stored -> stored.awaited().stream())
                .filter(load -> reached.isEmpty()
                        || !(load.isEndedBy(reached.get())
                                || load.since()
                                        .filter(since -> since.compareTo(reached.get()) > 0)
                                        .isPresent()))
                .forEach(load -> awaited.merge(load.table(), load.until(Optional.empty()), AwaitedLoad::and));
        unsaved = file.isPresent();
    }

    /** For an extraction or a reader, which gets whatever the log has of a table and requests no initial load. */
    public static ConsumerTables ofReader(ConsumerFolder folder, Feed feed, Selection selection) {
        ConsumerTables tables = new ConsumerTables(folder, feed, selection, schema -> false, TableFile.in(folder));
        tables.askFor(tables.awaited.values());
        tables.takeRequests(table -> AwaitedLoad.Handling.DELIVERED);
        return tables;
    }

    /**
     * For an instance. A table that is new to it, and whose initial load precedes its position, is skipped until a new
     * load. So is a table whose map now selects different rows, or puts them elsewhere.
     */
    public static ConsumerTables ofInstance(
            ConsumerFolder folder, Feed feed, Selection selection, Beginning beginning, Needs needs) {
        Needs.Kind kind = needs.kind();
        boolean resumed = beginning == Beginning.RESUMED || beginning == Beginning.AFTER_FAILURE;
        Optional<TableFile> file = resumed ? TableFile.in(folder) : Optional.empty();
        ConsumerTables tables = new ConsumerTables(folder, feed, selection, selection::reads, file);
        long reached = feed.checkpoint().position().map(Position::transaction).orElse(0L);
        for (LoggedTable table : feed.tables()) {
            boolean isNew = selection.reads(table.schema())
                    && !table.schema().eventsOnly()
                    && file.filter(stored -> stored.read().containsKey(table.name()))
                            .isEmpty();
            boolean wantsFirstRows = (file.isPresent() || beginning == Beginning.NEW)
                    && table.loads().lastForAll() > 0;
            boolean isInsideLoad = kind.keepsCopy()
                    && table.load()
                            .filter(load -> load.audience().includes(folder.name()))
                            .isPresent();
            if (isNew && table.firstIn() <= reached && (wantsFirstRows || isInsideLoad)) {
                tables.awaited.put(
                        table.name(),
                        AwaitedLoad.of(table.name(), LoadCause.JOINED, AwaitedLoad.Handling.PASSED_OVER, reached));
            } else if (table.firstIn() <= reached && !table.schema().eventsOnly()) {
                file.map(stored -> stored.read().get(table.name()))
                        .ifPresent(earlier -> tables.awaitIfRemapped(table.schema(), earlier, reached, kind));
            }
        }
        tables.unsaved = true;
        tables.save();
        tables.askFor(tables.awaited.values());
        tables.takeRequests(table -> tables.canDoWithoutChanges(table, beginning, needs)
                ? AwaitedLoad.Handling.PASSED_OVER
                : AwaitedLoad.Handling.DELIVERED);
        return tables;
    }

    /**
     * The tables that an instance read when it last ran, except those that are never loaded. Empty if that is not
     * recorded.
     */
    public static Optional<Set<TableName>> recorded(ConsumerFolder folder) {
        return TableFile.in(folder).map(file -> file.read().keySet());
    }

    /** Returns the recorded tables whose maps filtered rows, merged them or kept old ones, each with the name it was delivered under. */
    public static Map<TableName, TableName> remapped(ConsumerFolder folder) {
        return TableFile.in(folder)
                .map(file -> Maps.transformValues(
                        Maps.filterValues(file.read(), map -> !map.isPlain()), TableFile.Mapped::name))
                .orElse(Map.of());
    }

    /** Describes the tables that a cancelled load has left stale for this consumer only, as of its last commit. */
    public static List<String> cancelled(ConsumerFolder folder, Set<TableName> staleForAll) {
        return awaitedIn(folder)
                .filter(load -> load.cause() == LoadCause.CANCELLED && !staleForAll.contains(load.table()))
                .map(load -> cancelled(folder.name(), load.table()))
                .toList();
    }

    /** The tables of which a consumer lacked a load at its last commit. */
    public static Set<TableName> lacking(ConsumerFolder folder) {
        return awaitedIn(folder).map(AwaitedLoad::table).collect(Collectors.toSet());
    }

    private static Stream<AwaitedLoad> awaitedIn(ConsumerFolder folder) {
        return TableFile.in(folder).stream()
                .flatMap(file -> file.awaited().stream())
                .filter(load -> load.until().isEmpty());
    }

    private static String cancelled(String consumer, TableName table) {
        return "Table " + table + " is stale for instance " + consumer
                + ", because its load was cancelled. To load it, run: " + Remedies.reloadFor(consumer, List.of(table));
    }

    /** Deletes the record, since after a reset the instance is assumed to have everything before its new position. */
    public static void forget(ConsumerFolder folder) {
        TableFile.delete(folder.state());
    }

    /** Processes the user's reload and cancel requests for this consumer. */
    void takeRequests(Function<TableSchema, AwaitedLoad.Handling> handling) {
        List<TablePattern> cancelled = folder.requests(ConsumerFolder.Request.CANCEL);
        if (!cancelled.isEmpty()) {
            feed.cancelLoad(table -> cancelled.stream().anyMatch(pattern -> pattern.matches(table)));
            folder.forget(ConsumerFolder.Request.CANCEL, cancelled);
        }
        List<TablePattern> asked = folder.requests(ConsumerFolder.Request.RELOAD);
        // If the start time is in the future, a load before it would be skipped like everything else.
        if (asked.isEmpty()
                || feed.checkpoint().notBefore().filter(Instant.now()::isBefore).isPresent()) {
            return;
        }
        long reached = feed.checkpoint().position().map(Position::transaction).orElse(0L);
        follow();
        List<AwaitedLoad> loads = feed.latestTables().stream()
                .filter(table -> !table.schema().eventsOnly()
                        && asked.stream()
                                .anyMatch(pattern -> pattern.matches(table.name())
                                        || selection
                                                .mapOf(table.schema())
                                                .filter(map -> pattern.matches(map.nameOf(table.name())))
                                                .isPresent())
                        && (read.isEmpty() || recorded.test(table.schema())))
                .map(table -> await(AwaitedLoad.of(
                        table.name(),
                        LoadCause.ASKED_FOR,
                        handling.apply(table.schema()),
                        Math.max(reached, table.loads().lastReaching(folder.name())))))
                .toList();
        save();
        askFor(loads);
        folder.forget(ConsumerFolder.Request.RELOAD, asked);
    }

    /**
     * Returns how to handle the next entry. The wait ends when the awaited load begins, or the table becomes
     * events-only and so will never be loaded.
     */
    AwaitedLoad.Handling handling(LogEntry entry) {
        AwaitedLoad load = awaited.isEmpty() ? null : awaited.get(entry.table());
        if (load != null
                && (entry.schema().eventsOnly()
                        || (entry instanceof TableNotice notice
                                && notice.kind() == TableNotice.Kind.LOADING
                                && notice.bounds().isAll()
                                && notice.transaction() > load.after()))) {
            awaited.remove(entry.table());
            ended.add(load.until(Optional.of(entry.position())));
            unsaved = true;
            return AwaitedLoad.Handling.DELIVERED;
        }
        return load == null ? AwaitedLoad.Handling.DELIVERED : load.handling();
    }

    /**
     * Records that this entry leaves the consumer's table stale, and requests a load unless the cause is a cancelled
     * load.
     */
    void lacksLoad(LogEntry logged, LoadCause cause, AwaitedLoad.Handling handling) {
        askFor(List.of(await(AwaitedLoad.from(logged, cause, handling))));
        warnIfCancelled(logged.table());
    }

    /** See {@code SinkContext.Source.isSuperseded}. */
    @SuppressWarnings("ReferenceEquality") // The identity check is only an optimization.
    public boolean isSuperseded(TableName name, long transaction) {
        List<LoggedTable> latest = feed.latestTables();
        if (latest != indexed) {
            indexed = latest;
            byEitherName.clear();
            for (LoggedTable table : latest) {
                selection
                        .mapOf(table.schema())
                        .ifPresent(map -> Stream.of(table.name(), map.nameOf(table.name()))
                                .distinct()
                                .forEach(each -> byEitherName.put(each, table)));
            }
        }
        return byEitherName.get(name).stream()
                .allMatch(table -> awaited.containsKey(table.name())
                        || table.stale()
                        || table.loads().lastReaching(folder.name()) > transaction);
    }

    /**
     * Records that the logger has dropped this consumer's load request. If the table's changes are still complete, the
     * load is no longer awaited.
     */
    void withdrawn(TableNotice notice) {
        awaited.computeIfPresent(
                notice.table(),
                (table, load) -> load.after() >= notice.transaction()
                        ? load
                        : load.handling() == AwaitedLoad.Handling.DELIVERED ? null : load.cancelled());
        unsaved = true;
        warnIfCancelled(notice.table());
    }

    private void warnIfCancelled(TableName table) {
        AwaitedLoad load = awaited.get(table);
        if (load != null && load.cause() == LoadCause.CANCELLED) {
            LOG.warn("{}", cancelled(folder.name(), table));
        }
    }

    /** Must be called before each commit. */
    public void save() {
        follow();
        if (unsaved) {
            new TableFile(
                            read,
                            Stream.concat(ended.stream(), awaited.values().stream())
                                    .toList())
                    .save(folder.state());
            unsaved = false;
        }
    }

    void committed(Position position) {
        ended.removeIf(load -> load.isEndedBy(position));
    }

    /** Describes the tables that a cancelled load has left stale for this consumer. */
    public List<String> cancelled() {
        return awaited.values().stream()
                .filter(load -> load.cause() == LoadCause.CANCELLED)
                .map(load -> cancelled(folder.name(), load.table()))
                .toList();
    }

    /** The number of load requests sent to the logger. */
    public int requests() {
        return requests;
    }

    /**
     * Describes the tables for which this consumer lacks a load. The logger reports tables that are stale for everyone.
     */
    public List<String> problems() {
        return feed.tables().stream()
                .filter(table -> awaited.containsKey(table.name())
                        && (!table.stale()
                                || (table.state() instanceof TableState.Doubted
                                        && !table.loads().requests().isEmpty())))
                .map(table -> requireNonNull(awaited.get(table.name())).cause() == LoadCause.CANCELLED
                        ? cancelled(folder.name(), table.name())
                        : "Instance " + folder.name() + " lacks rows of " + table.name()
                                + ", and the logger has not loaded it again yet")
                .toList();
    }

    /** Whether a table's changes can be skipped until a load that was requested while the instance was stopped. */
    private boolean canDoWithoutChanges(TableSchema table, Beginning beginning, Needs needs) {
        boolean isReplacedWhole = selection
                .mapOf(table)
                .filter(map -> map.keepsRows() || map.hasTags())
                .isEmpty();
        if (needs.mayKeepUncommitted() && !isReplacedWhole && beginning != Beginning.NEW) {
            // Only those changes show which rows the target kept from the last attempt.
            return false;
        }
        return beginning == Beginning.AFTER_FAILURE || (needs.kind().keepsCopy() && !selection.keepsRowsOf(table));
    }

    private void awaitIfRemapped(TableSchema table, TableFile.Mapped earlier, long reached, Needs.Kind kind) {
        selection
                .mapOf(table)
                .map(map -> TableFile.Mapped.by(map, table.table()))
                .filter(now -> !now.equals(earlier))
                .ifPresent(now -> {
                    if (kind != Needs.Kind.TABLE_SINK
                            && now.name().equals(earlier.name())
                            && !now.placement().equals(earlier.placement())
                            && selection.mapOf(table).orElseThrow().hasTags()) {
                        throw new ConfigurationException(
                                "Instance " + folder.name() + " has delivered " + table.table() + " as " + now.name()
                                        + " with other tags, or with none, and a new load would not remove those rows. Restore the tags, or map it into another table");
                    }
                    boolean sameHistory =
                            selection.keepsRowsOf(table) && now.placement().equals(earlier.placement());
                    await(AwaitedLoad.of(
                            table.table(),
                            LoadCause.MAP,
                            sameHistory ? AwaitedLoad.Handling.DELIVERED : AwaitedLoad.Handling.PASSED_OVER,
                            reached));
                });
    }

    private AwaitedLoad await(AwaitedLoad load) {
        unsaved = true;
        return requireNonNull(awaited.merge(load.table(), load, AwaitedLoad::and));
    }

    /**
     * Requests these loads. A stale table needs no request, since it will be reloaded for everyone, unless it waits for
     * an explicit request or has whole rows.
     */
    private void askFor(Collection<AwaitedLoad> loads) {
        if (loads.isEmpty()) {
            return;
        }
        Map<TableName, LoggedTable> tables = Maps.uniqueIndex(feed.latestTables(), LoggedTable::name);
        Map<LoadCause, Map<TableName, Long>> byCause = new EnumMap<>(LoadCause.class);
        for (AwaitedLoad load : loads) {
            LoggedTable table = tables.get(load.table());
            if (table != null
                    && load.cause() != LoadCause.CANCELLED
                    && (!table.stale() || table.schema().wholeRows() || load.cause() == LoadCause.ASKED_FOR)
                    && table.loads().lastReaching(folder.name()) <= load.after()) {
                byCause.computeIfAbsent(load.cause(), cause -> new TreeMap<>()).put(load.table(), load.after());
            }
        }
        byCause.forEach((cause, wanted) -> {
            LOG.info(
                    "{} asks for a load of {}{}",
                    folder.name(),
                    wanted.size() <= 5 ? wanted.keySet() : wanted.size() + " tables",
                    cause == LoadCause.ASKED_FOR
                            ? ""
                            : cause == LoadCause.JOINED ? ", since it lacks the first rows" : ", because " + cause);
            feed.requestLoad(cause, wanted);
            requests++;
        });
    }

    @SuppressWarnings("ReferenceEquality") // The identity check is only an optimization.
    private void follow() {
        if (feed.tables() != seen) {
            seen = feed.tables();
            for (LoggedTable table : seen) {
                if (table.schema().eventsOnly()) {
                    unsaved |= read.remove(table.name()) != null;
                } else if (!read.containsKey(table.name()) && recorded.test(table.schema())) {
                    read.put(
                            table.name(),
                            TableFile.Mapped.by(selection.mapOf(table.schema()).orElseThrow(), table.name()));
                    unsaved = true;
                }
            }
        }
    }
}
