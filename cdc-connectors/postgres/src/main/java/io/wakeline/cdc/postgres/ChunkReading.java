package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.Chunk;
import io.wakeline.cdc.spi.KeyOrder;
import io.wakeline.cdc.spi.RetryableException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads a set of chunks in one transaction, on the load thread. It locks their tables without waiting, takes its
 * snapshot, and commits the marker while it still holds the locks. So no table is altered or truncated between the
 * snapshot and the marker.
 */
final class ChunkReading {
    private static final Set<String> LOCKED = Set.of(ServerErrors.LOCK_TIMEOUT, ServerErrors.DEADLOCK);

    /** SQLSTATEs of a table that was dropped, replaced or made inaccessible. The next survey handles those. */
    private static final Set<String> CHANGED = Set.of("42P01", "3F000", "42809", ServerErrors.FORBIDDEN);

    /**
     * The lock timeout is needed because an index can be locked apart from its table. Sorting is off because it would
     * read the rest of the table for each chunk. If we go silent, between statements or while rows are sent, the server
     * must free the locks after the same timeout that ends the stream.
     */
    private static final String SETTINGS = """
            select set_config('lock_timeout', '1ms', true), set_config('enable_sort', 'off', true),
                set_config('idle_in_transaction_session_timeout', current_setting('wal_sender_timeout'), true),
                set_config('tcp_user_timeout', current_setting('wal_sender_timeout'), true)""";

    /** Beyond this many bytes, closing the connection is cheaper than reading unwanted rows. */
    private static final long MAX_SKIPPED = 16 << 20;

    /** A value that changes with the table's columns, indexes and storage. Surveys detect all other changes later. */
    private static final String VERSION = """
            select concat_ws(' ', oid, xmin, relfilenode, (select array_agg(xmin order by attnum) from pg_attribute where attrelid = c.oid),
                (select array_agg(indexrelid || ':' || xmin order by indexrelid) from pg_index where indrelid = c.oid))
            from pg_class c where oid = ?::regclass""";

    private static final Pattern ROWS = Pattern.compile(" rows=(\\d+) ");

    /** The connection cannot be used any more. */
    private static final class Abandoned extends RuntimeException {}

    private final Database database;
    private final CatalogReader catalog;
    private final String marking;

    ChunkReading(Database database, CatalogReader catalog, String marking) {
        this.marking = marking;
        this.database = database;
        this.catalog = catalog;
    }

    /** The catalog details needed to read a chunk. Later chunks reuse them while the table's version is unchanged. */
    record Plan(String version, TableShape shape, TableSchema schema, Optional<SortKey> key) {}

    /** How a reading ends. */
    enum Outcome {
        MARKED,
        NOTHING_READ,
        /** Its connection has to be closed. */
        ABANDONED
    }

    Outcome read(List<ChunkJob> jobs, String markerPrefix, long marker) {
        List<ChunkJob> locked = lockFree(jobs);
        if (locked.isEmpty()) {
            return Outcome.NOTHING_READ;
        }
        database.execute(SETTINGS + ", " + marking);
        Visibility snapshot = Visibility.now(database);
        ChunkJob first = locked.get(0);
        Plan earlier = first.plan;
        boolean goesOn =
                locked.size() == 1 && earlier != null && earlier.version().equals(versionOf(first));
        if (!(goesOn ? tryToFill(first, () -> requireNonNull(earlier), snapshot) : tryToFillAll(locked, snapshot))) {
            return Outcome.ABANDONED;
        }
        database.query(
                "select pg_logical_emit_message(true, ?::text, ?::text)",
                row -> true,
                markerPrefix,
                Long.toString(marker));
        database.end("commit");
        return Outcome.MARKED;
    }

    private boolean tryToFillAll(List<ChunkJob> jobs, Visibility snapshot) {
        Map<TableName, CatalogTable> tables =
                catalog.readOids(jobs.stream().map(job -> job.surveyed.oid()).toList());
        for (ChunkJob job : jobs) {
            CatalogTable table = tables.get(job.surveyed.name());
            job.plan = null;
            if (table == null
                    || table.shape().oid() != job.surveyed.oid()
                    || !table.shape().membership().equals(job.surveyed.membership())) {
                job.chunk.postpone("it has changed since it was last checked");
                continue;
            }
            job.found = table;
            if (job.chunk.isWanted() && !tryToFill(job, () -> plan(job, table.shape()), snapshot)) {
                return false;
            }
        }
        return true;
    }

    private Plan plan(ChunkJob job, TableShape shape) {
        TableSchema schema = shape.schema(job.idOffset);
        Plan plan = new Plan(
                versionOf(job),
                shape,
                schema,
                SortKey.orderOf(database, shape, schema).map(order -> SortKey.of(database, order)));
        job.plan = plan;
        return plan;
    }

    private String versionOf(ChunkJob job) {
        return database.queryOne(VERSION, row -> row.getString(1), Database.quote(job.surveyed.name()));
    }

    /**
     * Begins the transaction and returns the jobs whose tables it locked. If there are none, no transaction is open.
     */
    private List<ChunkJob> lockFree(List<ChunkJob> jobs) {
        WakelineException failure = jobs.isEmpty() ? null : tryLock(jobs);
        if (failure == null) {
            return jobs;
        } else if (jobs.size() == 1) {
            if (CHANGED.contains(ServerErrors.stateOf(failure))) {
                jobs.get(0).chunk.postpone("it has changed since it was last checked");
            } else {
                postponeOrFail(jobs.get(0).chunk, failure);
            }
            return List.of();
        }
        List<ChunkJob> free = new ArrayList<>();
        for (ChunkJob job : jobs) {
            if (!lockFree(List.of(job)).isEmpty()) {
                database.end("rollback");
                free.add(job);
            }
        }
        return lockFree(free.size() < jobs.size() ? free : free.subList(0, 1));
    }

