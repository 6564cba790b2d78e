package io.wakeline.cdc.jdbc.internal.replica;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.spi.BulkWriter;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Fit;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.RowSelection;
import io.wakeline.cdc.spi.TableBatch;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Writes one table's batches, once it has checked that their values fit. */
final class TableWriter {
    private final Session session;
    private final TableSchema schema;
    private final TargetTable table;
    private final boolean mayEmpty;
    private final Statements statements;

    /** The checks for values that the target might alter, by column index. */
    private final Map<Integer, Fit> checks;

    /**
     * Whether changes must not be merged into net changes: with a trigger, a deferrable key, or no key and extra target
     * columns.
     */
    private final boolean needsEachChange;

    /** Whether the table has a unique index on columns other than the key by which changes are merged. */
    private final boolean hasOtherUniqueIndex;

    /** The columns that the sink has made NOT NULL. */
    private final BitSet strict = new BitSet();

    TableWriter(Session session, TableSchema schema, TargetTable table, boolean mayEmpty) throws SQLException {
        this.session = session;
        this.schema = schema;
        this.table = table;
        this.mayEmpty = mayEmpty;
        this.checks = requireFit(schema.columns(), table, session);
        this.statements = new Statements(session, schema, table);
        this.needsEachChange = table.triggered()
                || schema.deferrableKey()
                || (schema.keyless()
                        && table.columns().stream()
                                .anyMatch(column -> schema.find(column.name()).isEmpty()));
        this.hasOtherUniqueIndex = table.uniqueIndexes() > 1
                || !schema.keySchema().columns().stream()
                        .map(Column::name)
                        .toList()
                        .equals(schema.key());
    }

    TableSchema schema() {
        return schema;
    }

    /**
     * Drops a column's NOT NULL later on, if a transform produces a NULL for it. Only for tables that the sink created.
     */
    void relaxForNulls() {
        schema.columns().stream()
                .filter(column -> column.declaration().notNull())
                .forEach(column -> strict.set(schema.indexOf(column.name())));
    }

    boolean isTriggered() {
        return table.triggered();
    }

    int locks() {
        return table.locks();
    }

    /** Checks the values. Call this before the batch is written. */
    void admit(TableBatch batch) throws SQLException {
        for (Change change : batch.changes()) {
            admit(change);
        }
    }

    /** Runs each change by itself, so that a failure names it. */
    void writeAlone(TableBatch batch) throws SQLException {
        statements.deleteAny(batch.replacedKeys(), batch.table().cause(), null);
        (batch.replacedKeys().isEmpty() ? batch.changes() : batch.netChanges()).forEach(statements::runAlone);
    }

    /** Whether {@link #writeUnordered} may save time on this batch, and may fail where {@link #write} would not. */
    boolean mayConflict(TableBatch batch) {
        return hasOtherUniqueIndex
                && !needsEachChange
                && !schema.keyless()
                && batch.changes().stream()
                        .filter(change -> change.operation() == Operation.UPDATE)
                        .skip(1)
                        .findAny()
                        .isPresent();
    }

    void write(TableBatch batch, @Nullable BulkWriter bulk) throws SQLException {
        if (needsEachChange && batch.replacedKeys().isEmpty()) {
            statements.run(batch.changes(), Statements.Order.UPDATES_AND_DELETES, bulk);
        } else if (mayConflict(batch)) {
            statements.deleteAny(batch.replacedKeys(), batch.table().cause(), bulk);
            statements.run(batch.orderedNetChanges(), Statements.Order.UPDATES, bulk);
        } else {
            writeUnordered(batch, bulk);
        }
    }

    void writeUnordered(TableBatch batch, @Nullable BulkWriter bulk) throws SQLException {
        statements.deleteAny(batch.replacedKeys(), batch.table().cause(), bulk);
        statements.run(batch.netChanges(), Statements.Order.NONE, bulk);
    }

