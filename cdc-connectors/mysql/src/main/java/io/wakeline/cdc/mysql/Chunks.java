package io.wakeline.cdc.mysql;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.EvictingQueue;
import com.google.common.collect.Maps;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Chunk;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.KeyOrder;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A session's chunk reader. A marker is a place in the binlog, so nothing is written at the source. */
final class Chunks implements ChunkReader, Transactions.Watcher, AutoCloseable {
    private static final int RECENT_XA = 64;
    private static final Duration LOCK_WATCH = Duration.ofMillis(250);

    private final Server server;
    private final TableTracker tracker;
    private final Charsets charsets;
    private final KeyLiterals literals;
    private final Map<TableName, ChunkJob> jobs = new HashMap<>();
    private final Queue<String> recentXa = EvictingQueue.create(RECENT_XA);
    private final Progress progress;
    private final String lockName;
    private AtomicLong firstXa = new AtomicLong(Long.MAX_VALUE);
    private long place;
    private long marker;
    private Deadline nextWatch = Deadline.now();

    // Shared with the load thread.
    private volatile @Nullable Link link;
    private volatile ChunkReading.@Nullable Window window;
    private volatile boolean reading;
    private volatile boolean closed;
    private volatile boolean gaveWay;

    Chunks(Server server, TableTracker tracker, Progress progress, Charsets charsets, KeyLiterals keys, LogId log) {
        this.literals = keys;
        this.lockName = "'wakeline_load_" + log + "'";
        this.server = server;
        this.tracker = tracker;
        this.progress = progress;
        this.charsets = charsets;
        tracker.onTouch(table -> Optional.ofNullable(jobs.get(table)).ifPresent(job -> {
            job.overtaken = true;
            job.chunk.postpone("it has changed while a chunk was read");
        }));
    }

    @Override
    public Reading prepare(long nextMarker, List<Chunk> chunks) {
        jobs.clear();
        for (Chunk chunk : chunks) {
            if (chunk.after().isEmpty() && tracker.isUnsurveyed(chunk.table())) {
                chunk.postpone("it has just been changed");
            } else {
                jobs.put(
                        chunk.table(),
                        new ChunkJob(chunk, tracker.known().of(chunk.table()), tracker.hasCascades(chunk.table())));
            }
        }
        marker = nextMarker;
        gaveWay = false;
        firstXa = new AtomicLong(Long.MAX_VALUE);
        List<ChunkJob> ready = chunks.stream()
                .map(chunk -> jobs.get(chunk.table()))
                .filter(Objects::nonNull)
                .toList();
        ChunkReading.Asked asked = new ChunkReading.Asked(place, progress.gtids(), Set.copyOf(recentXa));
        AtomicLong xa = firstXa;
        reading = !ready.isEmpty();
        nextWatch = Deadline.after(LOCK_WATCH);
        return () -> !ready.isEmpty() && read(ready, asked, xa);
    }

    @Override
    public Optional<BitSet> atOrBefore(KeyOrder order, List<Row> keys, Row limit) {
        TableName table = order.key().table();
        // While a first chunk is patched, its definition has just become the known one.
        KnownTables.Known known = tracker.known().of(table);
        return Optional.of(known.spec())
                .filter(spec -> !spec.key().isEmpty())
                .map(SortKey::of)
                .filter(key -> key.order().isSameAs(order))
                .flatMap(key -> key.atOrBefore(server.link(), keys, limit, known.cursors(), literals));
    }

    @Override
    public boolean changes(TableName table, long transaction) {
        ChunkJob job = jobs.isEmpty() ? null : jobs.get(table);
        ChunkReading.Window known = window;
        if (job != null
                && job.known.spec().key().isEmpty()
                && (known == null || transaction < known.marker())
                && (job.transactions.isEmpty() || job.transactions.get(job.transactions.size() - 1) != transaction)) {
            job.transactions.add(transaction);
        }
        return job != null && !job.overtaken;
    }

    /** The chunk may be patched with this row, whose table has no trusted definition until the chunk's marker. */
    @Override
    public void wrote(Row row) {
        ChunkJob job = jobs.get(row.schema().table());
        TableSpec found = job == null ? null : job.found;
        if (job != null && found != null) {
            job.holds(TextReferences.othersIn(row, found));
        }
    }

    @Override
    public void cascades(TableName parent, long transaction) {
        if (!jobs.isEmpty()) {
            Maps.filterKeys(jobs, tracker.cascades().below(parent)::contains)
                    .values()
                    .forEach(job -> job.lastCascade = transaction);
        }
    }

    @Override
    public void commitsXa(String xid, long transaction) {
        recentXa.add(xid);
        firstXa.accumulateAndGet(transaction, Math::min);
    }

    /** Whether a marker is pending, in which case the session should not wait long for the stream. */
    boolean isBusy() {
        return reading || window != null;
    }

