package io.wakeline.cdc.postgres;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceSession;
import java.io.IOException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One load: take a snapshot at a point of the stream, write the stream up to it, then write the rows. */
final class TableLoad implements SourceSession.Load, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TableLoad.class);
    /** A table is locked, gone or forbidden by now. The next survey sorts that out. */
    private static final Set<String> TRY_LATER =
            Set.of(Database.LOCK_TIMEOUT, Database.DEADLOCK, "42P01", "3F000", "42501");

    private final Database database;
    private final TransactionReader stream;
    private final TableTracker tracker;
    private final Setbacks setbacks;
    private final ArrayDeque<TableShape> tables = new ArrayDeque<>();
    private long point;
    private Instant time = Instant.EPOCH;
    private boolean begun;
    private @Nullable BooleanSupplier copy;

    /** Owns the connection. */
    TableLoad(Database database, TransactionReader stream, TableTracker tracker, Setbacks setbacks) {
        this.setbacks = setbacks;
        this.database = database;
        this.stream = stream;
        this.tracker = tracker;
    }

    /**
     * Called once the connection has its snapshot. A table that is rewritten after a snapshot reads as empty in it, so
     * each is locked, and then left out unless the snapshot still shows it as it is.
     */
    void prepare(long snapshotPoint, Set<TableName> wanted, LiveCatalog catalog) {
        point = snapshotPoint;
        tracker.names().extend();
        try {
            database.execute("lock table "
                    + wanted.stream().map(Database::quote).collect(Collectors.joining(", ")) + " in access share mode");
        } catch (WakelineException failure) {
            if (!TRY_LATER.contains(Database.stateOf(failure))) {
                throw failure;
            }
            LOG.warn("The load has to wait. {}", failure.getMessage());
            return;
        }
        time = database.queryOne(
                "select now()", row -> row.getObject(1, OffsetDateTime.class).toInstant());
        Map<TableName, CatalogTable> present = catalog.refresh().tables();
        for (CatalogTable table :
                catalog.reader(database).read(wanted::contains).values()) {
            CatalogTable now = present.get(table.shape().name());
            if (now != null
                    && now.shape().equals(table.shape())
                    && !table.shape().membership().isEmpty()) {
                tables.add(table.shape());
            }
        }
    }

    @Override
    public boolean step(ChangeWriter out) {
        if (copy != null) {
            copy = copy.getAsBoolean() ? copy : null;
        } else if (tables.isEmpty()) {
            if (begun) {
                stream.commit(point, out);
            }
            close();
            return false;
        } else if (!stream.hasPassed(point)) {
            stream.poll(point, out);
        } else {
            if (!begun) {
                begun = true;
                stream.close();
                out.begin(time);
            }
            TableShape table = tables.remove();
            TableSchema schema = tracker.loaded(table);
            out.startLoad(schema);
            CopyReader rows = reading(table, () -> new CopyReader(database, schema, table.partitioned()));
            copy = () -> reading(table, () -> rows.step(out::load));
        }
        return true;
    }

    @Override
    public void close() {
        database.close();
    }

    /** A table that cannot be read is set aside. The session ends, and the next one loads the others. */
    private <T> T reading(TableShape table, Supplier<T> read) {
        try {
            return read.get();
        } catch (RetryableException lost) {
            throw lost;
        } catch (RuntimeException failure) {
            if (failure.getCause() instanceof IOException) {
                throw failure;
            }
            // Only the server's own message is sure to show no value.
            setbacks.add(
                    table.name(),
                    Database.stateOf(failure).isEmpty()
                            ? "has a row that cannot be decoded."
                            : "cannot be read. " + failure.getMessage());
            throw new RetryableException("The load goes on without " + table.name() + ".");
        }
    }
}
