package io.wakeline.cdc.extract.internal.read;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableMapping;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.extract.internal.merge.MergedEvents;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Deadline;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A feed with one consumer's maps applied. Not thread-safe. */
public final class MappedFeed implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(MappedFeed.class);

    private record Binding(TableSchema logged, @Nullable TableMapping mapping) {}

    private final Feed feed;
    private final Selection selection;
    private final Needs.Kind consumer;
    private final Consumer<LogEntry> observer;
    private final Map<TableName, Binding> bindings = new HashMap<>();
    private final Set<String> warned = new HashSet<>();
    /** The unconsumed entries that the feed's next entry maps to. */
    private final ArrayDeque<LogEntry> mapped = new ArrayDeque<>();

    private final Consumer<LogEntry> addMapped = this::addMapped;
    private final MergedEvents merged;
    private List<LoggedTable> checked = List.of();

    /** Whether the consumer's rows are wrong after the entry that was mapped last. */
    private boolean needsLoad;

    private Map<TableName, TableSchema> present = Map.of();
    /** The position of the last entry consumed, if that was the first half of a split update. */
    private @Nullable Position half;

    private boolean closed;

    /**
     * Owns the feed. The observer sees every entry that is consumed or skipped, even of a table that is not selected.
     */
    public MappedFeed(Feed feed, Selection selection, Needs.Kind consumer, Consumer<LogEntry> observer) {
        this.feed = feed;
        this.consumer = consumer;
        this.merged = new MergedEvents(Suppliers.memoize(() -> selection.merges(feed.tables())));
        this.selection = selection;
        this.observer = observer;
        try {
            half = feed.checkpoint()
                    .position()
                    .filter(position -> position.equals(position.firstHalf()))
                    .orElse(null);
            checkMaps();
        } catch (RuntimeException failure) {
            feed.close();
            throw failure;
        }
    }

    /** Whether an entry is ready. It may map to nothing. */
    boolean isReady() {
        return feed.peek() != null;
    }

    /** Returns the consumer's view of the next entry, or null if the entry is hidden from it. */
    @Nullable
    LogEntry peek() {
        if (mapped.isEmpty()) {
            LogEntry entry = requireNonNull(feed.peek());
            TableMapping mapping = mappingOf(entry.schema());
            needsLoad = mapping != null && mapping.needsLoadAfter(entry);
            if (mapping != null) {
                mapping.apply(entry, addMapped);
            }
        }
        return mapped.peek();
    }

    /**
     * Whether the entry that {@link #peek} examined leaves the consumer's rows different from those that its map
     * selects.
     */
    boolean needsLoad() {
        return needsLoad;
    }

    Selection selection() {
        return selection;
    }

    /** Moves past the entry that {@link #peek} examined. */
    void advance() {
        LogEntry taken = mapped.poll();
        half = taken != null && !mapped.isEmpty() ? taken.position() : null;
        if (half == null) {
            observer.accept(requireNonNull(feed.peek()));
            feed.advance();
        }
    }

    /** Skips the next entry without delivering it. */
    void skip() {
        mapped.clear();
        advance();
    }

    void await(Deadline deadline) {
        feed.await(deadline.left());
        checkMaps();
    }

    boolean inTransaction() {
        return half != null || feed.inTransaction();
    }

    /** Whether the last entry consumed was the first half of a split update. */
    boolean inUpdate() {
        return half != null;
    }

    public Feed source() {
        return feed;
    }

    Checkpoint checkpoint() {
        return at(half, feed.checkpoint());
    }

    /** In direct mode a position alone is not a valid checkpoint, so the earlier checkpoint is returned. */
    public static Checkpoint at(@Nullable Position position, Checkpoint earlier) {
        return position == null || earlier.source().length > 0 ? earlier : Checkpoint.at(position);
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            feed.close();
        }
    }

    private void addMapped(LogEntry entry) {
        if (entry.position().equals(half)) {
            return;
        }
        boolean merges =
                consumer != Needs.Kind.TABLE_SINK && entry.schema().placement().isTagged();
        needsLoad |= merges
                && entry instanceof TableNotice notice
                && merged.changesRows(notice, requireNonNull(feed.peek()).schema());
        mapped.add(merges ? merged.convert(entry) : entry);
    }

    private @Nullable TableMapping mappingOf(TableSchema logged) {
        Binding binding = bindings.get(logged.table());
        if (binding == null || !binding.logged().equals(logged)) {
            TableSchema now = present.getOrDefault(logged.table(), logged);
            binding = new Binding(
                    logged,
                    selection.mapOf(logged).map(map -> map.bind(logged, now)).orElse(null));
            bindings.put(logged.table(), binding);
        }
        return binding.mapping();
    }

    @SuppressWarnings("ReferenceEquality") // The identity check is only an optimization.
    private void checkMaps() {
        List<LoggedTable> tables = feed.tables();
        if (tables != checked) {
            checked = tables;
            present = tables.stream().collect(Collectors.toMap(LoggedTable::name, LoggedTable::schema));
            ConfigurationException.throwIfAny(selection.problems(tables, consumer));
            selection.warnings(tables).stream().filter(warned::add).forEach(LOG::warn);
        }
    }
}
