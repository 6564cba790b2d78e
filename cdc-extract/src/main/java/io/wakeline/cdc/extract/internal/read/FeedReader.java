package io.wakeline.cdc.extract.internal.read;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.ChangeReader;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The reader behind every consumer. It applies the consumer's maps to a feed, and omits entries that the consumer
 * cannot use because it lacks a load. Not thread-safe, except for {@link #wake}.
 */
public final class FeedReader implements ChangeReader {
    private static final Duration REQUEST_INTERVAL = Duration.ofSeconds(1);

    private final MappedFeed feed;
    private final @Nullable ConsumerTables tables;
    private final Needs needs;
    private final LoadPacer pacer;
    private final CascadeGuard cascades;
    private final @Nullable Bookmark bookmark;
    private final AtomicBoolean woken = new AtomicBoolean();
    private Deadline nextRequests = Deadline.after(REQUEST_INTERVAL);

    /** The consumer's view of the next entry, cached by {@link #peek}. */
    private @Nullable LogEntry seen;

    private boolean looked;

    private FeedReader(
            MappedFeed feed,
            @Nullable ConsumerTables tables,
            Needs needs,
            Consumer<OptionalLong> reading,
            @Nullable Bookmark bookmark) {
        this.feed = feed;
        this.tables = tables;
        this.needs = needs;
        this.bookmark = bookmark;
        this.cascades = new CascadeGuard(feed.source());
        this.pacer = new LoadPacer(feed.source(), reading);
    }

    /** Creates a reader that stores nothing, and so cannot request loads. */
    public static FeedReader unnamed(MappedFeed feed, boolean handlesCascades) {
        return new FeedReader(feed, null, Needs.ofReader(partition -> true, handlesCascades), transaction -> {}, null);
    }

    /** Creates a reader that stores its own checkpoint. It owns the bookmark. */
    public static FeedReader named(MappedFeed feed, ConsumerTables tables, Needs needs, Bookmark bookmark) {
        FeedReader reader = new FeedReader(feed, tables, needs, bookmark::reading, bookmark);
        reader.commit(feed.checkpoint());
        return reader;
    }

    /** Creates a reader whose checkpoint is stored by a sink. */
    public static FeedReader ofInstance(
            MappedFeed feed, ConsumerTables tables, Needs needs, Consumer<OptionalLong> reading) {
        return new FeedReader(feed, tables, needs, reading, null);
    }

    @Override
    public Optional<LogEntry> poll(Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        for (boolean waited = false; ; ) {
            if (isReady()) {
                LogEntry entry = peek();
                advance();
                if (entry != null) {
                    return Optional.of(entry);
                }
            } else if (woken.getAndSet(false) || (waited && deadline.passed())) {
                return Optional.empty();
            } else {
                await(deadline);
                waited = true;
            }
        }
    }

    @Override
    public void wake() {
        woken.set(true);
    }

    /** Whether an entry is ready. It may be hidden from the consumer. */
    public boolean isReady() {
        return feed.isReady();
    }

    /** Returns the consumer's view of the next entry, or null if the entry is hidden from it. */
    public @Nullable LogEntry peek() {
        if (!looked) {
            seen = null;
            LogEntry logged = requireNonNull(feed.source().peek());
            LogEntry found = look(logged);
            if (found != null
                    && !needs.handlesCascades()
                    && !logged.schema().cascades().isEmpty()) {
                cascades.check(logged);
            }
            seen = found;
            looked = true;
        }
        return seen;
    }

    /** Moves past the entry that {@link #peek} examined. */
    public void advance() {
        if (seen == null) {
            feed.skip();
        } else {
            feed.advance();
        }
        looked = false;
        if (tables != null && !feed.inTransaction()) {
            betweenTransactions();
        }
    }

    /** Skips the next entry without mapping it. */
    public void skip() {
        seen = null;
        advance();
    }

    /** Waits for more entries when none is ready. Returns by the deadline, and may return earlier. */
    public void await(Deadline deadline) {
        feed.await(deadline);
        if (tables != null && !feed.inTransaction()) {
            betweenTransactions();
        }
    }

    @Override
    public boolean inTransaction() {
        return feed.inTransaction();
    }

    /** Whether the last entry consumed was the first half of a split update. */
    public boolean inUpdate() {
        return feed.inUpdate();
    }

    public Feed source() {
        return feed.source();
    }

    public Checkpoint checkpoint() {
        return feed.checkpoint();
    }

    @Override
    public Optional<Position> position() {
        return checkpoint().position();
    }

    @Override
    public Optional<Instant> timeReached() {
        return feed.source().timeReached();
    }

    /** Processes the user's load requests. Called between transactions. */
    public void takeRequests() {
        nextRequests = Deadline.after(REQUEST_INTERVAL);
        if (tables != null) {
            tables.takeRequests(table -> AwaitedLoad.Handling.DELIVERED);
        }
    }

    @Override
    public void commit(Position position) {
        Position reached = position()
                .filter(now -> now.log().equals(position.log()) && now.compareTo(position) >= 0)
                .orElseThrow(() -> new WakelineException(
                        "This reader has not read up to " + position + ", so it cannot commit that"));
        if (bookmark == null
                || bookmark.stored()
                        .flatMap(Checkpoint::position)
                        .filter(stored -> stored.compareTo(position) > 0)
                        .isEmpty()) {
            commit(position.equals(reached) ? checkpoint() : feed.source().checkpointAt(position));
        }
    }

    public boolean isNamed() {
        return bookmark != null;
    }

    /** Also works after the reader is closed. */
    public void commit(Checkpoint checkpoint) {
        if (bookmark == null) {
            throw new WakelineException("Only a consumer with a name can commit. Call name(...) on its builder");
        }
        requireNonNull(tables).save();
        if (bookmark.store(checkpoint)) {
            committed(checkpoint);
        }
    }

    /** Records that the consumer has committed. Its tables must have been saved first. */
    public void committed(Checkpoint checkpoint) {
        checkpoint.position().ifPresent(requireNonNull(tables)::committed);
        feed.source().committed(checkpoint);
    }

    @Override
    public void close() {
        try (bookmark;
                feed) {
            pacer.close();
        }
    }

    private void betweenTransactions() {
        pacer.report();
        if (nextRequests.passed()) {
            takeRequests();
        }
    }

    /** Skipped entries are not mapped, since the reason for skipping them may be that their map does not fit. */
    private @Nullable LogEntry look(LogEntry logged) {
        if (tables == null) {
            return feed.peek();
        } else if (logged instanceof TableNotice notice && notice.withdrawsRequest()) {
            tables.withdrawn(notice);
            return null;
        }
        AwaitedLoad.Handling handling = tables.handling(logged);
        if (handling == AwaitedLoad.Handling.PASSED_OVER) {
            return null;
        } else if (logged instanceof TableNotice notice) {
            return look(notice, handling == AwaitedLoad.Handling.STALE, tables);
        }
        Change change = (Change) logged;
        if (handling == AwaitedLoad.Handling.DELIVERED) {
            // A copy of a table that is never loaded may lack the row that an update or a delete refers to.
            boolean mayNotFit =
                    change.stale() || (change.schema().eventsOnly() && change.operation() != Operation.INSERT);
            // A history needs every version, and the copy engine can apply any change to it.
            boolean isLeftOut = mayNotFit
                    && needs.kind().keepsCopy()
                    && !(change.schema().wholeRows() && feed.selection().keepsRowsOf(change.schema()));
            LogEntry mapped = isLeftOut ? null : feed.peek();
            if (mapped == null || !feed.needsLoad()) {
                return mapped;
            }
            tables.lacksLoad(change, LoadCause.MAP, AwaitedLoad.Handling.STALE);
        }
        return needs.kind() == Needs.Kind.EVENTS
                        && change.operation() != Operation.LOAD
                        && feed.peek() instanceof Change mapped
                ? mapped.asStale()
                : null;
    }

    private @Nullable LogEntry look(TableNotice logged, boolean stale, ConsumerTables known) {
        boolean ofLoad = logged.kind() == TableNotice.Kind.LOADING || logged.kind() == TableNotice.Kind.LOADED;
        boolean ofStaleTable = logged.kind() == TableNotice.Kind.SCHEMA
                && (stale || !logged.reason().isEmpty());
        boolean cascade = logged.kind() == TableNotice.Kind.CASCADE;
        if ((stale && (ofLoad || cascade))
                || (ofStaleTable && needs.kind().keepsCopy())
                || !(feed.peek() instanceof TableNotice notice)) {
            return null;
        } else if (feed.needsLoad() && ofStaleTable) {
            return staleInPlaceOf(logged, notice);
        } else if (feed.needsLoad() || !canFollow(logged, notice)) {
            LoadCause cause =
                    cascade ? LoadCause.CASCADE : logged.replacesPartition() ? LoadCause.PARTITION : LoadCause.COLUMNS;
            boolean goesOn = notice.schema().placement().keepsRows();
            known.lacksLoad(logged, cause, goesOn ? AwaitedLoad.Handling.DELIVERED : AwaitedLoad.Handling.STALE);
            return goesOn ? notice : staleInPlaceOf(logged, notice);
        } else if (notice.kind() == TableNotice.Kind.CANCELLED) {
            known.lacksLoad(logged, LoadCause.CANCELLED, AwaitedLoad.Handling.STALE);
        }
        return notice;
    }

    private boolean canFollow(TableNotice logged, TableNotice notice) {
        boolean isAsked = logged.replacesPartition()
                || (needs.kind().keepsCopy()
                        && (notice.kind() == TableNotice.Kind.SCHEMA
                                || (notice.kind() == TableNotice.Kind.CASCADE && needs.handlesCascades())));
        return !isAsked
                || (notice.bounds().in(notice.schema()).isPresent()
                        && needs.follows().test(notice));
    }

    /** For a merged table, the stale notice covers only the rows of one source table. */
    private static TableNotice staleInPlaceOf(TableNotice logged, TableNotice notice) {
        List<Bounds.Condition> conditions = notice.bounds().conditions();
        String what = logged.kind() == TableNotice.Kind.CASCADE
                ? "a cascade has changed rows"
                : logged.replacesPartition() ? "a partition has changed" : "its columns have changed";
        return new TableNotice(
                notice.position(),
                notice.committedAt(),
                TableNotice.Kind.STALE,
                Row.empty(notice.schema()),
                what + ", and this consumer needs a load of the whole table",
                new Bounds(conditions.subList(
                        0, conditions.size() - logged.bounds().conditions().size())),
                TableNotice.Span.ONE_TRANSACTION);
    }
}
