package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.internal.load.Loader;
import io.wakeline.cdc.logger.internal.load.SourceChange;
import io.wakeline.cdc.logger.internal.tables.Cascades;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.spi.ChangeWriter;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What a source writes to, for one session. */
final class Recorder implements ChangeWriter {
    private final EntryWriter out;
    private final Loader loader;
    private long transaction;
    private long barrier;

    Recorder(EntryWriter out, Loader loader) {
        this.out = out;
        this.loader = loader;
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
        loader.flush();
        new Cascades(out).from(before, after);
    }

    @Override
    public void truncate(TableSchema schema) {
        write(Operation.TRUNCATE, schema, null, null);
    }

    @Override
    public void startLoad(TableSchema schema) {
        loader.flush();
        loader.beginWhole(schema);
    }

    @Override
    public void load(Row row) {
        requireTransaction(row.schema());
        loader.flush();
        loader.wholeRow(row);
    }

    @Override
    public void alter(Row backfill) {
        loader.flush();
        out.tables().alter(backfill);
    }

    @Override
    public void stale(TableName name, String reason) {
        stale(name, Bounds.ALL, reason);
    }

    @Override
    public void stale(TableName name, Bounds bounds, String reason) {
        loader.flush();
        out.tables().doubt(name, bounds, reason);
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
        loader.beforeCommit();
        out.commit(position.clone());
    }

    @Override
    public void rollback() {
        if (out.inTransaction()) {
            loader.beforeRollback();
        }
        out.rollback();
    }

    @Override
    public void barrier(long id) {
        barrier = Math.max(barrier, id);
    }

    @Override
    public void marker(long id, Instant time) {
        loader.marker(id, time);
    }

    private void write(Operation operation, TableSchema schema, @Nullable Row before, @Nullable Row after) {
        requireTransaction(schema);
        loader.change(new SourceChange(transaction, operation, schema, before, after));
    }

    private void requireTransaction(TableSchema schema) {
        if (!out.inTransaction()) {
            throw new WakelineException("The source wrote a change to " + schema.table() + " outside a transaction");
        }
    }
}
