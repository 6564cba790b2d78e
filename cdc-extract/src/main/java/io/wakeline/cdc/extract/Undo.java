package io.wakeline.cdc.extract;

import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.undo.UndoRows;
import io.wakeline.cdc.extract.internal.undo.UndoScript;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.UndoDialect;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Writes the SQL script that reverses one transaction of a log. It never connects to the source, and never runs the script.
 *
 * <p>The script is one transaction. It fails and changes nothing if one of the rows has changed since.
 */
public final class Undo {
    private final ChangeLog log;
    private final ChangeSource source;
    private final long transaction;
    private final List<String> tables = new ArrayList<>();

    private Undo(ChangeLog log, ChangeSource source, long transaction) {
        this.log = log;
        this.source = source;
        this.transaction = transaction;
    }

    /** The undo of the transaction that has this {@linkplain Transaction#number number}, in the SQL of the log's source. */
    public static Undo of(ChangeLog log, ChangeSource source, long transaction) {
        return new Undo(log, source, transaction);
    }

    /** Reverses only the changes to the tables that these patterns match. By default it reverses all. */
    public Undo include(String... patterns) {
        tables.addAll(List.of(patterns));
        return this;
    }

    /**
     * Writes the script, which must be saved as UTF-8. The rows of a large transaction pass through a file in
     * {@code java.io.tmpdir}.
     *
     * @throws WakelineException before it writes anything, if the log lacks something that the script needs
     */
    public void writeTo(Appendable script) throws IOException {
        UndoDialect dialect = source.undoDialect();
        Extraction.Builder reading = Extraction.builder(log)
                .transaction(transaction)
                .include(tables.toArray(String[]::new))
                .acceptCascades();
        Predicate<TableSchema> included = reading.selection()::reads;
        try (UndoRows rows = new UndoRows(
                        log,
                        transaction,
                        included.and(table -> !source.eventTables().contains(table.table())));
                Extraction extraction = reading.onNotice(rows::add).batch()) {
            extraction.forEach(rows::add);
            new UndoScript(dialect, script).write(rows);
        }
    }
}
