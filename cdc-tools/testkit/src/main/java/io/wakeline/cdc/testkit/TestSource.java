package io.wakeline.cdc.testkit;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceLease;
import io.wakeline.cdc.spi.SourceSession;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A database in memory, for a test to write transactions to. It has keys, loads and schema changes as a real one does,
 * and keeps its whole history, so a logger can stop and resume. Thread-safe.
 */
public final class TestSource implements ChangeSource {
    /** One committed transaction. */
    record Committed(Instant time, List<Step> steps) {}

    /** How many transactions a chunk's snapshot sees, and how many come before its marker. */
    record Window(int snapshot, int marker) {}

    private final Guarded lock = new Guarded();
    private final List<Committed> history = new ArrayList<>();
    private final TestLeases leases = new TestLeases();
    private Tables tables = new Tables();
    private volatile IntUnaryOperator lag = available -> 0;
    private volatile boolean likePostgres;
    private final Set<TableName> fullIdentity = ConcurrentHashMap.newKeySet();

    /**
     * Makes tables created from now on send only what PostgreSQL sends by default: an old row has only its key, and an
     * update omits each unchanged value of more than 2,000 bytes.
     */
    public TestSource likePostgres() {
        likePostgres = true;
        return this;
    }

    /** Makes a table send whole rows again, old and new, as {@code REPLICA IDENTITY FULL} does. */
    public TestSource replicaIdentityFull(String table) {
        TableSchema schema = schema(TableName.parse(table));
        fullIdentity.add(schema.table());
        alterTable(schema.toBuilder().identity(List.of(), "").build());
        return this;
    }

    /** Creates an empty table, which must have a key. */
    public TestSource createTable(TableSchema schema) {
        if (schema.key().isEmpty()) {
            throw new WakelineException("Table " + schema.table() + " needs a key in a test source");
        }
        commit(List.of(new Step.Create(asSent(schema))));
        return this;
    }

    /** Gives a table a new schema. Columns are matched by id, and new ones hold NULL. */
    public void alterTable(TableSchema schema) {
        commit(List.of(new Step.Alter(Row.empty(asSent(schema)))));
    }

    /**
     * Adds a column with this value in existing rows. Like {@code ADD COLUMN ... DEFAULT}, it produces no row changes.
     */
    public void addColumn(String table, String column, ValueKind kind, @Nullable Object value) {
        TableSchema before = schema(TableName.parse(table));
        List<Column> columns = new ArrayList<>(before.columns());
        columns.add(new Column(lastColumnId(before.table()) + 1, column, ColumnType.of(kind), true, null));
        RowBuilder backfill = new RowBuilder(before.toBuilder().columns(columns).build());
        before.columns().forEach(old -> backfill.addAbsent());
        commit(List.of(new Step.Alter((value == null ? backfill.addAbsent() : backfill.add(value)).build())));
    }

    /** Removes the rows that have this value in a column. Like dropping their partition, it produces no row changes. */
    public void dropPartition(String table, String column, Object value) {
        TableSchema schema = schema(TableName.parse(table));
        Bounds.Condition condition = new Bounds.OneOf(schema.columns().get(schema.indexOf(column)), List.of(value));
        commit(List.of(new Step.DropPartition(schema.table(), new Bounds(List.of(condition)))));
    }

    /** Returns a table's current rows, in no particular order. */
    public List<Row> rows(String table) {
        try (Guarded.Held held = lock.enter()) {
            return List.copyOf(tables.rows(TableName.parse(table)).values());
        }
    }

    /** Revokes every lease from its holder, as a lost connection would. */
    public void expireLeases() {
        leases.expireAll();
    }

    /** Opens a transaction, which becomes visible only once it is committed. */
    public TestTransaction begin() {
        return new TestTransaction(this);
    }

    /** Inserts one row, in a transaction of its own. */
    public void insert(String table, @Nullable Object... values) {
        begin().insert(table, values).commit();
    }

