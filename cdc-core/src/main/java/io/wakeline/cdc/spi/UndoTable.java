package io.wakeline.cdc.spi;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.util.List;

/**
 * One table of an {@linkplain UndoDialect undo script}.
 *
 * @param schema the table as it is now, without the columns that the source does not send
 * @param oldRows the temporary table with the rows as they were before the transaction
 * @param newRows the temporary table with the rows as the transaction left them. A row that has the same
 *     {@link #ROW_NUMBER} in both is restored by an update. With no key there is no such row, and new rows are numbered from 1
 * @param oldCount how many old rows there are
 * @param newCount how many new rows there are
 */
public record UndoTable(TableSchema schema, TableName oldRows, TableName newRows, long oldCount, long newCount) {
    /** The first column of both temporary tables. */
    public static final String ROW_NUMBER = "wakeline_row";

    /** The table's name at the source. */
    public TableName name() {
        return schema.table();
    }

    /** The columns that an insert sets: all but the generated ones. */
    public List<String> inserted() {
        return schema.columns().stream()
                .filter(column -> column.expression() == null)
                .map(Column::name)
                .toList();
    }

    /** The columns that an update sets: those of an insert, without the key and the identity columns. */
    public List<String> updated() {
        List<String> fixed = fixedColumns(schema);
        return inserted().stream().filter(name -> !fixed.contains(name)).toList();
    }

    /** The key and the identity columns. A row that differs in one of these is restored by a delete and an insert. */
    public static List<String> fixedColumns(TableSchema schema) {
        return schema.columns().stream()
                .filter(column -> schema.key().isEmpty()
                        || schema.key().contains(column.name())
                        || column.declaration()
                                .counter()
                                .filter(counter -> counter.bond() == Declaration.Counter.Bond.IDENTITY)
                                .isPresent())
                .map(Column::name)
                .toList();
    }
}
