package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.logger.internal.format.RegistrationBook;
import io.wakeline.cdc.logger.internal.status.Counts;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.spi.ChangeWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a source writes to. It filters tables and columns, and keeps the catalog's account of each table: whether it was
 * delivered, its schema, and whether it is stale. That account changes only together with the entry that says so.
 */
final class Recorder implements ChangeWriter {
    // The reasons of the stale marks that somebody has asked for, and that no size limit holds back.
    static final String ASKED_FOR = LoggedTable.ASKED_FOR;
    static final String ALL_ASKED_FOR = ASKED_FOR + ", of all tables";
    static final String REGISTRATION = "its registration ";

    private static final Logger LOG = LoggerFactory.getLogger(Recorder.class);

    /** Where the changes of one source schema go; nowhere if the filter is null. */
    private record Route(TableSchema source, @Nullable ColumnFilter filter, Row empty, int group, boolean stale) {}

    private final Journal writer;
    private Registrations registrations;
    private final Map<TableName, LoggedTable> tables = new TreeMap<>();
    private final Map<TableName, Route> routes = new HashMap<>();
    private boolean tablesChanged;
    private byte @Nullable [] state;
    private @Nullable Instant committedAt;
    private boolean staleMarked;
    private long barrier;

    private final Counts counts = new Counts();

    Recorder(Journal writer, GroupDefinitions groups) {
        this.writer = writer;
        this.registrations = new Registrations(writer.catalog().registrations(), groups);
        readCatalog();
    }

    Counts counts() {
        return counts;
    }

    Registrations registrations() {
        return registrations;
    }

    /** Changes the registrations, between transactions. */
    void registrations(RegistrationBook book) {
        if (!book.equals(registrations.book())) {
            registrations = registrations.with(book);
            writer.catalog(writer.catalog().withRegistrations(book));
            routes.clear();
        }
    }

    boolean inTransaction() {
        return committedAt != null;
    }

    Collection<LoggedTable> tables() {
        return List.copyOf(tables.values());
    }

    @Nullable
    LoggedTable table(TableName name) {
        return tables.get(name);
    }

    /** The last barrier that the stream has reached. */
    long barrier() {
        return barrier;
    }

    /** Whether a table was marked stale since the last call. */
    boolean takeStaleMarked() {
        boolean marked = staleMarked;
        staleMarked = false;
        return marked;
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
        boolean deliveredBefore = tables.containsKey(schema.table()) || writer.mayHaveLeakedLoads();
        if (admit(schema, TableNotice.Kind.LOADING, writer.nextPosition().transaction()) && deliveredBefore) {
            truncate(schema);
        }
    }

    /** Starts to capture a table without its existing rows. */
    void adopt(TableSchema schema) {
        admit(schema, TableNotice.Kind.SCHEMA, 0);
    }

    @Override
    public void alter(Row backfill) {
        routes.put(backfill.schema().table(), plan(backfill));
    }

    @Override
    public void stale(TableName name, String reason) {
        LoggedTable table = tables.get(name);
        if (table != null && !table.stale()) {
            mark(table, reason.isEmpty() ? "the source gave no reason" : reason);
        }
    }

    /** Asks for a load, however large the table is. */
    void reload(TableName name) {
        reload(name, ASKED_FOR);
    }

    /** With every table about to be loaded, a gap at the source loses nothing that the loads will not bring. */
    boolean mayStartOver() {
        return !tables.isEmpty()
                && tables.values().stream()
                        .allMatch(table -> table.staleReason().equals(ALL_ASKED_FOR));
    }

    void reload(TableName name, String reason) {
        LoggedTable table = tables.get(name);
        if (table != null && !table.staleReason().startsWith(reason)) {
            mark(table, reason);
        }
    }

    private void mark(LoggedTable table, String reason) {
        LOG.info("Table {} is stale until it is loaded again: {}", table.name(), reason);
        note(
                TableNotice.Kind.STALE,
                new LoggedTable(
                        table.schema(),
                        table.groups(),
                        table.columnList(),
                        table.withheld(),
                        table.firstIn(),
                        table.loadedIn(),
                        reason));
        staleMarked = true;
    }

    @Override
    public void state(byte[] newState) {
        state = newState.clone();
    }

    @Override
    public void commit(byte[] position) {
        end(position.clone());
    }