    /** Replaces the row that has the same key, in a transaction of its own. */
    public void update(String table, @Nullable Object... values) {
        begin().update(table, values).commit();
    }

    /** Deletes the row with this key, in a transaction of its own. */
    public void delete(String table, Object... key) {
        begin().delete(table, key).commit();
    }

    @Override
    public SourceSession open(SourceContext context) {
        try (Guarded.Held held = lock.enter()) {
            int position = context.resumeAfter()
                    .map(point -> ByteReader.intAt(point.position(), 0))
                    .orElse(history.size());
            if (position > history.size()) {
                throw new GapException("This log was written from another test source");
            }
            return new TestSession(this, List.copyOf(history.subList(0, position)));
        }
    }

    @Override
    public void scan(TableSchema table, Consumer<Row> action) {
        for (Row row : rows(table.table().toString())) {
            action.accept(Row.of(
                    table,
                    table.columns().stream()
                            .map(column -> row.cell(column.name()))
                            .toArray()));
        }
    }

    @Override
    public ChangeSource temporary(LogId group, int selection) {
        return this;
    }

    @Override
    public SourceLease lease(LogId log) {
        return leases.of(log);
    }

    /** Returns the highest column id that the table has ever had. Ids are not reused, even after a drop. */
    private int lastColumnId(TableName table) {
        try (Guarded.Held held = lock.enter()) {
            return history.stream()
                    .flatMap(transaction -> transaction.steps().stream())
                    .flatMap(step -> step instanceof Step.Create create
                            ? Stream.of(create.schema())
                            : step instanceof Step.Alter alter
                                    ? Stream.of(alter.backfill().schema())
                                    : Stream.empty())
                    .filter(schema -> schema.table().equals(table))
                    .flatMap(schema -> schema.columns().stream())
                    .mapToInt(Column::id)
                    .reduce(0, Math::max);
        }
    }

    private TableSchema asSent(TableSchema schema) {
        return likePostgres && schema.identity().isEmpty() && !fullIdentity.contains(schema.table())
                ? schema.toBuilder()
                        .identity(schema.key(), "ALTER TABLE " + schema.table() + " REPLICA IDENTITY FULL")
                        .build()
                : schema;
    }

    boolean omitsLargeValues(TableName table) {
        return likePostgres && !schema(table).identity().isEmpty();
    }

    TableSchema schema(TableName table) {
        try (Guarded.Held held = lock.enter()) {
            return tables.schema(table);
        }
    }

    /** Applies all steps or none. */
    void commit(List<Step> steps) {
        try (Guarded.Held held = lock.enter()) {
            try {
                steps.forEach(step -> tables.apply(step, null));
            } catch (RuntimeException refused) {
                tables = Tables.after(history);
                throw refused;
            }
            history.add(new Committed(Instant.now(), List.copyOf(steps)));
        }
    }

    int size() {
        try (Guarded.Held held = lock.enter()) {
            return history.size();
        }
    }

    Optional<Committed> await(int position, Duration timeout) {
        try (Guarded.Held held = lock.enter()) {
            return lock.await(Deadline.after(timeout), () -> position < history.size())
                    ? Optional.of(history.get(position))
                    : Optional.empty();
        }
    }

    /**
     * Simulates writes during a chunk. Given the number of transactions available, the function says how many lie
     * between the stream and the snapshot, and then between the snapshot and its marker. By default, none do.
     */
    void lagChunks(IntUnaryOperator ofAvailable) {
        lag = ofAvailable;
    }

    Window window(int position) {
        int snapshot = position + lag.applyAsInt(size() - position);
        return new Window(snapshot, snapshot + lag.applyAsInt(size() - snapshot));
    }

    Tables tablesAt(int position) {
        try (Guarded.Held held = lock.enter()) {
            return Tables.after(history.subList(0, position));
        }
    }
}
