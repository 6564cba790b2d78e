package io.wakeline.cdc.extract.internal.undo;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The net effect of one transaction: the rows as they were before it, and as it left them. It refuses what cannot be undone. */
public final class UndoRows implements AutoCloseable {
    private final Map<TableName, LoggedTable> logged = new LinkedHashMap<>();
    private final long transaction;
    private final LaterLoads loads;
    private final Map<TableName, UndoneTable> tables = new LinkedHashMap<>();

    /** An old row counts 1 and a new row -1, so the versions in between cancel out. */
    private final RowCounts counts = new RowCounts(this::table, 0);

    private @Nullable Change first;

    /** Entries of other tables than the chosen ones are ignored. */
    public UndoRows(ChangeLog log, long transaction, Predicate<TableSchema> chosen) {
        LogState state = log.state().orElseThrow();
        state.tables().stream()
                .filter(table -> chosen.test(table.schema()))
                .forEach(table -> logged.put(table.name(), table));
        this.transaction = transaction;
        this.loads = new LaterLoads(log, state, transaction, chosen);
    }

    public void add(LogEntry entry) {
        if (!logged.containsKey(entry.table())) {
            return;
        } else if (entry instanceof Change change) {
            add(change);
        } else if (entry instanceof TableNotice notice && notice.kind() == TableNotice.Kind.CASCADE) {
            throw refusal("it cascaded to " + notice.table()
                    + ", and the source does not log those rows. For later transactions, register that table with "
                    + Remedies.wholeRows(notice.table()));
        }
    }

    private void add(Change change) {
        TableName name = change.table();
        if (change.operation() == Operation.TRUNCATE) {
            throw refusal("the log has a truncate of " + name
                    + " in it, with no rows. For later truncates, register the table with " + Remedies.wholeRows(name));
        } else if (change.operation() == Operation.LOAD || !change.source().isKnown()) {
            throw refusal("it is Wakeline's own reading of " + name + ", and no transaction of the source");
        }
        requireComplete(requireNonNull(logged.get(name)));
        UndoneTable table = table(name);
        table.problemWith(change.schema()).ifPresent(problem -> {
            throw refusal(problem);
        });
        if (change.operation() != Operation.INSERT) {
            if (!change.before().isWhole()) {
                throw refusal("the log lacks the whole old rows of " + name
                        + ". To be able to undo later transactions: " + Remedies.wholeRows(change.schema()));
            }
            counts.add(table.current(change.before()), 1);
        }
        if (change.operation() != Operation.DELETE) {
            counts.add(table.current(change.after().over(change.before())), -1);
        }
        first = first == null ? change : first;
    }

    /** Call it after the last entry. Returns the first change, which has the transaction's time and source id. */
    Change finish() {
        // A table whose changes were all omitted does not show in the transaction.
        logged.values().forEach(this::requireComplete);
        if (first == null) {
            throw refusal("it has no change to the chosen tables");
        }
        return first;
    }

    List<TableSchema> schemas() {
        return tables.values().stream().map(UndoneTable::schema).toList();
    }

    /** Passes on each old row with the new row that it updates, if any, and then the other new rows. */
    void forEach(BiConsumer<@Nullable Row, @Nullable Row> oldAndNew) {
        counts.drain(group -> {
            Map<Row, Row> replaced = new HashMap<>();
            group.forEach((row, count) -> {
                // Only a table with no key has several copies of a row, and those are never updated.
                if (count < 0 && (count < -1 || replaced.putIfAbsent(fixedPart(row), row) != null)) {
                    LongStream.range(count, 0).forEach(copy -> oldAndNew.accept(null, row));
                }
            });
            group.forEach((row, count) ->
                    LongStream.range(0, count).forEach(copy -> oldAndNew.accept(row, replaced.remove(fixedPart(row)))));
            replaced.values().forEach(row -> oldAndNew.accept(null, row));
        });
    }

    @Override
    public void close() {
        counts.close();
    }

    private void requireComplete(LoggedTable table) {
        if (loads.wasIncomplete(table)) {
            throw refusal("table " + table.name()
                    + " was stale or loading then, or was reloaded on request since. The log may lack some changes to it. To undo only other tables, name them with "
                    + Remedies.either("--table", "include()"));
        }
    }

    private Row fixedPart(Row row) {
        return table(row.schema().table()).fixedPart(row);
    }

    private UndoneTable table(TableName name) {
        return tables.computeIfAbsent(
                name, unused -> new UndoneTable(requireNonNull(logged.get(name)), loads.wasReloaded(name)));
    }

    private WakelineException refusal(String reason) {
        return new WakelineException("Transaction " + transaction + " cannot be undone: " + reason);
    }
}
