package io.wakeline.cdc.extract.internal.undo;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The net effect of one transaction: the rows as they were before it, and as it left them. It refuses what cannot be undone. */
public final class UndoRows implements AutoCloseable {
    private final Map<TableName, LoggedTable> logged = new HashMap<>();
    private final long transaction;
    private final List<TableName> ignored;
    private final Map<TableName, UndoneTable> tables = new LinkedHashMap<>();

    /** An old row counts 1 and a new row -1, so the versions in between cancel out. */
    private final RowCounts counts = new RowCounts(this::table, 0);

    private @Nullable Change first;

    /** The ignored tables are those that the source makes up for its own events. */
    public UndoRows(List<LoggedTable> logged, long transaction, List<TableName> ignored) {
        logged.forEach(table -> this.logged.put(table.name(), table));
        this.transaction = transaction;
        this.ignored = ignored;
    }

    public void add(LogEntry entry) {
        if (entry instanceof Change change && !ignored.contains(change.table())) {
            add(change);
        } else if (entry instanceof TableNotice notice && notice.kind() == TableNotice.Kind.CASCADE) {
            throw refusal("it cascaded to " + notice.table()
                    + ", and the source does not log those rows. For later transactions, register that table with "
                    + Remedies.wholeRows(notice.table()));
        } else if (entry instanceof TableNotice notice && notice.kind() == TableNotice.Kind.STALE) {
            throw refusal("the log lacks some of its changes to " + notice.table() + ", because " + notice.reason());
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

    /** The first change, which has the transaction's time and source id. */
    Change first() {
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
            ListMultimap<Row, Row> newRows = LinkedListMultimap.create();
            group.forEach((row, count) -> LongStream.range(count, 0).forEach(copy -> newRows.put(fixedPart(row), row)));
            group.forEach((row, count) -> LongStream.range(0, count).forEach(copy -> {
                List<Row> sameKey = newRows.get(fixedPart(row));
                oldAndNew.accept(row, sameKey.isEmpty() ? null : sameKey.remove(0));
            }));
            newRows.values().forEach(row -> oldAndNew.accept(null, row));
        });
    }

    @Override
    public void close() {
        counts.close();
    }

    private Row fixedPart(Row row) {
        return table(row.schema().table()).fixedPart(row);
    }

    private UndoneTable table(TableName name) {
        return tables.computeIfAbsent(name, unused -> new UndoneTable(requireNonNull(logged.get(name)), transaction));
    }

    private WakelineException refusal(String reason) {
        return new WakelineException("Transaction " + transaction + " cannot be undone: " + reason);
    }
}
