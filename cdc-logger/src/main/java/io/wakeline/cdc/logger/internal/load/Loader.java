package io.wakeline.cdc.logger.internal.load;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.logger.Audience;
import io.wakeline.cdc.logger.LoadCause;
import io.wakeline.cdc.logger.LoadCursor;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.logger.TableLoad;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.logger.internal.tables.Route;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.SourceSession;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Owns every load of one session, whatever the source and whether there is a log or not. All changes pass through it, since
 * a load decides who gets them. It belongs to the capture thread.
 */
public final class Loader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Loader.class);

    private final SourceSession session;
    private final EntryWriter out;
    private final Schedule schedule;
    private final Pace pace;
    private final ChangeRouter router;
    private final Map<TableName, RowSpool> spools = new HashMap<>();
    private final @Nullable ChunkedLoads chunked;
    private final StoreLoads fromStore;

    // For a source that loads whole tables in one transaction, while its stream waits.
    private final Set<TableName> begun = new LinkedHashSet<>();
    private final Backoff wholeBackoff = new Backoff();
    private SourceSession.@Nullable Load whole;
    private Deadline nextWhole = Deadline.now();

    /** The supplier says whether anybody is waiting for the loads to end. */
    public Loader(
            SourceSession session, EntryWriter out, LoadSettings settings, Schedule schedule, BooleanSupplier awaited) {
        this.session = session;
        this.out = out;
        this.schedule = schedule;
        Optional<ChunkReader> reader = session.chunks();
        this.pace = new Pace(out.journal(), settings);
        this.fromStore = new StoreLoads(out, settings, pace);
        out.wholeRows().keepAliveBy(session::keepAlive);
        this.router = new ChangeRouter(out, reader, spools, pace);
        this.chunked = reader.map(source -> new ChunkedLoads(out, source, settings, schedule, pace, awaited, spools))
                .orElse(null);
    }

    /** Takes the tables that need a load and can have one, as a survey has just found them. */
    public void plan(Set<TableName> tables) {
        List<TableName> added = schedule.plan(tables).stream()
                .filter(table -> !out.tables().registrations().hasOnlyEvents(table))
                .toList();
        if (!added.isEmpty()) {
            LOG.info("Loading {}", added.size() <= 5 ? added : added.size() + " tables");
        }
        fromStore.plan();
        if (tables.isEmpty()) {
            pace.rest();
            wholeBackoff.reset();
            nextWhole = Deadline.now();
        } else if (chunked == null && nextWhole.passed()) {
            out.journal().submit();
            // Such a source may be unable to load some tables without the rest.
            whole = session.load(Stream.concat(
                            tables.stream(),
                            out.tables().all().stream()
                                    .filter(table -> !table.stale())
                                    .map(LoggedTable::name)
                                    .filter(out.tables().registrations()::hasOnlyEvents))
                    .collect(Collectors.toSet()));
        }
    }

    public boolean isOutstanding() {
        return !schedule.tables().isEmpty() || fromStore.isOutstanding();
    }

    /** Whether a survey may get a load going that cannot go on as it is. */
    public boolean isHeldUp() {
        return !schedule.tables().isEmpty() && (chunked == null ? nextWhole.passed() : schedule.hasObstacles());
    }

    public List<LoadStatus> status() {
        return Stream.concat(schedule.status().stream(), fromStore.status()).toList();
    }

    /** Whether {@link #stepWhole} has to be called in place of the stream. */
    public boolean holdsStream() {
        return whole != null;
    }

    public void stepWhole(ChangeWriter writer) {
        if (!requireNonNull(whole).step(writer)) {
            whole = null;
            // If the load was given up, or a table is stale again at once, the stream gets a turn first.
            nextWhole = Deadline.after(wholeBackoff.next());
            schedule.plan(schedule.tables().stream()
                    .filter(table -> schedule.due(table).isPresent())
                    .collect(Collectors.toSet()));
        }
    }

    /** Does what is due, between transactions. */
    public void advance() {
        if (chunked != null) {
            chunked.advance();
        }
        fromStore.advance();
    }

    /** Lets go of the source while capture is paused. */
    public void pause() {
        if (chunked != null) {
            chunked.postpone(table -> true, "capture is paused");
        }
    }

    public void change(SourceChange change) {
        if (chunked != null) {
            chunked.observe(change);
        }
        router.add(change);
    }

    /** Writes the changes that it has held back. It has to come before anything else is written. */
    public void flush() {
        router.flush();
    }

    public void marker(long id, Instant time) {
        requireNonNull(chunked, "Only a source that reads chunks has markers").marker(id, time);
    }

    /** The source says that a table's whole content follows in this transaction. */
    public void beginWhole(TableSchema schema) {
        if (chunked != null) {
            chunked.postpone(schema.table()::equals, "it was made anew");
        }
        TableLoad load =
                DueLoad.forAll(LoadCause.NEW_TABLE, "", Audience.EVERYONE).at(new LoadCursor.End(), 0);
        if (out.tables().registrations().hasOnlyEvents(schema.table())) {
            out.tables().adopt(schema);
        } else if (new LoadWriter(out)
                        .begin(schema, out.wholeRows().settle(schema, load), TableNotice.Span.ONE_TRANSACTION)
                != null) {
            begun.add(schema.table());
        }
    }

    public void wholeRow(Row row) {
        Route route = out.tables().route(row.schema());
        if (route != null && !route.table().schema().eventsOnly()) {
            new LoadWriter(out).rowsOf(route.table().name()).accept(route.logged(row));
        }
    }

    public void beforeCommit() {
        router.flush();
        if (!begun.isEmpty()) {
            begun.stream()
                    .map(table -> requireNonNull(out.tables().find(table)))
                    .filter(LoggedTable::isBeingCompared)
                    .forEach(table -> out.wholeRows().changelog(table).sweep());
            begun.forEach(table -> out.tables().endLoad(table, TableNotice.Span.ONE_TRANSACTION));
            begun.clear();
        }
    }

    /** What has taken in the open transaction's changes cannot give them back. */
    public void beforeRollback() {
        router.clear();
        begun.clear();
        dropSpools();
        if (chunked != null) {
            chunked.postpone(table -> true, "the source has rolled a transaction back");
        }
    }

    /** The session has to be closed first. */
    @Override
    public void close() {
        try (chunked) {
            dropSpools();
        }
    }

    private void dropSpools() {
        spools.values().forEach(RowSpool::close);
        spools.clear();
    }
}
