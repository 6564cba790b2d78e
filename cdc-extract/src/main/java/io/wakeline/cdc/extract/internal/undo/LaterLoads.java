package io.wakeline.cdc.extract.internal.undo;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LogReader;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableState;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Finds the tables that were loaded during or after a transaction. While a table is stale or loading, the log omits some
 * of its changes and rewrites others. A later load means that its rows may have been rewritten with no change logged.
 */
final class LaterLoads {
    /** The first notice about each table's staleness or loads, from the transaction on. */
    private final Map<TableName, TableNotice> first = new HashMap<>();

    private final Set<TableName> reloaded = new HashSet<>();
    private final long transaction;

    /** Reads the log from the transaction to its end. Only the row store is told of the reloads of tables with whole rows. */
    LaterLoads(ChangeLog log, LogState state, long transaction, Predicate<TableSchema> tables) {
        this.transaction = transaction;
        try (LogReader reader =
                LogReader.open(log, state, Audience.STORE_NAME, tables, state.endOf(transaction - 1), Instant.MIN)) {
            for (LogEntry entry = reader.next(); entry != null; entry = reader.next()) {
                if (entry instanceof TableNotice notice
                        && notice.kind() != TableNotice.Kind.SCHEMA
                        && notice.kind() != TableNotice.Kind.CASCADE) {
                    first.putIfAbsent(notice.table(), notice);
                    if (notice.bounds().isAll()) {
                        reloaded.add(notice.table());
                    }
                }
            }
        }
    }

    /** Whether the log may lack some of the transaction's changes to this table. */
    boolean wasIncomplete(LoggedTable table) {
        TableNotice next = first.get(table.name());
        if (table.firstIn() > transaction) {
            return false;
        } else if (next != null) {
            // The start of a load does not say whether the table was stale before.
            return next.kind() != TableNotice.Kind.STALE || next.transaction() == transaction;
        }
        return table.state() instanceof TableState.Doubted
                || table.load()
                        .filter(load -> load.audience().includes(Audience.STORE_NAME))
                        .isPresent()
                || !table.loads().staleParts().isEmpty();
    }

    /** Whether the whole table has been marked stale or loaded since. */
    boolean wasReloaded(TableName table) {
        return reloaded.contains(table);
    }
}