    /** Uses DELETE, since TRUNCATE would show readers an empty table before the commit, or would commit implicitly. */
    void clear() throws SQLException {
        if (!mayEmpty) {
            throw new WakelineException(
                    "Table " + schema.table() + " was truncated, but this instance neither created nor loaded "
                            + table.name() + ", so it does not empty it. Set replaceExistingRows to allow that");
        }
        session.execute("delete from " + table.only() + table.name());
    }

    void backfill(LogEntry cause, Row cells) throws SQLException {
        requireFit(cells, cause);
        statements.setEverywhere(cause, cells);
    }

    /** Sets these cells in the selected rows. With no cells, it deletes the rows. */
    void cascade(LogEntry cause, RowSelection rows, Row cells) throws SQLException {
        requireFit(cells, cause);
        statements.cascade(cause, rows, cells);
    }

    void close() throws SQLException {
        statements.close();
    }

    private void admit(Change change) throws SQLException {
        requireFit(change.after(), change);
        for (int index = strict.nextSetBit(0);
                index >= 0 && !change.after().isEmpty();
                index = strict.nextSetBit(index + 1)) {
            if (change.after().cell(index).isNull()) {
                strict.clear(index);
                session.dialect
                        .declarations()
                        .allowNull(
                                session.connection(),
                                table,
                                schema.columns().get(index).name());
            }
        }
        Optional<String> excess = session.dialect.excessOf(change);
        if (excess.isPresent()) {
            throw new ChangeRefusedException(
                    change, "The " + change + " is too large for " + session + ". " + excess.get(), null);
        }
    }

    private void requireFit(Row row, LogEntry entry) throws SQLException {
        for (Map.Entry<Integer, Fit> check : checks.entrySet()) {
            Cell cell = row.cell(check.getKey());
            try {
                if (cell.hasValue() && !holds(check.getValue(), cell)) {
                    throw UnfitValues.ofType(session, table, cell, entry);
                }
            } catch (ValueRefusedException unfit) {
                throw UnfitValues.ofDatabase(table, cell, entry);
            }
        }
    }

    /** Begins the transaction first, since a check may query the server. */
    private boolean holds(Fit fit, Cell cell) throws SQLException {
        session.connection();
        return fit.holds(cell);
    }

    /** Throws if the table cannot take these columns. Returns the checks that their values need, by column index. */
    static Map<Integer, Fit> requireFit(List<Column> columns, TargetTable table, Session session) throws SQLException {
        Map<Integer, Fit> checks = new TreeMap<>();
        Dialect dialect = session.dialect;
        List<String> problems = new ArrayList<>();
        for (int index = 0; index < columns.size(); index++) {
            Column column = columns.get(index);
            Optional<TargetColumn> found = table.column(column.name());
            Fit fit = column.sent() && found.isPresent()
                    ? ColumnFits.of(session, table, column, found.get())
                    : Fit.Known.ALWAYS;
            if (fit != Fit.Known.ALWAYS) {
                checks.put(index, fit);
            }
            if (column.sent() && found.isEmpty()) {
                problems.add("Table " + table.name() + " of the target has no column " + column.name()
                        + ". Add it, or leave it out in a map");
            } else if (fit == Fit.Known.NEVER) {
                problems.add("Column " + column.name() + " of " + table.name() + " is "
                        + found.orElseThrow().type() + ", which would alter values of " + column.type()
                        + ". Give it the type " + UnfitValues.exactType(session, column));
            } else if (!column.sent()
                    && found.filter(other -> !other.generated()).isPresent()) {
                problems.add("Column " + column.name()
                        + " is generated at the source, which does not send it, so it would go stale in " + table.name()
                        + ". Make it a generated column there, or drop it");
            }
        }
        if (!table.interference().isEmpty()) {
            problems.add("Writing to " + table.name() + " would fire " + String.join(", ", table.interference())
                    + ", which has acted at the source already. Remove that from the target or, to have PostgreSQL turn it off for the sink alone, run: GRANT SET ON PARAMETER session_replication_role TO "
                    + dialect.quote(
                            Objects.toString(session.connection().getMetaData().getUserName(), "role")));
        }
        if (!problems.isEmpty()) {
            throw new TableRefusedException(String.join("\n", problems));
        }
        return checks;
    }
}
