package io.wakeline.cdc.jdbc.internal.replica;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.internal.dialect.Conversions;
import io.wakeline.cdc.jdbc.internal.session.Refusals;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.spi.BulkWriter;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.RowSelection;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes a list of changes to one table. Consecutive changes that need the same statement are batched, and each must
 * affect exactly one row.
 */
final class Statements {
    /** Which changes of a list have to take effect one after another. The others may go to the {@link BulkWriter}. */
    enum Order {
        NONE,
        UPDATES,
        UPDATES_AND_DELETES
    }

    private static final int SEARCH_THRESHOLD = 4;
    private static final int BYTES_PER_CELL = 24;
    private static final int KEPT_STATEMENTS = 16;
    private static final int KEYS_PER_BATCH = 1000;

    /**
     * Identifies the statement that a change needs: its operation, the columns to write, the columns that must already
     * hold the new value, and the columns whose old values let an index find the row.
     */
    private record Form(Operation operation, BitSet written, BitSet expected, BitSet sought, boolean keepsKey) {}

    private final Session session;
    private final Dialect dialect;
    private final TableSchema schema;
    private final TargetTable table;
    private final Map<Integer, TargetColumn> columns = new TreeMap<>();
    private final int[] writable;
    private final BitSet key = new BitSet();
    /** The columns that identify a row, by all of its old values, if the table has no key that is always unique. */
    private final BitSet whole = new BitSet();

    /** The non-key columns that an update cannot set. They must already hold the new values. */
    private final BitSet insertOnly = new BitSet();

    private final Form wholeInsert;
    private final Map<Form, PreparedStatement> prepared = new HashMap<>();

    Statements(Session session, TableSchema schema, TargetTable table) {
        this.session = session;
        this.dialect = session.dialect;
        this.schema = schema;
        this.table = table;
        for (Column column : schema.columns()) {
            table.column(column.name())
                    .filter(found -> column.sent())
                    .ifPresent(found -> columns.put(schema.indexOf(column.name()), found));
        }
        writable = columns.entrySet().stream()
                .filter(column -> !column.getValue().generated())
                .mapToInt(Map.Entry::getKey)
                .toArray();
        if (!schema.keyless()) {
            schema.keySchema().columns().forEach(column -> key.set(schema.indexOf(column.name())));
        }
        IntStream.of(writable)
                .filter(index -> column(index).insertOnly() && !key.get(index))
                .forEach(insertOnly::set);
        if (schema.keyless() || (schema.deferrableKey() && schema.identity().isEmpty())) {
            IntStream.of(writable)
                    .filter(index -> !schema.columns().get(index).derived())
                    .forEach(whole::set);
        }
        BitSet all = new BitSet();
        IntStream.of(writable).forEach(all::set);
        wholeInsert = new Form(Operation.INSERT, all, new BitSet(), key, true);
    }

    /** The caller flushes the writer. */
    void run(List<Change> changes, Order order, @Nullable BulkWriter bulk) throws SQLException {
        boolean accepted = bulk != null && bulk.accepts(table);
        Map<Form, List<Change>> unordered = new LinkedHashMap<>();
        for (int start = 0, end; start < changes.size(); start = end) {
            Form form = formOf(changes.get(start));
            end = endOfRun(changes, start, form);
            List<Change> alike = changes.subList(start, end);
            boolean inBulk = accepted && isUnordered(form, order);
            if (bulk != null && !(inBulk && start > 0 && operationOf(changes.get(start - 1)) == form.operation())) {
                runInBulk(unordered, bulk);
            }
            if (inBulk) {
                unordered.computeIfAbsent(form, any -> new ArrayList<>()).addAll(alike);
                continue;
            } else if (bulk != null) {
                bulk.flush();
            }
            if (isKeylessDelete(form)) {
                delete(alike);
            } else {
                run(form, alike);
            }
        }
        if (bulk != null) {
            runInBulk(unordered, bulk);
        }
    }

