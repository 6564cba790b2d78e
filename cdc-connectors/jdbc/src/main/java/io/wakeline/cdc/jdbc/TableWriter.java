package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Fit;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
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
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Collects one table's changes, checks that their values fit, and has them written as far together as their order allows. */
final class TableWriter {
    /** What holding a change costs besides its rows. */
    private static final int OVERHEAD = 350;

    private final Session session;
    private final TableSchema schema;
    private final TargetTable table;
    private final boolean mayEmpty;
    private final Statements statements;

    /** By the index of its column, the check for values that the target might alter. */
    private final Map<Integer, Fit> checks;

    private final @Nullable Netting net;
    private final LongPredicate suspect;
    private final List<Change> inOrder = new ArrayList<>();
    private boolean isEmpty;
    private boolean careful;

    /** The columns that the sink has made NOT NULL. */
    private final BitSet strict = new BitSet();

    /** A suspect transaction may have the change that the target refused before. */
    TableWriter(Session session, TableSchema schema, TargetTable table, boolean mayEmpty, LongPredicate suspect)
            throws SQLException {
        this.suspect = suspect;
        this.session = session;
        this.schema = schema;
        this.table = table;
        this.mayEmpty = mayEmpty;
        this.checks = requireFit(schema.columns(), table, session);
        this.statements = new Statements(session, schema, table);

        boolean onlyKeyIsUnique = table.uniqueIndexes() <= 1
                && !schema.key().isEmpty()
                && !schema.deferrableKey()
                && schema.keySchema().columns().stream()
                        .map(Column::name)
                        .toList()
                        .equals(schema.key());
        boolean onlyRowsCount = schema.keyless()
                && table.uniqueIndexes() <= 1
                && schema.columns().stream().noneMatch(Column::derived)
                && table.columns().stream()
                        .allMatch(column -> schema.find(column.name()).isPresent());
        this.net = onlyKeyIsUnique ? new NetChanges() : onlyRowsCount ? new NetRows() : null;
    }

    TableSchema schema() {
        return schema;
    }

    /** Says that a load has just emptied the table, so that its truncate has nothing to do. */
    void emptied() {
        isEmpty = true;
    }

    /** For a table of the sink's own. A NULL that a transform has made then lifts its column's NOT NULL. */
    void relaxForNulls() {
        schema.columns().stream()
                .filter(column -> column.declaration().notNull())
                .forEach(column -> strict.set(schema.indexOf(column.name())));
    }

    /** Returns about how much memory the change holds until the next flush. */
    int add(Change change) throws SQLException {
        if (change.operation() == Operation.TRUNCATE) {
            empty();
            return 0;
        }
        isEmpty = false;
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
        careful |= suspect.test(change.transaction());
        if (net == null || careful || change.operation() == Operation.LOAD) {
            inOrder.add(change);
        } else if (!net.add(change)) {
            inOrder.addAll(net.drain());
            inOrder.add(change);
        }
        return change.before().size() + change.after().size() + OVERHEAD;
    }

    /** TRUNCATE would show readers an empty table before the commit, or commit by itself. */
    private void empty() throws SQLException {
        if (!mayEmpty) {
            throw new WakelineException(
                    "Table " + schema.table() + " was truncated, but this instance neither created nor loaded "
                            + table.name() + ", so it does not empty it. Set replaceExistingRows to allow that");
        }
        flush();
        if (!isEmpty) {
            session.execute("delete from " + table.only() + table.name());
        }
        isEmpty = true;
    }

    void backfill(TableNotice notice) throws SQLException {
        requireFit(notice.backfill(), notice);
        statements.setEverywhere(notice);
    }

    void cascade(TableNotice notice) throws SQLException {
        flush();
        requireFit(notice.backfill(), notice);
        statements.cascade(notice);
    }

    void flush() throws SQLException {
        if (net != null) {
            inOrder.addAll(net.drain());
        }
        if (careful) {
            statements.runCarefully(inOrder);
        } else {
            try {
                statements.run(inOrder);
            } catch (ChangeRefusedException | DriftException ofNettedChange) {
                // It may stand for several changes, of which only one is at fault.
                throw new BatchRefusedException();
            }
        }
        careful = false;
        inOrder.clear();
    }

    void close() throws SQLException {
        statements.close();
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

    /** A check may ask the server, which has to be inside our transaction. */
    private boolean holds(Fit fit, Cell cell) throws SQLException {
        session.connection();
        return fit.holds(cell);
    }

    /** Returns the checks that values need, by the indexes of their columns. */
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
            problems.add("Writing to " + table.name() + " would set off " + String.join(", ", table.interference())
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
