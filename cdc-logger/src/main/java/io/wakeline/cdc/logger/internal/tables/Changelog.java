package io.wakeline.cdc.logger.internal.tables;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.logger.internal.rows.KeptRow;
import io.wakeline.cdc.logger.internal.rows.KeptTable;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LoadCursor;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoad;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Logs the changes of one table with whole rows, for the table's current state. Whatever the source sends, the logged
 * changes are consistent with the rows in the store, and so with every consumer's rows. All rows have the logged
 * schema.
 */
public final class Changelog {
    private final EntryWriter out;
    private final LoggedTable table;
    private final KeptTable kept;
    private final Runnable keepAlive;
    private final Row none;

    Changelog(EntryWriter out, LoggedTable table, KeptTable kept, Runnable keepAlive) {
        this.out = out;
        this.table = table;
        this.kept = kept;
        this.keepAlive = keepAlive;
        this.none = Row.empty(table.schema());
    }

    /** Logs a change of the stream. Returns false if the store lacks its old row. */
    public boolean write(Operation operation, Row before, Row after) {
        if (operation == Operation.TRUNCATE) {
            clear();
            return true;
        } else if (operation == Operation.INSERT) {
            put(after);
            return true;
        }
        KeptRow old = kept.find(before);
        if (old == null) {
            if (operation == Operation.UPDATE && after.isWhole()) {
                put(after);
            }
            return false;
        } else if (operation == Operation.DELETE) {
            emit(Operation.DELETE, old.row(), none);
            return true;
        }
        Row whole = after.over(old.row());
        KeptRow inTheWay = kept.hasKey() && !kept.haveSameKey(old.row(), whole) ? kept.find(whole) : null;
        if (inTheWay != null) {
            emit(Operation.DELETE, inTheWay.row(), none);
        }
        emit(Operation.UPDATE, old.row(), whole);
        return true;
    }

    /**
     * Logs each row that matches {@code sought} as deleted or, if {@code set} has cells, as updated, and reports it to
     * {@code changed}.
     */
    void cascade(Cascade cascade, Row sought, Row set, BiConsumer<Row, @Nullable Row> changed) {
        kept.forEachReferring(cascade, sought, row -> {
            Row after = set.isEmpty() ? none : set.over(row);
            write(set.isEmpty() ? Operation.DELETE : Operation.UPDATE, row, after);
            changed.accept(row, set.isEmpty() ? null : after);
            keepAlive.run();
        });
    }

    /** Logs every row as deleted. */
    public void clear() {
        forEach(row -> emit(Operation.DELETE, row, none));
    }

    /**
     * Logs the insert or update, if any, that makes the store match a row that a load has read, and confirms the row.
     */
    public void compare(Row loaded) {
        KeptRow old = kept.find(loaded);
        if (old == null || (!kept.hasKey() && old.unconfirmed() == 0)) {
            emit(Operation.INSERT, none, loaded);
        } else if (!old.row().equals(loaded)) {
            emit(Operation.UPDATE, old.row(), loaded);
        }
        confirm(loaded);
    }

    /** Records that the source has this row. The record is logged for the store alone, so that it survives a crash. */
    public void confirm(Row row) {
        KeptRow found = kept.find(row);
        if (found != null && found.unconfirmed() > 0) {
            out.appendStale(table.group(), Audience.STORE, Operation.INSERT, none, kept.identifying(row));
        }
    }

    /**
     * Withdraws the confirmation of a row that is about to change. This matters only among identical rows of a table
     * with no key.
     */
    public void withdraw(Row row) {
        if (!kept.hasKey()) {
            out.appendStale(table.group(), Audience.STORE, Operation.DELETE, row, none);
        }
    }

    /** Logs a delete for each row of the page that is within the comparison's bounds and was not confirmed. */
    public long sweep(KeptTable.Page page, Bounds bounds) {
        long deleted = 0;
        for (KeptRow row : page.rows()) {
            for (long left = bounds.contains(row.row()) ? row.unconfirmed() : 0; left > 0; left--, deleted++) {
                emit(Operation.DELETE, row.row(), none);
            }
        }
        return deleted;
    }

    /** Logs a delete for every unconfirmed row of the table. */
    public void sweep() {
        forEachPage(page -> sweep(page, Bounds.ALL));
    }

    /** Logs an update of each row, with its values for newly added columns. */
    void fill(Row backfill) {
        forEach(row -> {
            Row filled = backfill.over(row);
            if (!filled.equals(row)) {
                emit(Operation.UPDATE, row, filled);
            }
        });
    }

    /**
     * Logs an insert, or an update if the store has a row with that key, which the source must have removed without
     * reporting it.
     */
    private void put(Row row) {
        KeptRow old = kept.hasKey() ? kept.find(row) : null;
        emit(old == null ? Operation.INSERT : Operation.UPDATE, old == null ? none : old.row(), row);
    }

    private void forEach(Consumer<Row> action) {
        forEachPage(page -> page.rows().forEach(row -> {
            for (long copy = 0; copy < row.copies(); copy++) {
                action.accept(row.row());
            }
        }));
    }

    private void forEachPage(Consumer<KeptTable.Page> action) {
        kept.forEachPage(action.andThen(page -> keepAlive.run()));
    }

    /**
     * Logs a change. For consumers that are loading the table from the store, a change beyond that load's cursor is
     * marked stale or omitted.
     */
    private void emit(Operation operation, Row before, Row after) {
        out.count(table.name(), operation);
        TableLoad load = table.loads().fromStore().orElse(null);
        boolean had = load == null || hasReached(load, before.isEmpty() ? after : before);
        boolean has = load == null || hasReached(load, after.isEmpty() ? before : after);
        if (load == null || (had && has)) {
            out.append(table.group(), Audience.EVERYONE, operation, before, after);
            return;
        }
        out.append(table.group(), load.audience().others(), operation, before, after);
        if (had) {
            out.append(table.group(), load.audience(), Operation.DELETE, before, none);
            emitBeyond(load, Operation.INSERT, none, after);
        } else if (has) {
            emitBeyond(load, Operation.DELETE, before, none);
            out.append(table.group(), load.audience(), Operation.INSERT, none, after);
        } else {
            emitBeyond(load, operation, before, after);
        }
    }

    private void emitBeyond(TableLoad load, Operation operation, Row before, Row after) {
        if (!load.returning().isNobody()) {
            out.appendStale(table.group(), load.returning(), operation, before, after);
        }
    }

    private boolean hasReached(TableLoad load, Row row) {
        return load.cursor() instanceof LoadCursor.Stored cursor
                && kept.place(row).compareTo(cursor.last()) <= 0;
    }
}
