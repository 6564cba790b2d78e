package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.status.Counts;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.internal.registration.ColumnFilter;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.spi.ChangeWriter;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a source writes to. It frames transactions, and passes each change to the journal as its table's route says. */
public final class Recorder implements ChangeWriter {
    private final Journal journal;
    private final CapturedTables tables;
    private final Counts counts = new Counts();
    private final Map<String, byte[]> stateParts = new HashMap<>();
    private byte @Nullable [] state;
    private @Nullable Instant committedAt;
    private long barrier;

    public Recorder(Journal journal, GroupDefinitions groups) {
        this.journal = journal;
        this.tables = new CapturedTables(journal, groups, this::timeOfNotice);
    }

    Counts counts() {
        return counts;
    }

    public CapturedTables tables() {
        return tables;
    }

    boolean hasSourceState() {
        return journal.catalog().sourceState().length > 0;
    }

    /** Between transactions. */
    void sourceIdentity(List<String> identity) {
        if (!identity.equals(journal.catalog().sourceIdentity())) {
            journal.catalog(journal.catalog().withSourceIdentity(identity));
        }
    }

    boolean inTransaction() {
        return committedAt != null;
    }

    /** The last barrier that the stream has reached. */
    long barrier() {
        return barrier;
    }

    @Override
    public void begin(Instant time) {
        if (inTransaction()) {
            throw new WakelineException("The source began a transaction inside another");
        }
        committedAt = time;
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
    public void truncate(TableSchema schema) {
        write(Operation.TRUNCATE, schema, null, null);
    }

    @Override
    public void load(Row row) {
        write(Operation.LOAD, row.schema(), null, row);
    }

    @Override
    public void startLoad(TableSchema schema) {
        boolean deliveredBefore = tables.find(schema.table()) != null || journal.mayHaveLeakedLoads();
        if (tables.startLoad(schema) && deliveredBefore) {
            truncate(schema);
        }
    }

    @Override
    public void alter(Row backfill) {
        tables.alter(backfill);
    }

    @Override
    public void stale(TableName name, String reason) {
        tables.stale(name, reason);
    }

    @Override
    public void state(byte[] newState) {
        state = newState.clone();
    }

    @Override
    public void state(String part, byte[] newState) {
        stateParts.put(part, newState.clone());
    }

    @Override
    public void commit(byte[] position) {
        end(position.clone());
    }

    /** Commits the logger's own notices, at the position where the source already stands. */
    public void commitNotices() {
        if (inTransaction()) {
            end(journal.sourcePosition());
        }
    }

    @Override
    public void rollback() {
        journal.rollback();
        tables.rollback();
        state = null;
        stateParts.clear();
        committedAt = null;
    }

    @Override
    public void barrier(long id) {
        barrier = Math.max(barrier, id);
    }

    /** A notice outside a transaction begins one. */
    private Instant timeOfNotice() {
        if (committedAt == null) {
            committedAt = journal.time();
        }
        return committedAt;
    }

    private void end(byte @Nullable [] position) {
        if (!inTransaction()
                && state == null
                && stateParts.isEmpty()
                && Arrays.equals(position, journal.sourcePosition())) {
            return;
        }
        tables.commit();
        if (state != null) {
            journal.catalog(journal.catalog().withSourceState(state));
        }
        if (!stateParts.isEmpty()) {
            journal.catalog(journal.catalog().withSourceParts(stateParts));
        }
        journal.commit(position);
        state = null;
        stateParts.clear();
        committedAt = null;
    }

    private void write(Operation operation, TableSchema schema, @Nullable Row before, @Nullable Row after) {
        Instant time = committedAt;
        if (time == null) {
            throw new WakelineException("The source wrote a change to " + schema.table() + " outside a transaction");
        }
        CapturedTables.Route route = tables.route(schema);
        ColumnFilter filter = route.filter();
        if (filter != null) {
            counts.add(schema.table(), operation);
            journal.append(
                    route.group(),
                    new Change(
                            journal.nextPosition(),
                            time,
                            operation,
                            before == null ? route.empty() : filter.apply(before),
                            after == null ? route.empty() : filter.apply(after),
                            route.stale()));
        }
    }
}
