package io.wakeline.cdc.jdbc.internal.replica;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.internal.session.Attempt;
import io.wakeline.cdc.jdbc.internal.session.ForbiddenException;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitFirstException;
import io.wakeline.cdc.spi.RowSelection;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableBatch;
import io.wakeline.cdc.spi.TableCopy;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The state of an open sink: its connections, a writer for each table, and the tables that its transaction has touched.
 */
final class Applier implements AutoCloseable {
    /** Limits the cached writers, since each holds prepared statements. */
    private static final int KEPT_WRITERS = 5000;

    /** About how many more locks it takes to create or alter a table. */
    private static final int DDL_LOCKS = 8;

    interface Call<T> {
        T call() throws SQLException;
    }

    private record Place(TableName source, boolean hidden) {}

    private final Target target;
    private final SinkContext context;
    private final Session session;
    private final Ledger ledger;
    private final TableKeeper keeper;
    private final Stages stages;
    private final Map<Place, TableWriter> writers = new HashMap<>();

    /** The last source transaction that touched each table since the last commit. */
    private final Map<TableName, Long> touched = new LinkedHashMap<>();

    /**
     * The entry being applied. It may take several calls, so it is added to {@code touched} only when the next entry
     * starts.
     */
    private @Nullable LogEntry current;

    /** About how many locks the open transaction holds for each table, once the batches that are expected have been written. */
    private final Map<Place, Integer> locks = new HashMap<>();

    private long lockCount;
    private volatile @Nullable Session ddl;

    Applier(Target target, SinkContext context) {
        this.context = context;
        this.target = target;
        this.session = target.connect();
        this.ledger = new Ledger(session, context.key());
        this.keeper = new TableKeeper(target, session, ledger, context);
        this.stages = new Stages(target, session, ledger, keeper);
    }

    TableKeeper keeper() {
        return keeper;
    }

    Stages stages() {
        return stages;
    }

    void run(TableCopy table, Attempt.Work work) {
        if (current != null && !current.position().equals(table.cause().position())) {
            touched(current);
        }
        current = table.cause();
        try {
            work.run();
            countLocks(table, 0);
        } catch (SQLException failure) {
            throw explained(session.translate(failure, "applying " + table.cause()));
        } catch (ForbiddenException | DriftException failure) {
            throw explained(failure);
        }
    }

    void run(String doing, Attempt.Work work) {
        call(doing, () -> {
            work.run();
            return true;
        });
    }

    <T> T call(String doing, Call<T> work) {
        try {
            return work.call();
        } catch (SQLException failure) {
            throw explained(session.translate(failure, doing));
        } catch (ForbiddenException failure) {
            throw explained(failure);
        }
    }

    Checkpoint open() throws SQLException {
        Checkpoint checkpoint = ledger.takeOver(context);
        stages.open();
        return checkpoint;
    }

    void write(List<TableBatch> batches) {
        List<BatchWriter.Part> parts = new ArrayList<>();
        for (TableBatch batch : batches) {
            run(batch.table(), () -> {
                TableWriter writer = writerOf(batch.table());
                writer.admit(batch);
                parts.add(new BatchWriter.Part(writer, batch));
            });
        }
        // Sort, so that the same SQL recurs and the server can reuse its plans. Keep the order if there is a trigger,
        // which may read an earlier table.
        if (parts.stream().noneMatch(part -> part.writer().isTriggered())) {
            parts.sort(Comparator.comparing(part -> part.batch().table().name()));
        }
        batches.forEach(batch -> touched(batch.changes().get(batch.changes().size() - 1)));
        run(batches.get(0).table(), () -> BatchWriter.write(session, parts));
    }

    void expect(TableCopy table) {
        countLocks(table, 0);
    }

    boolean needsCommit() {
        return lockCount >= session.dialect.maxLocks();
    }

    TableWriter writerOf(TableCopy table) throws SQLException {
        TableWriter writer = writers.get(new Place(table.name(), table.hidden()));
        return keeper.claims().wasDisplaced(table.name())
                        || writer == null
                        || !writer.schema().equals(table.schema())
                ? define(table, TableKeeper.Purpose.ROWS, Row.empty(table.schema()))
                : writer;
    }

    TableWriter define(TableCopy table, TableKeeper.Purpose purpose, Row backfill) throws SQLException {
        Place place = new Place(table.name(), table.hidden());
        closeWriter(place);
        TableName name = table.hidden() ? stages.nameOf(table.name()) : target.nameOf(table.name());
        TableWriter writer = keeper.prepare(table.cause(), purpose, backfill, name, () -> ddlSession(table.name()));
        writers.put(place, writer);
        countLocks(table, purpose == TableKeeper.Purpose.ROWS ? 0 : DDL_LOCKS);
        return writer;
    }

    void redefine(TableCopy table, Row backfill) throws SQLException {
        if (table.hidden() || !keeper.claims().awaitsFirstEvent(table.schema())) {
            define(table, TableKeeper.Purpose.NEW_SCHEMA, backfill);
        }
    }

