package io.wakeline.cdc.postgres;

import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Chunk;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.KeyOrder;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A session's chunk reader. It keeps its own connection while there is anything to read. */
final class PostgresChunks implements ChunkReader, AutoCloseable {
    private static final Duration LOOK_INTERVAL = Duration.ofMillis(200);

    /**
     * One read locks each table and partition, and their indexes. The server's lock table is limited, and shared by all
     * sessions.
     */
    private static final int RELATIONS_PER_READING = 64;

    private final Database database;
    private final Connections connections;
    private final LiveCatalog catalog;
    private final TableTracker tracker;
    private final VisibilityGate gate;

    private final String markerPrefix;
    private final Ownership ownership;

    /** For each table, the open transactions that wrote to it before it was published. */
    private final Map<TableName, Set<Integer>> earlyWriters = new HashMap<>();

    /** Before version 15: the partitions that each table had when the stream was last reopened for that table. */
    private final Map<TableName, Map<Long, TableShape.Partition>> streamKnows = new HashMap<>();

    /**
     * The plan of the last chunk, for each table that is loading. Partitioned tables have none, because a plan would
     * not notice a new partition.
     */
    private final Map<TableName, ChunkReading.Plan> plans = new ConcurrentHashMap<>();

    private final Map<String, SortKey> sortKeys = new HashMap<>();
    private Map<TableName, ChunkJob> jobs = Map.of();
    private long marker;
    private Deadline nextLook = Deadline.now();
    private boolean used;

    // Shared with the load thread.
    private volatile @Nullable Database reader;
    private volatile boolean reading;

    private volatile boolean brokenOff;
    private volatile boolean closed;

    PostgresChunks(
            Database database,
            Connections connections,
            LiveCatalog catalog,
            TableTracker tracker,
            VisibilityGate gate,
            String markerPrefix,
            Ownership ownership) {
        this.ownership = ownership;
        this.database = database;
        this.connections = connections;
        this.catalog = catalog;
        this.tracker = tracker;
        this.gate = gate;

        this.markerPrefix = markerPrefix;
        tracker.onUnaccounted(table -> Optional.ofNullable(jobs.get(table)).ifPresent(job -> job.overtaken = true));
    }

    @Override
    public Reading prepare(long nextMarker, List<Chunk> chunks) {
        List<ChunkJob> published = new ArrayList<>();
        long relations = 0;
        for (Chunk chunk : chunks) {
            CatalogTable table = catalog.view().tables().get(chunk.table());
            if (table == null || table.shape().membership().isEmpty()) {
                chunk.postpone("it is locked, as by an index build, and has yet to be published");
            } else if (gate.unconfirmed().isPresent()) {
                chunk.postpone("a commit from before the upgrade may still be waiting for a synchronous standby");
            } else if (published.isEmpty()
                    || relations + table.shape().relations().count() <= RELATIONS_PER_READING) {
                relations += table.shape().relations().count();
                ChunkJob job = tracker.jobFor(chunk, table.shape());
                job.plan = Optional.ofNullable(plans.get(chunk.table()))
                        .filter(plan ->
                                chunk.after().isPresent() && plan.shape().equals(job.known.shape()))
                        .orElse(null);
                published.add(job);
            }
        }
        List<ChunkJob> ready = withoutEarlyWriters(published);
        if (reader == null && !ready.isEmpty()) {
            // The server may not have noticed that an earlier reading's connection is lost, and still hold its locks.
            ownership.endOtherTransactions(database);
        }
        jobs = Maps.uniqueIndex(ready, job -> job.chunk.table());
        marker = nextMarker;
        nextLook = Deadline.after(LOOK_INTERVAL);
        used = true;
        brokenOff = false;
        tracker.names().extend();
        Function<Database, CatalogReader> catalogs = catalog.readers();
        return () -> !ready.isEmpty() && read(ready, catalogs, nextMarker);
    }

    /**
     * Postpones tables that have an open transaction from before they were published. Its changes would be neither in a
     * chunk nor in the stream.
     */
    private List<ChunkJob> withoutEarlyWriters(List<ChunkJob> all) {
        if (all.stream().allMatch(job -> job.known.isSettledIn(job.surveyed))) {
            return all;
        }
        SetMultimap<Long, Integer> writers =
                Locks.writers(database, all.stream().flatMap(job -> job.surveyed.relations()));
        List<ChunkJob> ready = new ArrayList<>();
        for (ChunkJob job : all) {
            Set<Integer> open = job.surveyed
                    .relations()
                    .flatMap(oid -> writers.get(oid).stream())
                    .collect(Collectors.toSet());
            if (job.known.isSettledIn(job.surveyed)
                    || earlyWriters
                            .merge(job.chunk.table(), open, (first, now) -> Set.copyOf(Sets.intersection(first, now)))
                            .isEmpty()) {
                ready.add(job);
            } else {
                job.chunk.postpone("a transaction that wrote to it before it was published is still open");
            }
        }
        return ready;
    }

