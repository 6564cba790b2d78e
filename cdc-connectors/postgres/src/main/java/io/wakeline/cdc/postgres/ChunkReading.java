package io.wakeline.cdc.postgres;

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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Reads some chunks in one transaction, on the load thread. It locks their tables if they are free, takes its snapshot, and
 * commits the marker while it still has the locks. So no table is altered or truncated between the snapshot and the marker.
 */
final class ChunkReading {
    /** A table is locked, gone or forbidden by now. The next survey sorts that out. */
    private static final Set<String> TRY_LATER =
            Set.of(Database.LOCK_TIMEOUT, Database.DEADLOCK, "42P01", "3F000", "42501");

    /** An index can be locked by itself. A sort would read the whole rest of the table for each chunk. */
    private static final String SETTINGS =
            "select set_config('lock_timeout', '1ms', true), set_config('enable_sort', 'off', true)";

    /** Past this, breaking the connection is cheaper than reading rows that nobody wants. */
    private static final long MAX_SKIPPED = 16 << 20;

    private static final Pattern ROWS = Pattern.compile(" rows=(\\d+) ");

    /** The connection is in no state to go on. */
    private static final class Abandoned extends RuntimeException {}

    private final Database database;
    private final CatalogReader catalog;
    private final Setbacks setbacks;

    ChunkReading(Database database, CatalogReader catalog, Setbacks setbacks) {
        this.database = database;
        this.catalog = catalog;
        this.setbacks = setbacks;
    }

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
        database.execute(SETTINGS);
        Visibility snapshot = Visibility.now(database);
        Map<TableName, CatalogTable> tables =
                catalog.readOids(locked.stream().map(job -> job.surveyed.oid()).toList());
        for (ChunkJob job : locked) {
            CatalogTable table = tables.get(job.surveyed.name());
            if (table == null
                    || table.shape().oid() != job.surveyed.oid()
                    || !table.shape().membership().equals(job.surveyed.membership())) {
                job.chunk.postpone("it has changed since it was last checked");
                continue;
            }
            job.found = table;
            if (job.chunk.isWanted() && !tryToFill(job, table.shape(), snapshot)) {
                return Outcome.ABANDONED;
            }
        }
        database.query(
                "select pg_logical_emit_message(true, ?::text, ?::text)",
                row -> true,
                markerPrefix,
                Long.toString(marker));
        database.end("commit");
        return Outcome.MARKED;
    }

    /** Begins the transaction, unless no table is free. */
    private List<ChunkJob> lockFree(List<ChunkJob> jobs) {
        if (jobs.isEmpty() || tryLock(jobs)) {
            return jobs;
        }
        List<ChunkJob> free = new ArrayList<>();
        for (ChunkJob job : jobs) {
            if (jobs.size() > 1 && tryLock(List.of(job))) {
                database.end("rollback");
                free.add(job);
            } else {
                job.chunk.postpone("it is locked, as by a migration");
            }
        }
        return free.size() < jobs.size() ? lockFree(free) : List.of();
    }

    /** LOCK takes no snapshot. One from before it could show a table that has been rewritten since as empty. */
    private boolean tryLock(List<ChunkJob> jobs) {
        try {
            database.begin("begin isolation level repeatable read read write; lock table "
                    + jobs.stream().map(ChunkJob::rows).collect(Collectors.joining(", "))
                    + " in access share mode nowait");
            return true;
        } catch (WakelineException failure) {
            if (!TRY_LATER.contains(Database.stateOf(failure))) {
                throw failure;
            }
            database.end("rollback");
            return false;
        }
    }

    /** A table that cannot be read is set aside, and the others are asked for again. */
    private boolean tryToFill(ChunkJob job, TableShape shape, Visibility snapshot) {
        try {
            fill(job, shape, snapshot);
            return true;
        } catch (Abandoned tooMuch) {
            // The chunk has learnt how large the rows are.
            return false;
        } catch (RuntimeException failure) {
            if (TRY_LATER.contains(Database.stateOf(failure))) {
                job.chunk.postpone("it is locked, as by a migration");
            } else if (failure instanceof RetryableException || failure.getCause() instanceof IOException) {
                throw failure;
            } else {
                // Only the server's own message is sure to show no value.
                setAside(
                        job,
                        Database.stateOf(failure).isEmpty()
                                ? "has a row that cannot be decoded."
                                : "cannot be read. " + failure.getMessage());
            }
            return false;
        }
    }

    private void setAside(ChunkJob job, String finding) {
        setbacks.add(job.surveyed.name(), finding);
        job.chunk.postpone("it " + finding);
    }

    private void fill(ChunkJob job, TableShape shape, Visibility snapshot) {
        Chunk chunk = job.chunk;
        TableSchema schema = shape.schema(job.idOffset);
        Optional<KeyOrder> order = SortKey.orderOf(database, shape, schema);
        Optional<Bounds> bounds = chunk.bounds().in(schema);
        if (bounds.isEmpty()) {
            chunk.postpone("it is no longer partitioned as it was");
        } else if (chunk.start(schema, order, snapshot::sees)) {
            String from = "from " + job.rows() + " where " + PartitionBounds.sql(bounds.get());
            if (order.isEmpty()) {
                copy(schema, from, chunk::add);
            } else if (shape.isKeyedByPartitions() && hasNullKey(order.get(), from)) {
                setAside(
                        job,
                        "has rows with NULL in the columns that its partitions' keys are made of. Give it a primary key.");
            } else {
                copyInOrder(chunk, schema, SortKey.of(database, order.get()), from);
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

    /** Returns how many rows there were, unless some were not wanted. */
    private OptionalLong copy(TableSchema schema, String from, Predicate<Row> out) {
        CopyReader rows = new CopyReader(database, schema, from);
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

    /** Only a partition with no key of its own can have one, and no comparison would find its row. */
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
