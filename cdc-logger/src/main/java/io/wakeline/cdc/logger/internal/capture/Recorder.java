package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.internal.load.ChangeRouter;
import io.wakeline.cdc.logger.internal.load.ChunkedLoads;
import io.wakeline.cdc.logger.internal.load.LoadWriter;
import io.wakeline.cdc.logger.internal.load.SourceChange;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.internal.tables.Cascades;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.spi.ChangeWriter;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The writer that receives a source's changes during one session. */
final class Recorder implements ChangeWriter {
    private final EntryWriter out;
    private final CapturedTables tables;
    private final ChangeRouter router;
    private final Cascades cascades;
    private final LoadWriter loads;
    private final ChunkedLoads chunked;
    private final Set<TableName> loading = new LinkedHashSet<>();
    private long transaction;
    private long barrier;

    Recorder(
            EntryWriter out,
            CapturedTables tables,
            ChangeRouter router,
            Cascades cascades,
            LoadWriter loads,
            ChunkedLoads chunked) {
        this.out = out;
        this.tables = tables;
        this.router = router;
        this.cascades = cascades;
        this.loads = loads;
        this.chunked = chunked;
    }

    boolean inTransaction() {
        return out.inTransaction();
    }

    /** The last barrier that the stream has reached. */
    long barrier() {
        return barrier;
    }

    @Override
    public void begin(Instant time) {
        begin(time, 0);
    }

    @Override
    public void begin(Instant time, long id) {
        out.begin(time);
        transaction = id;
    }

    @Override
    public void identify(SourceTransaction source) {
        out.identify(source);
    }

    @Override
    public void insert(Row after) {
        write(Operation.INSERT, after.schema(), null, after);
    }

    @Override
    public void update(Row before, Row after) {
        write(Operation.UPDATE, after.schema(), before, after);
    }

    @Override
    public void delete(Row before) {
        write(Operation.DELETE, before.schema(), before, null);
    }

    @Override
    public void cascade(Row before, @Nullable Row after) {
        requireTransaction(before.schema());
        router.flush();
        cascades.from(before, after);
    }

    @Override
    public void truncate(TableSchema schema) {
        write(Operation.TRUNCATE, schema, null, null);
    }

    @Override
    public void startLoad(TableSchema schema) {
        router.flush();
        chunked.postpone(schema.table()::equals, "it was made anew");
        if (loads.beginWhole(schema)) {
            loading.add(schema.table());
        }
    }

    @Override
    public void load(Row row) {
        requireTransaction(row.schema());
        router.flush();
        loads.wholeRow(row);
    }

    @Override
    public void alter(Row backfill) {
        router.flush();
        tables.alter(backfill);
    }

    @Override
    public void stale(TableName name, String reason) {
        stale(name, Bounds.ALL, reason);
    }

    @Override
    public void stale(TableName name, Bounds bounds, String reason) {
        router.flush();
        tables.markStale(name, bounds, reason);
    }

    @Override
    public void state(byte[] state) {
        out.state(state);
    }

    @Override
    public void state(String part, byte[] state) {
        out.state(part, state);
    }

    @Override
    public void commit(byte[] position) {
        router.flush();
        if (!loading.isEmpty()) {
            loads.endWhole(loading);
            loading.clear();
        }
        tables.commit(position.clone());
    }

    @Override
    public void rollback() {
        if (out.inTransaction()) {
            router.clear();
            loading.clear();
            chunked.beforeRollback();
        }
        tables.rollback();
    }

    @Override
    public void barrier(long id) {
        barrier = Math.max(barrier, id);
    }

    @Override
    public void marker(long id, Instant time) {
        chunked.marker(id, time);
    }

    private void write(Operation operation, TableSchema schema, @Nullable Row before, @Nullable Row after) {
        requireTransaction(schema);
        router.add(new SourceChange(transaction, operation, schema, before, after));
    }

    private void requireTransaction(TableSchema schema) {
        if (!out.inTransaction()) {
            throw new WakelineException("The source wrote a change to " + schema.table() + " outside a transaction");
        }
    }
}