    void delete(TableCopy table, RowSelection rows) throws SQLException {
        if (rows.matches().isEmpty()) {
            keeper.claims().rowsOf(table.name(), rows.bounds()).orElseThrow().delete(session);
        } else {
            writerOf(table).cascade(table.cause(), rows, Row.empty(table.schema()));
        }
    }

    /** Does nothing if the table is filled in place. */
    void createStage(TableCopy hidden, Bounds rows) throws SQLException {
        closeWriters(hidden.name());
        if (hidden.schema().placement().isTagged()) {
            keeper.shared().lock(target.nameOf(hidden.name()), hidden.schema());
        }
        Optional<Ledger.Entry> inUse = keeper.inUse(hidden.schema(), rows);
        if (inUse.isPresent() && !(hidden.schema().placement().isTagged() && stages.isTaken(hidden.name()))) {
            stages.create(hidden.name(), rows, inUse.get(), () -> ddlSession(hidden.name()));
            define(
                    hidden,
                    rows.isAll() ? TableKeeper.Purpose.LOAD : TableKeeper.Purpose.NEW_SCHEMA,
                    Row.empty(hidden.schema()));
        }
    }

    void showStage(TableCopy hidden, Bounds rows) throws SQLException {
        closeWriters(hidden.name());
        stages.finish(hidden.cause(), rows, () -> ddlSession(hidden.name()));
    }

    void discardStage(TableName source) throws SQLException {
        closeWriters(source);
        stages.discard(source);
    }

    void release(TableName source) throws SQLException {
        closeWriters(source);
        keeper.claims().release(source);
    }

    /**
     * Whether to commit before DDL. On its second connection, DDL would wait forever for a table that our open
     * transaction has touched.
     */
    boolean blocksDdlOn(TableName source) {
        Optional.ofNullable(current).ifPresent(this::touched);
        return !session.dialect.altersWrittenTables() && lastTouch(source).isPresent();
    }

    void commit(Checkpoint checkpoint) {
        try {
            ledger.checkpoints().store(session.connection(), checkpoint);
            session.commit();
            Session second = ddl;
            if (second != null) {
                // The DDL session has only read since its last statement, but the watchdog would keep watching its open
                // transaction.
                second.rollback();
            }
            touched.clear();
            locks.clear();
            lockCount = 0;
            current = null;
            stages.tidy();
            if (writers.size() > KEPT_WRITERS) {
                for (Place place : List.copyOf(writers.keySet())) {
                    closeWriter(place);
                }
            }
        } catch (SQLException failure) {
            throw explained(session.translate(
                    failure,
                    current == null ? "committing" : "committing the transaction that has the " + current,
                    List.of()));
        }
    }

    void rollback() throws SQLException {
        session.rollback();
    }

    @Override
    public void close() {
        try (session;
                Session second = ddl) {
            writers.clear();
        }
    }

    /** Any thread may call it. */
    void cancel() {
        session.cancel();
        Optional.ofNullable(ddl).ifPresent(Session::cancel);
    }

    private void touched(LogEntry entry) {
        touched.merge(entry.table(), entry.transaction(), Math::max);
    }

    private void countLocks(TableCopy table, int more) {
        Place place = new Place(table.name(), table.hidden());
        TableWriter writer = writers.get(place);
        int before = locks.getOrDefault(place, 0);
        int now = Math.max(before, (writer == null ? DDL_LOCKS : writer.locks()) + more);
        locks.put(place, now);
        lockCount += now - before;
    }

    private void closeWriters(TableName source) throws SQLException {
        closeWriter(new Place(source, false));
        closeWriter(new Place(source, true));
    }

    private void closeWriter(Place place) throws SQLException {
        TableWriter writer = writers.remove(place);
        if (writer != null) {
            writer.close();
        }
    }

    private Session ddlSession(TableName source) {
        Optional<Long> touch = session.dialect.altersWrittenTables() ? Optional.empty() : lastTouch(source);
        if (touch.isPresent()) {
            throw new CommitFirstException(source, touch.get());
        } else if (session.dialect.hasTransactionalDdl()) {
            return session;
        }
        Session second = ddl;
        if (second == null) {
            second = target.connect();
            ddl = second;
        }
        return second;
    }

    /**
     * Returns the last uncommitted source transaction that touched this table's target, possibly for another source
     * table.
     */
    private Optional<Long> lastTouch(TableName source) {
        TableName name = target.nameOf(source);
        return touched.entrySet().stream()
                .filter(touch -> target.nameOf(touch.getKey()).equals(name))
                .map(Map.Entry::getValue)
                .max(Long::compare);
    }

    private WakelineException explained(WakelineException failure) {
        if (failure instanceof ForbiddenException refusal) {
            Optional.ofNullable(current).ifPresent(this::touched);
            return session.withGrants(
                    refusal, touched.keySet().stream().map(target::nameOf).toList());
        } else if (failure instanceof DriftException drift) {
            try {
                session.rollback();
                ledger.checkpoints().requireNotFenced(session.connection());
            } catch (SQLException also) {
                return session.translate(also, "looking into drift");
            }
            return drift.advised(context.instance());
        }
        return failure;
    }
}