    /**
     * Returns the failure, or null if the tables are locked. LOCK takes no snapshot, which matters: a snapshot from
     * before the lock could show a rewritten table as empty.
     */
    private @Nullable WakelineException tryLock(List<ChunkJob> jobs) {
        try {
            database.begin("begin isolation level repeatable read read write; lock table "
                    + jobs.stream().map(ChunkJob::rows).collect(Collectors.joining(", "))
                    + " in access share mode nowait");
            return null;
        } catch (WakelineException failure) {
            throwIfLost(failure);
            database.end("rollback");
            return failure;
        }
    }

    /** Returns false on failure. The chunks of the other tables are then requested again. */
    private boolean tryToFill(ChunkJob job, Supplier<Plan> plan, Visibility snapshot) {
        try {
            fill(job, plan.get(), snapshot);
            return true;
        } catch (Abandoned tooMuch) {
            // The chunk now knows how large the rows are.
            return false;
        } catch (RuntimeException failure) {
            throwIfLost(failure);
            if (job.found == null && !LOCKED.contains(ServerErrors.stateOf(failure))) {
                // The plan may name a type that has been renamed. The next attempt makes a new one.
                job.chunk.postpone("it has changed since its last chunk");
            } else {
                postponeOrFail(job.chunk, failure);
            }
            return false;
        }
    }

    private static void throwIfLost(RuntimeException failure) {
        if ((failure instanceof RetryableException && !LOCKED.contains(ServerErrors.stateOf(failure)))
                || failure.getCause() instanceof IOException) {
            throw failure;
        }
    }

    /**
     * Postpones or fails the chunk. Only the server's messages are quoted, since others might contain a row's value.
     */
    private static void postponeOrFail(Chunk chunk, RuntimeException failure) {
        String state = ServerErrors.stateOf(failure);
        if (LOCKED.contains(state)) {
            chunk.postpone("it is locked, as by a migration");
        } else if (state.isEmpty()) {
            chunk.fail("has a row that cannot be decoded.");
        } else {
            chunk.fail("cannot be read. " + failure.getMessage()
                    + (state.equals(ServerErrors.FORBIDDEN)
                            ? " To read it in the order of its key, the role also needs USAGE on the schemas of that key's types and collations."
                            : ""));
        }
    }

    private void fill(ChunkJob job, Plan plan, Visibility snapshot) {
        Chunk chunk = job.chunk;
        TableSchema schema = plan.schema();
        Optional<KeyOrder> order = plan.key().map(SortKey::order);
        Optional<Bounds> bounds = chunk.bounds().in(schema);
        if (bounds.isEmpty()) {
            chunk.postpone("it is no longer partitioned as it was");
        } else if (chunk.start(schema, order, snapshot::sees)) {
            String from = "from " + job.rows() + " where " + PartitionBounds.sql(bounds.get());
            if (order.isEmpty()) {
                copy(schema, from, chunk::add);
            } else if (plan.shape().isKeyedByPartitions() && hasNullKey(order.get(), from)) {
                chunk.fail(
                        "has rows with NULL in the columns that its partitions' keys are made of. Give it a primary key.");
            } else {
                copyInOrder(chunk, schema, plan.key().orElseThrow(), from);
            }
            chunk.finish(() -> estimate(from));
        }
    }

    private void copyInOrder(Chunk chunk, TableSchema schema, SortKey key, String from) {
        if (!chunk.keys().isEmpty()) {
            copy(schema, from + " and " + key.anyOf(chunk.keys()), row -> {
                chunk.addByKey(row);
                return true;
            });
        }
        long left = chunk.limit();
        for (Iterator<String> stretches =
                        chunk.after().map(key::after).orElse(List.of("true")).iterator();
                left > 0 && stretches.hasNext(); ) {
            left -= copy(
                            schema,
                            from + " and " + stretches.next() + " order by " + key.orderBy() + " fetch first " + left
                                    + " rows with ties",
                            chunk::add)
                    .orElse(left);
        }
    }

    /** Returns the number of rows, or empty if {@code out} refused one. */
    private OptionalLong copy(TableSchema schema, String from, Predicate<Row> out) {
        CopyReader rows = new CopyReader(database, schema, CopyReader.Form.BINARY, from);
        long count = 0;
        for (Row row = rows.next(); row != null; row = rows.next(), count++) {
            if (!out.test(row)) {
                if (!rows.skipRest(MAX_SKIPPED)) {
                    throw new Abandoned();
                }
                return OptionalLong.empty();
            }
        }
        return OptionalLong.of(count);
    }

    /** Only a partition with no key of its own can have a NULL key, and no comparison would find that row. */
    private boolean hasNullKey(KeyOrder order, String from) {
        String anyNull = order.key().columns().stream()
                .map(column -> Database.quote(column.name()) + " is null")
                .collect(Collectors.joining(" or "));
        return !database.query("select " + from + " and (" + anyNull + ") limit 1", row -> true)
                .isEmpty();
    }

    private long estimate(String from) {
        Matcher rows = ROWS.matcher(database.queryOne("explain select " + from, row -> row.getString(1)));
        return rows.find() ? Long.parseLong(rows.group(1)) : 0;
    }
}