    /** Deletes the rows with these keys that the table has. The caller flushes the writer. */
    void deleteAny(List<Row> keys, LogEntry cause, @Nullable BulkWriter bulk) throws SQLException {
        if (keys.isEmpty()) {
            return;
        }
        List<TargetColumn> sought = columnsOf(key);
        if (bulk != null && bulk.accepts(table)) {
            bulk.deleteAny(table, sought, keys);
            return;
        }
        if (bulk != null) {
            bulk.flush();
        }
        try (PreparedStatement statement = session.connection()
                .prepareStatement("delete from " + table.only() + table.name() + " where "
                        + each(key, " and ", column -> dialect.quote(column.name()) + " = ?"))) {
            for (List<Row> part : Lists.partition(keys, KEYS_PER_BATCH)) {
                for (Row row : part) {
                    for (int index = 0; index < sought.size(); index++) {
                        bind(statement, index + 1, row.cell(sought.get(index).name()), sought.get(index), cause);
                    }
                    statement.addBatch();
                }
                statement.executeBatch();
            }
        }
    }

    private int endOfRun(List<Change> changes, int start, Form form) {
        long bytes = sizeOf(changes.get(start));
        for (int end = start + 1; end < changes.size(); end++) {
            Change next = changes.get(end);
            bytes += sizeOf(next);
            if (bytes > dialect.maxBatchBytes()
                    || !(isKeylessDelete(form)
                            ? next.operation() == Operation.DELETE
                            : formOf(next).equals(form))) {
                return end;
            }
        }
        return changes.size();
    }

    private boolean isKeylessDelete(Form form) {
        return schema.keyless() && form.operation() == Operation.DELETE && !whole.isEmpty();
    }

    /** Whether it may take effect before or after its neighbours of the same operation. */
    private boolean isUnordered(Form form, Order order) {
        return switch (form.operation()) {
            case UPDATE ->
                order == Order.NONE
                        && whole.isEmpty()
                        && form.expected().isEmpty()
                        && !form.written().isEmpty()
                        && form.keepsKey()
                        && !form.written().intersects(key);
            case DELETE -> order != Order.UPDATES_AND_DELETES && whole.isEmpty() && !key.isEmpty();
            default -> !form.written().isEmpty();
        };
    }

    /**
     * Writes consecutive changes of one operation, and clears the map. Their forms differ if some omit large values.
     */
    private void runInBulk(Map<Form, List<Change>> byForm, BulkWriter bulk) throws SQLException {
        for (Map.Entry<Form, List<Change>> alike : byForm.entrySet()) {
            List<TargetColumn> written = columnsOf(alike.getKey().written());
            switch (alike.getKey().operation()) {
                case UPDATE -> bulk.update(table, written, columnsOf(key), alike.getValue());
                case DELETE -> bulk.delete(table, columnsOf(key), alike.getValue());
                default -> bulk.insert(table, written, alike.getValue());
            }
        }
        byForm.clear();
    }

    private long sizeOf(Change change) {
        return change.before().size() + change.after().size() + BYTES_PER_CELL * (long) columns.size();
    }

    private void delete(List<Change> keyless) throws SQLException {
        KeylessDeletes.Rest rest = keyless.size() < SEARCH_THRESHOLD
                ? new KeylessDeletes.Rest(keyless, List.of())
                : new KeylessDeletes(session, table, columnsOf(whole)).run(keyless);
        run(rest.inserts(), Order.NONE, null);
        for (Change change : rest.deletes()) {
            run(formOf(change), List.of(change));
        }
    }

    /** Runs one change by itself, so that a failure can name it. */
    void runAlone(Change change) {
        Form form = formOf(change);
        try {
            run(form, List.of(change));
        } catch (SQLException failure) {
            String constraint = dialect.constraintOf(Refusals.causeOf(failure)).orElse("a unique constraint");
            throw Refusals.isDuplicate(failure)
                    ? DriftException.ofRow(
                            "the " + change.operation() + " violates " + constraint
                                    + ", since another row has the same values",
                            change,
                            "If the source allows such rows, drop that constraint from the target. If not, fix the other row")
                    : session.translate(failure, change, columnsOf(form.written()));
        }
    }

