package io.wakeline.cdc.logger.internal.load;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Futures;
import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.internal.rows.KeptTable;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.logger.internal.tables.Route;
import io.wakeline.cdc.logger.internal.tables.WholeRows;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoadCursor;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoad;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads chunks from the source on the load thread, one reading at a time, and writes each chunk where its marker
 * appears in the stream. Every chunk is its own transaction, which also advances the load's cursor. This class does
 * nothing if the source cannot read chunks.
 */
public final class ChunkedLoads implements Loads, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ChunkedLoads.class);

    /** The longest that writing ready chunks may delay the stream. */
    private static final Duration SLICE = Duration.ofMillis(50);

    private record Reading(long marker, Map<TableName, ChunkBuffer> chunks, Future<Boolean> marked, Thread thread) {}

    private final Journal journal;
    private final EntryWriter out;
    private final CapturedTables tables;
    private final WholeRows wholeRows;
    private final LoadWriter writer;
    private final Optional<ChunkReader> reader;
    private final LoadSettings settings;
    private final Schedule schedule;
    private final Pace pace;
    private final Map<TableName, RowSpool> spools = new HashMap<>();

    /** How far each comparison's final sweep has come through the store. After a restart, the sweep starts over. */
    private final Map<TableName, String> swept = new HashMap<>();

    private @Nullable Reading reading;
    private Deadline nextLook = Deadline.now();
    private long markers;

    public ChunkedLoads(
            Journal journal,
            EntryWriter out,
            CapturedTables tables,
            WholeRows wholeRows,
            LoadWriter writer,
            Optional<ChunkReader> reader,
            LoadSettings settings,
            Schedule schedule,
            Pace pace) {
        this.journal = journal;
        this.out = out;
        this.tables = tables;
        this.wholeRows = wholeRows;
        this.writer = writer;
        this.reader = reader;
        this.settings = settings;
        this.schedule = schedule;
        this.pace = pace;
    }

    boolean isSupported() {
        return reader.isPresent();
    }

    @Override
    public boolean isOutstanding() {
        return !schedule.tables().isEmpty();
    }

    @Override
    public boolean isBlocked() {
        return isOutstanding() && schedule.hasObstacles();
    }

    @Override
    public List<LoadStatus> status() {
        return schedule.status();
    }

    @Override
    public void advance() {
        Reading last = reading;
        if (last != null && last.marked().isDone() && !awaitEnd(last)) {
            reading = null;
            last.chunks().values().forEach(this::release);
        }
        if (reading == null && (!schedule.tables().isEmpty() || !spools.isEmpty()) && nextLook.passed()) {
            List.copyOf(spools.keySet()).stream()
                    .filter(table -> schedule.due(table)
                            .filter(load -> load.cursor() instanceof LoadCursor.Spooled)
                            .isEmpty())
                    .forEach(table -> requireNonNull(spools.remove(table)).close());
            for (Deadline slice = Deadline.after(SLICE); takeTurn() && reading == null && !slice.passed(); ) {
                // Each turn writes a chunk that needed no reading.
            }
            nextLook = Deadline.after(LoadSettings.LOOK_INTERVAL);
        }
    }

    void observe(SourceChange change) {
        ChunkBuffer chunk =
                reading == null ? null : reading.chunks().get(change.schema().table());
        if (chunk != null) {
            chunk.observe(change);
        }
    }

    /** The rows that the load of a table with no key has yet to write. */
    @Nullable
    RowSpool spool(TableName table) {
        return spools.get(table);
    }

    /** The keys that lie at or before a cursor. Empty if the source cannot say. */
    Optional<Set<Row>> atOrBefore(Set<Row> keys, LoadCursor.Key cursor) {
        return reader.flatMap(source -> ChunkPatch.atOrBefore(source, cursor.order(), keys, cursor.last()));
    }

    /** Drops the spools and chunks, because the open transaction's changes cannot be removed from them. */
    public void beforeRollback() {
        spools.values().forEach(RowSpool::close);
        spools.clear();
        postpone(table -> true, "the source has rolled a transaction back");
    }

    /** Abandons the chunks being read from these tables, which releases the lock at the source. */
    public void postpone(Predicate<TableName> which, String reason) {
        if (reading != null) {
            Maps.filterKeys(reading.chunks(), which::test).values().forEach(chunk -> chunk.postpone(reason));
        }
    }

    public void marker(long id, Instant time) {
        ChunkReader source = requireNonNull(reader.orElse(null), "Only a source that reads chunks has markers");
        Reading arrived = reading;
        if (arrived == null || arrived.marker() != id) {
            return;
        }
        boolean marked = awaitEnd(arrived);
        reading = null;
        List<ChunkBuffer> chunks = List.copyOf(arrived.chunks().values());
        try {
            for (ChunkBuffer chunk : chunks) {
                if (marked) {
                    chunk.requireAdvance(source);
                }
                schedule.read(chunk);
                if (marked) {
                    write(chunk, time, chunks.size() == 1 ? this::readAhead : () -> {});
                }
            }
        } finally {
            chunks.forEach(ChunkBuffer::close);
        }
        nextLook = Deadline.now();
        advance();
    }

    /** Close the session first, which aborts any reading in progress. */
    @Override
    public void close() {
        try {
            spools.values().forEach(RowSpool::close);
        } finally {
            postpone(table -> true, "capture has stopped");
            if (reading != null) {
                Threads.awaitEnd(reading.thread(), Deadline.never());
                reading.chunks().values().forEach(ChunkBuffer::close);
            }
        }
    }

    /** Returns whether anything was done. */
    private boolean takeTurn() {
        Map<TableName, TableLoad> next = schedule.next();
        if (next.isEmpty()) {
            return false;
        }
        TableName first = next.keySet().iterator().next();
        TableLoad load = requireNonNull(next.get(first));
        if (load.cursor() instanceof LoadCursor.End && tables.require(first).isBeingCompared()) {
            return sweep(first, load);
        } else if (load.cursor() instanceof LoadCursor.End) {
            end(first, load);
        } else if (load.cursor() instanceof LoadCursor.Spooled) {
            return unspool(first, load);
        } else if (pace.tryTurn()) {
            read(next);
        }
        return load.cursor() instanceof LoadCursor.End || reading != null;
    }

    /** Starts reading the next chunk while the current chunk's rows are written. */
    private void readAhead() {
        Map<TableName, TableLoad> next = schedule.next();
        if (next.size() == 1 && next.values().iterator().next().cursor() instanceof LoadCursor.Key && pace.tryTurn()) {
            read(next);
        }
    }

    private void read(Map<TableName, TableLoad> loads) {
        ChunkBuffer.Terms terms = new ChunkBuffer.Terms(
                settings,
                journal.folder(),
                new AtomicLong(),
                loads.size() == 1 && loads.keySet().stream().allMatch(schedule::hasRoomFor));
        Map<TableName, ChunkBuffer> chunks = new LinkedHashMap<>();
        loads.forEach((table, load) -> tables.registrations()
                .admit(table)
                .ifPresent(admission -> chunks.put(
                        table,
                        new ChunkBuffer(table, load, admission, tables.find(table), schedule.rowSize(table), terms))));
        if (chunks.isEmpty()) {
            return;
        }
        ChunkReader.Reading work = reader.orElseThrow().prepare(++markers, List.copyOf(chunks.values()));
        FutureTask<Boolean> marked = new FutureTask<>(work::read);
        reading = new Reading(markers, chunks, marked, Threads.create("load-" + journal.log(), marked));
        reading.thread().start();
    }

    /**
     * Waits for a reading, and returns whether its marker was committed. Losing only the load's connection does not
     * stop the stream.
     */
    private boolean awaitEnd(Reading ended) {
        Threads.awaitEnd(ended.thread(), Deadline.never());
        try {
            return Boolean.TRUE.equals(Futures.getDone(ended.marked()));
        } catch (ExecutionException failure) {
            if (!(failure.getCause() instanceof RetryableException lost)) {
                throw Threads.failure("A load", requireNonNull(failure.getCause()));
            }
            LOG.warn("A load has to wait. {}", lost.getMessage());
            ended.chunks().values().forEach(chunk -> chunk.postpone(String.valueOf(lost.getMessage())));
            return false;
        }
    }

    private void release(ChunkBuffer chunk) {
        schedule.read(chunk);
        chunk.close();
    }

    private void write(ChunkBuffer chunk, Instant time, Runnable beforeRows) {
        TableName table = chunk.table();
        TableLoad due = schedule.due(table).orElse(null);
        if (due != null && chunk.isMisordered() && due.cursor() instanceof LoadCursor.Key) {
            restart(table, due);
        } else if (due != null
                && chunk.completes(due, tables.registrations().admit(table))
                && (!chunk.isLarge() || schedule.hasRoomFor(table))) {
            TableLoad load = chunk.estimate() > 0 ? due.withEstimate(chunk.estimate()) : due;
            if (chunk.hasOnlyEvents()) {
                tables.adopt(chunk.schema());
                tables.commit();
                schedule.ended(table, load);
            } else if (chunk.wantsNoRows()) {
                writeEmpty(chunk.schema(), load, time);
            } else if (chunk.order().isEmpty()) {
                beginSpooled(chunk, load, time);
            } else {
                chunk.patched(load.cursor(), reader.orElseThrow())
                        .ifPresent(patched -> write(chunk.schema(), load, patched, time, beforeRows));
            }
        }
    }

    private void write(TableSchema schema, TableLoad due, ChunkPatch.Result chunk, Instant time, Runnable beforeRows) {
        boolean first = due.cursor() instanceof LoadCursor.Start;
        out.begin(time);
        TableLoad load = first ? wholeRows.settle(schema, due) : due;
        TableNotice.Span span = first && chunk.cursor() instanceof LoadCursor.End && !load.isForStore()
                ? TableNotice.Span.ONE_TRANSACTION
                : TableNotice.Span.CHUNKS;
        Route route = first ? begin(schema, load, span) : tables.route(schema);
        if (route != null) {
            tables.moveLoad(schema.table(), load.at(chunk.cursor(), chunk.rows().size()));
            pace.wrote(chunk.rows().size(), span);
            beforeRows.run();
            Consumer<Row> rows = writer.rowsOf(schema.table());
            chunk.rows().forEach(row -> rows.accept(route.logged(row)));
            endIfWhole(schema.table(), load, span);
        }
        tables.commit();
    }

    /** If a user has asked for the table's rows since the chunk was read, it is read again. */
    private void writeEmpty(TableSchema schema, TableLoad load, Instant time) {
        if (settings.leavesOutRows(load)) {
            write(schema, load, new ChunkPatch.Result(List.of(), new LoadCursor.End()), time, () -> {});
        }
    }

    private void beginSpooled(ChunkBuffer chunk, TableLoad due, Instant time) {
        TableName table = chunk.table();
        RowSpool spool = chunk.takeSpool();
        Optional.ofNullable(spools.put(table, spool)).ifPresent(RowSpool::close);

        out.begin(time);
        TableLoad load = wholeRows.settle(chunk.schema(), due);
        TableNotice.Span span =
                spool.isLarge() || load.isForStore() ? TableNotice.Span.CHUNKS : TableNotice.Span.ONE_TRANSACTION;
        Route route = begin(chunk.schema(), load, span);
        if (route != null) {
            tables.moveLoad(table, load.at(new LoadCursor.Spooled(), 0));
            if (!spool.isLarge()) {
                writeSpooled(route.table(), load, spool, span);
            }
        }
        tables.commit();
    }

    /**
     * Writes the next chunk of a table with no key, or does some of the work for that. Returns whether it did either.
     */
    private boolean unspool(TableName table, TableLoad load) {
        RowSpool spool = spools.get(table);
        LoggedTable logged = tables.require(table);
        if (spool == null || !spool.fits(logged.schema())) {
            restart(table, load);
            return true;
        }
        schedule.moveToBackOfQueue(table);
        if (!spool.prepare()) {
            return true;
        } else if (!pace.tryTurn()) {
            return false;
        }
        writeSpooled(logged, load, spool, TableNotice.Span.CHUNKS);
        tables.commit();
        return true;
    }

    private void writeSpooled(LoggedTable logged, TableLoad load, RowSpool spool, TableNotice.Span span) {
        TableName table = logged.name();
        Map<Row, Integer> rows = spool.take();
        if (rows.values().stream().anyMatch(count -> count < 0)) {
            tables.markStale(table, LoadCause.SOURCE, "the stream has changed a row that its snapshot does not have");
            return;
        }
        long total = rows.values().stream().mapToLong(Integer::longValue).sum();
        tables.moveLoad(table, load.at(spool.isEmpty() ? new LoadCursor.End() : new LoadCursor.Spooled(), total));
        if (total > 0) {
            pace.wrote(total, span);
        }
        Consumer<Row> loaded = writer.rowsOf(table);
        rows.forEach((row, count) -> IntStream.range(0, count).forEach(copy -> loaded.accept(row.as(logged.schema()))));
        endIfWhole(table, load, span);
    }

    private @Nullable Route begin(TableSchema schema, TableLoad load, TableNotice.Span span) {
        Route route = writer.begin(schema, load, span);
        if (route != null) {
            schedule.begun(schema.table());
            swept.remove(schema.table());
        }
        return route;
    }

    private void endIfWhole(TableName table, TableLoad load, TableNotice.Span span) {
        if (span == TableNotice.Span.ONE_TRANSACTION) {
            tables.endLoad(table, span);
            schedule.ended(table, load);
        }
    }

    /**
     * Deletes one page of the rows that a comparison did not find, or ends the comparison. Returns whether it did
     * either.
     */
    private boolean sweep(TableName table, TableLoad load) {
        KeptTable.Page page =
                wholeRows.kept(table).orElseThrow().after(swept.getOrDefault(table, ""), settings.rowsPerChunk());
        if (page.rows().isEmpty()) {
            end(table, load);
        } else if (pace.tryTurn()) {
            long deleted = wholeRows.changelog(tables.require(table)).sweep(page, load.bounds());
            pace.wrote(deleted, deleted == 0 ? TableNotice.Span.ONE_TRANSACTION : TableNotice.Span.CHUNKS);
            tables.commit();
            swept.put(table, page.last());
            schedule.moveToBackOfQueue(table);
        } else {
            return false;
        }
        return true;
    }

    /** The end has a transaction of its own, so that a target can commit every row before it shows them. */
    private void end(TableName table, TableLoad load) {
        tables.endLoad(table, TableNotice.Span.CHUNKS);
        tables.commit();
        schedule.ended(table, load);
        LOG.info("Loaded {} rows of {}", load.rows(), table);
    }

    private void restart(TableName table, TableLoad load) {
        LOG.info("The load of {} starts again, because its position in the table was lost", table);
        tables.moveLoad(table, load.restarted());
        tables.commit();
    }
}