    private boolean read(List<ChunkJob> ready, Function<Database, CatalogReader> catalogs, long id) {
        ChunkReading.Outcome outcome = ChunkReading.Outcome.ABANDONED;
        try {
            Database through = reader;
            if (through == null) {
                through = connections.connectForLoads();
                reader = through;
            }
            if (!closed) {
                reading = true;
                outcome = new ChunkReading(through, catalogs.apply(through), ownership.marking())
                        .read(ready, markerPrefix, id);
            }
        } catch (WakelineException failure) {
            if (!brokenOff && !closed) {
                throw failure;
            }
            ready.forEach(job -> job.chunk.postpone("it has given way to a migration"));
        } finally {
            reading = false;
            if (outcome == ChunkReading.Outcome.ABANDONED || brokenOff) {
                plans.clear();
                disconnect();
            }
        }
        return outcome == ChunkReading.Outcome.MARKED;
    }

    /**
     * Aborts a long read if a session is waiting for one of its locks, since all other sessions would queue behind that
     * one.
     */
    void giveWay() {
        if (reading && nextLook.passed()) {
            nextLook = Deadline.after(LOOK_INTERVAL);
            if (ownership.blocksOthers(database)) {
                breakOff();
            }
        }
    }

    /** Records each table as its chunk found it, inside the marker's transaction. */
    void reach(long reached, ChangeWriter out, TransactionReader stream) {
        if (reached != marker) {
            return;
        }
        for (ChunkJob job : jobs.values()) {
            CatalogTable table = job.found;
            boolean fits = table != null ? adopt(job, table, out, stream) : tracker.isAsKnown(job.known);
            if (!fits || job.overtaken) {
                job.chunk.postpone("it has changed while a chunk was read");
            } else if (job.plan != null && jobs.size() == 1 && !job.surveyed.partitioned()) {
                plans.put(job.chunk.table(), job.plan);
            }
        }
        jobs = Map.of();
    }

    /** Records the partitions that a new slot's stream knows: those that existed just before the slot was created. */
    void streamStartsWith(CatalogView view) {
        view.tables()
                .forEach((name, table) -> streamKnows.put(name, table.shape().partitions()));
    }

    /** Returns whether the chunk is consistent with the stream up to this point. */
    private boolean adopt(ChunkJob job, CatalogTable table, ChangeWriter out, TransactionReader stream) {
        TableShape shape = table.shape();
        boolean adopted = tracker.adopt(table, job.known, out);
        boolean missed = catalog.missesAttachments()
                && shape.partitioned()
                && !shape.partitions().equals(streamKnows.put(shape.name(), shape.partitions()));
        missed |= catalog.missesPublications() && !job.known.isSettledIn(shape);
        stream.describeAgain(shape.oid());
        if (missed) {
            stream.reopen();
        }
        if (adopted) {
            earlyWriters.remove(shape.name());
        }
        return adopted && !missed;
    }

    @Override
    public Optional<BitSet> atOrBefore(KeyOrder order, List<Row> keys, Row limit) {
        if (SortKey.isPlain(order)) {
            BitSet reached = new BitSet();
            IntStream.range(0, keys.size())
                    .filter(index -> SortKey.compare(keys.get(index), limit) <= 0)
                    .forEach(reached::set);
            return Optional.of(reached);
        }
        // The first attempt may use the old name of a type that has just been renamed.
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                return Optional.of(sortKeys.computeIfAbsent(order.rules(), rules -> SortKey.of(database, order))
                        .atOrBefore(database, keys, limit));
            } catch (RetryableException lost) {
                throw lost;
            } catch (WakelineException unknownTypeOrLabel) {
                sortKeys.remove(order.rules());
            }
        }
        return Optional.empty();
    }

    /** Closes the connection if nothing has been read since the last call. */
    void tidy() {
        if (!used && !reading) {
            plans.clear();
            disconnect();
        }
        used = false;
    }

    @Override
    public void close() {
        closed = true;
        if (reading) {
            breakOff();
        }
        disconnect();
    }

    private void breakOff() {
        brokenOff = true;
        Optional.ofNullable(reader).ifPresent(Database::abort);
    }

    private void disconnect() {
        try (Database open = reader) {
            reader = null;
        }
    }
}