    /**
     * Aborts a long read if a migration is waiting for it, since all other use of that table queues behind the
     * migration.
     */
    void giveWay() {
        if (reading && nextWatch.passed()) {
            nextWatch = Deadline.after(LOCK_WATCH);
            boolean awaited = waitingStatements().stream()
                    .flatMap(sql -> Statements.namesIn(new Tokens(Query.printed(sql))).stream())
                    .anyMatch(named -> jobs.keySet().stream()
                            .anyMatch(table -> table.name().equalsIgnoreCase(named.name())));
            if (awaited) {
                gaveWay = true;
                jobs.values().forEach(job -> job.chunk.postpone("it has given way to a migration"));
                disconnect();
            }
        }
    }

    /** On MySQL 9.6, information_schema.processlist fails if any session's statement has a character beyond utf8mb3. */
    private List<String> waitingStatements() {
        return server.link().rows("show full processlist").stream()
                .filter(row -> row.get(6).equals("Waiting for table metadata lock"))
                .map(row -> row.get(7))
                .toList();
    }

    /** Whether the stream has to wait, since it must not pass the snapshot of a table with cascades. */
    boolean holdsStream() {
        return reading && jobs.values().stream().anyMatch(ChunkJob::hasCascades);
    }

    /** Call it before and after each poll. Writes the marker once the stream has reached it. */
    boolean reach(Transactions stream, ChangeWriter out) {
        place = stream.place();
        ChunkReading.Window reached = window;
        if (reached == null || !stream.hasReached(reached.marker())) {
            return false;
        }
        window = null;
        for (ChunkJob job : List.copyOf(jobs.values())) {
            TableSpec found = job.found;
            if (found != null && !job.overtaken) {
                adopt(job, found, reached, out);
            }
        }
        jobs.clear();
        stream.commit(out);
        out.marker(marker, reached.time());
        return true;
    }

    /** Closes the connection if nothing is being read. */
    void tidy() {
        if (!isBusy()) {
            disconnect();
        }
    }

    @Override
    public void close() {
        closed = true;
        disconnect();
    }

    private void adopt(ChunkJob job, TableSpec found, ChunkReading.Window reached, ChangeWriter out) {
        KnownTables.Known known = tracker.known().of(found.name());
        long low = Math.min(reached.low(), firstXa.get());
        long high = firstXa.get() < reached.marker() ? reached.marker() : reached.high();
        if (known.trusted() && !known.spec().hasRowsOf(found)) {
            tracker.doubt(found.name(), TableTracker.DIFFERS_FROM_CATALOG, out);
        } else if (known.spec().columns().isEmpty()
                || job.lastCascade >= low
                || (found.key().isEmpty() && job.transactions.stream().anyMatch(id -> id >= low && id < high))) {
            job.chunk.postpone("it was written to just as its snapshot was taken");
        } else if (!known.trusted() && job.chunk.after().isPresent()) {
            tracker.doubt(found.name(), "its definition was lost during its load", out);
        } else {
            tracker.trust(found, reached.later());
            // The logger may not take the chunk, so the cursor is either where it was or at the chunk's end.
            KnownTables.Known trusted = tracker.known().of(found.name());
            tracker.known()
                    .put(trusted.withCursors(Stream.concat(job.cursor().stream(), job.last.stream())
                                    .toList())
                            .holding(trusted.references().afterChunk(requireNonNull(job.references.get()))));
        }
    }

    private boolean read(List<ChunkJob> ready, ChunkReading.Asked asked, AtomicLong xa) {
        boolean reusable = false;
        try {
            Link through = link;
            if (through == null) {
                through = server.newLink();
                link = through;
                endLostReading(through);
                through.execute("set session transaction isolation level repeatable read");
                // If we go silent, the server has to free the tables' locks by itself.
                long seconds = Math.max(1, server.settings().timeout().toSeconds());
                through.execute("set wait_timeout = " + seconds + ", net_write_timeout = " + seconds);
                through.execute(
                        server.flavor() == Flavor.MARIADB
                                ? "set lock_wait_timeout = 0, max_statement_time = 0"
                                : "set lock_wait_timeout = 1, max_execution_time = 0");
            }
            ChunkReading snapshot = new ChunkReading(server, through, charsets, literals, asked, xa);
            ChunkReading.Window found = closed ? null : snapshot.read(ready);
            reusable = snapshot.isLinkReusable() && !closed;
            window = found;
            return found != null;
        } catch (RetryableException lost) {
            if (gaveWay) {
                return false;
            }
            throw lost;
        } finally {
            if (!reusable) {
                disconnect();
            }
            reading = false;
        }
    }

    /** Kills the previous chunk connection, whose loss the server may not have noticed. A named lock identifies it. */
    private void endLostReading(Link through) {
        String holder = through.text("select is_used_lock(" + lockName + ")");
        try {
            if (!holder.isEmpty()) {
                through.execute("kill " + Long.parseLong(holder));
            }
        } catch (ServerRefusal goneOrAnotherUsers) {
            // The connection is gone, or is another user's and will time out.
        }
        through.execute("do get_lock(" + lockName + ", 1)");
    }

    private void disconnect() {
        try (Link open = link) {
            link = null;
        }
    }
}