    /** Commits the logger's own notices, at the position where the source already stands. */
    void commitNotices() {
        if (inTransaction()) {
            end(writer.sourcePosition());
        }
    }

    @Override
    public void rollback() {
        writer.rollback();
        if (tablesChanged) {
            readCatalog();
        }
        tablesChanged = false;
        state = null;
        committedAt = null;
    }

    @Override
    public void barrier(long id) {
        barrier = Math.max(barrier, id);
    }

    private void end(byte @Nullable [] position) {
        if (!inTransaction() && state == null && Arrays.equals(position, writer.sourcePosition())) {
            return;
        }
        if (tablesChanged) {
            writer.catalog(writer.catalog().withTables(tables.values()));
        }
        if (state != null) {
            writer.catalog(writer.catalog().withSourceState(state));
        }
        writer.commit(position);
        tablesChanged = false;
        state = null;
        committedAt = null;
    }

    private void write(Operation operation, TableSchema schema, @Nullable Row before, @Nullable Row after) {
        Instant time = committedAt;
        if (time == null) {
            throw new WakelineException("The source wrote a change to " + schema.table() + " outside a transaction");
        }
        Route route = route(schema);
        ColumnFilter filter = route.filter();
        if (filter != null) {
            counts.add(schema.table(), operation);
            writer.append(
                    route.group(),
                    new Change(
                            writer.nextPosition(),
                            time,
                            operation,
                            before == null ? route.empty() : filter.apply(before),
                            after == null ? route.empty() : filter.apply(after),
                            route.stale()));
        }
    }

    private Route route(TableSchema schema) {
        Route route = routes.get(schema.table());
        if (route == null || !route.source().equals(schema)) {
            route = plan(Row.empty(schema));
            routes.put(schema.table(), route);
        }
        return route;
    }

    private Route plan(Row backfill) {
        TableSchema source = backfill.schema();
        Route nowhere = new Route(source, null, Row.empty(source), 0, false);
        Admission admission = registrations.admit(source.table()).orElse(null);
        LoggedTable table = tables.get(source.table());
        if (admission == null || table == null) {
            return nowhere;
        }
        ColumnFilter filter = new ColumnFilter(source, admission, table);
        if (!filter.problem().isEmpty()) {
            stale(source.table(), filter.problem());
            return nowhere;
        }
        LoggedTable now = new LoggedTable(
                filter.schema(),
                groups(table, admission),
                table.columnList(),
                filter.withheld(),
                table.firstIn(),
                table.loadedIn(),
                table.staleReason());
        if (!now.equals(table)) {
            note(TableNotice.Kind.SCHEMA, now, filter.apply(backfill));
        }
        return new Route(source, filter, Row.empty(filter.schema()), now.group(), now.stale());
    }

    private boolean admit(TableSchema source, TableNotice.Kind kind, long loadedIn) {
        Admission admission = registrations.admit(source.table()).orElse(null);
        if (admission == null) {
            return false;
        }
        LoggedTable table = tables.get(source.table());
        ColumnFilter filter = new ColumnFilter(source, admission, table);
        if (!filter.problem().isEmpty()) {
            stale(source.table(), filter.problem());
            return false;
        }
        note(
                kind,
                new LoggedTable(
                        filter.schema(),
                        groups(table, admission),
                        admission.columns(),
                        filter.withheld(),
                        table == null ? writer.nextPosition().transaction() : table.firstIn(),
                        loadedIn,
                        ""));
        return true;
    }

    private List<Integer> groups(@Nullable LoggedTable table, Admission admission) {
        Integer present =
                writer.group(admission.group().name(), admission.group().mask());
        List<Integer> groups = new ArrayList<>(table == null ? List.of() : table.groups());
        groups.remove(present);
        groups.add(present);
        return List.copyOf(groups);
    }

    private void note(TableNotice.Kind kind, LoggedTable table) {
        note(kind, table, Row.empty(table.schema()));
    }

    private void note(TableNotice.Kind kind, LoggedTable table, Row backfill) {
        if (committedAt == null) {
            committedAt = writer.time();
        }

        writer.append(
                table.group(),
                new TableNotice(writer.nextPosition(), committedAt, kind, backfill, table.staleReason()));
        tables.put(table.name(), table);
        routes.remove(table.name());
        tablesChanged = true;
    }

    private void readCatalog() {
        tables.clear();
        routes.clear();
        writer.catalog().tables().forEach(table -> tables.put(table.name(), table));
    }
}
