package io.wakeline.cdc.spi;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Writes the parts of an undo script in a source's SQL. It connects to nothing.
 *
 * <p>The script has {@link #begin}, two temporary tables for each table that the transaction changed, the inserts
 * that fill them, and {@link #apply}.
 */
public interface UndoDialect {
    /** The statements that set up the session, so that it reads each {@link #literal} exactly. */
    String begin();

    /** Quotes a name, whatever characters it has. */
    String quote(String name);

    /** Quotes a table's name, with its schema. */
    default String quote(TableName table) {
        return quote(table.schema()) + "." + quote(table.name());
    }

    /** Repeats a piece of SQL for each column, with the quoted name in place of each {@code ?}. */
    default String repeat(String sql, List<String> columns, String separator) {
        return columns.stream().map(column -> sql.replace("?", quote(column))).collect(Collectors.joining(separator));
    }

    /** The schema that holds the temporary tables for this table. */
    String temporarySchema(TableName table);

    /** Creates a temporary table that has {@link UndoTable#ROW_NUMBER} and then the table's columns. */
    String createTemporary(TableName temporary, TableSchema table);

    /** The literal for a cell that has a value. */
    String literal(Cell cell);

    /**
     * Writes the statements that replace each table's new rows with its old rows, in one transaction. They must commit nothing unless every new
     * row is still there as it was and all foreign keys hold, even if the client goes on after an error.
     */
    void apply(List<UndoTable> tables, Appendable script) throws IOException;
}