    void setEverywhere(LogEntry notice, Row cells) throws SQLException {
        BitSet written = present(cells);
        try (PreparedStatement statement = session.connection()
                .prepareStatement("update " + table.only() + table.name() + " set " + assignments(written))) {
            bind(statement, 1, cells, written, notice);
            statement.executeUpdate();
        } catch (SQLException failure) {
            throw session.translate(
                    failure,
                    "giving the rows of " + notice.table() + " a new column's default, at position "
                            + notice.position(),
                    columnsOf(written));
        }
    }

    /** Deletes or updates all rows that refer to a parent row, or that have the given tags. */
    void cascade(LogEntry notice, RowSelection rows, Row cells) throws SQLException {
        List<Bounds.Condition> conditions = rows.bounds().conditions();
        List<Cascade.Match> matches = rows.matches();
        BitSet written = present(cells);
        StringJoiner where = new StringJoiner(" and ", " where ", "");
        List<Cell> parameters = new ArrayList<>();
        for (int index = 0; index < conditions.size(); index++) {
            TargetColumn column =
                    column(schema.indexOf(conditions.get(index).column().name()));
            if (!(conditions.get(index) instanceof Bounds.OneOf condition)) {
                where.add(dialect.quote(column.name()) + " is null");
                continue;
            }
            for (String comparison :
                    CascadeMatches.conditions(dialect, condition.column(), column, matches.get(index))) {
                where.add(comparison);
                parameters.add(
                        Conversions.apply(condition.cell(condition.values().get(0)), column));
            }
        }
        String target = table.only() + table.name();
        try (PreparedStatement statement = session.connection()
                .prepareStatement((cells.isEmpty()
                                ? "delete from " + target
                                : "update " + target + " set " + assignments(written))
                        + where)) {
            int next = bind(statement, 1, cells, written, notice);
            for (Cell parameter : parameters) {
                dialect.bind(statement, next++, parameter);
            }
            statement.executeUpdate();
        } catch (SQLException failure) {
            throw session.translate(failure, "applying the " + notice, List.of());
        }
    }

    void close() throws SQLException {
        for (PreparedStatement statement : prepared.values()) {
            statement.close();
        }
        prepared.clear();
    }

    private void run(Form form, List<Change> batch) throws SQLException {
        // Also begins the transaction for a statement that was prepared in an earlier one.
        Connection connection = session.connection();
        boolean inserts = form.operation() == Operation.INSERT;
        PreparedStatement statement = prepared.get(form);
        if (statement == null) {
            if (prepared.size() >= KEPT_STATEMENTS) {
                close();
            }
            statement = connection.prepareStatement(sql(form));
            prepared.put(form, statement);
        }
        for (Change change : batch) {
            int next = bind(statement, 1, change.after(), form.written(), change);
            if (!inserts) {
                next = bind(statement, next, change.after(), form.expected(), change);
                bind(
                        statement,
                        bind(statement, next, change.before(), form.sought(), change),
                        change.before(),
                        whole,
                        change);
            }
            statement.addBatch();
        }
        int[] counts = statement.executeBatch();
        for (int index = 0; index < counts.length; index++) {
            if (counts[index] == Statement.SUCCESS_NO_INFO && !inserts) {
                throw new WakelineException(
                        "The driver does not say how many rows a statement changed, so drift could not be detected. Turn off its bulk statements");
            } else if (counts[index] > 1 && !schema.identity().isEmpty() && schema.deferrableKey()) {
                throw DriftException.ofRow(
                        "the " + batch.get(index).operation() + " found " + counts[index]
                                + " rows. If the source has as many, it has to send whole rows. Run there: "
                                + schema.beforeImageRemedy(),
                        batch.get(index));
            } else if (counts[index] != 1 && counts[index] != Statement.SUCCESS_NO_INFO) {
                throw DriftException.ofRow(
                        "the " + batch.get(index).operation() + " found " + counts[index] + " rows", batch.get(index));
            }
        }
    }

    /** An unchanged key is not written, since an identity column cannot be set, even to its own value. */
    private Form formOf(Change change) {
        if (operationOf(change) == Operation.INSERT && change.after().isWhole()) {
            return wholeInsert;
        }
        BitSet written = present(change.after());
        BitSet expected = new BitSet();
        boolean keepsKey = true;
        if (change.operation() == Operation.UPDATE) {
            expected.or(insertOnly);
            expected.and(written);
            written.andNot(insertOnly);
            BitSet all = (BitSet) written.clone();
            for (int index = key.nextSetBit(0); index >= 0; index = key.nextSetBit(index + 1)) {
                if (change.before().cell(index).sameAs(change.after().cell(index))) {
                    written.clear(index);
                } else {
                    keepsKey = false;
                }
            }
            written = written.isEmpty() ? all : written;
        }
        return new Form(
                operationOf(change), written, expected, schema.keyless() ? comparable(change.before()) : key, keepsKey);
    }

    private static Operation operationOf(Change change) {
        return change.operation() == Operation.LOAD ? Operation.INSERT : change.operation();
    }

    private BitSet comparable(Row row) {
        BitSet comparable = new BitSet();
        if (!row.isEmpty()) {
            whole.stream()
                    .filter(index -> row.cell(index).hasValue() && KeylessDeletes.hasEquality(column(index)))
                    .forEach(comparable::set);
        }
        return comparable;
    }

    private BitSet present(Row row) {
        BitSet present = new BitSet();
        for (int index : writable) {
            if (row.cell(index).isPresent()) {
                present.set(index);
            }
        }
        return present;
    }

    private String sql(Form form) {
        if (form.operation() == Operation.INSERT) {
            return "insert into " + table.name() + " ("
                    + each(form.written(), ", ", column -> dialect.quote(column.name())) + ") "
                    + dialect.insertOptions() + " values (" + each(form.written(), ", ", column -> "?") + ")";
        }
        String condition = Stream.of(
                        each(form.expected(), " and ", dialect::sameValue),
                        each(form.sought(), " and ", column -> dialect.quote(column.name()) + " = ?"),
                        each(whole, " and ", dialect::sameValue))
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining(" and "));
        String where = whole.isEmpty() ? "where " + condition : dialect.oneRow(table, condition);
        return form.operation() == Operation.DELETE
                ? "delete from " + table.only() + table.name() + " " + where
                : "update " + table.only() + table.name() + " set " + assignments(form.written()) + " " + where;
    }

    /** A column with an automatic update timestamp is set to itself, so that the target does not change it. */
    private String assignments(BitSet written) {
        return IntStream.of(writable)
                .filter(index -> written.get(index) || column(index).stamped())
                .mapToObj(index -> {
                    String name = dialect.quote(column(index).name());
                    return name + " = " + (written.get(index) ? "?" : name);
                })
                .collect(Collectors.joining(", "));
    }

    private String each(BitSet indexes, String between, Function<TargetColumn, String> part) {
        return indexes.stream().mapToObj(this::column).map(part).collect(Collectors.joining(between));
    }

    private List<TargetColumn> columnsOf(BitSet indexes) {
        return indexes.stream().mapToObj(this::column).toList();
    }

    private TargetColumn column(int index) {
        return requireNonNull(columns.get(index));
    }

    /** Returns the next parameter's number. */
    private int bind(PreparedStatement statement, int first, Row row, BitSet indexes, LogEntry entry)
            throws SQLException {
        int parameter = first;
        for (int index = indexes.nextSetBit(0); index >= 0; index = indexes.nextSetBit(index + 1)) {
            bind(statement, parameter++, row.cell(index), column(index), entry);
        }
        return parameter;
    }

    private void bind(PreparedStatement statement, int parameter, Cell cell, TargetColumn column, LogEntry entry)
            throws SQLException {
        try {
            if (cell.isNull()) {
                statement.setNull(parameter, Types.OTHER);
            } else {
                dialect.bind(statement, parameter, Conversions.apply(cell, column));
            }
        } catch (ValueRefusedException unfit) {
            throw UnfitValues.ofDatabase(table, cell, entry);
        }
    }
}
