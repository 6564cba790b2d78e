package io.wakeline.cdc.extract.internal.handle;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowMismatchException;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.function.Function;

/**
 * How a handler reads the rows of some tables.
 *
 * @param columns gives the columns that it cannot do without, or throws a {@link RowMismatchException} if it cannot read a schema's rows at all
 */
public record RowUse(TablePattern tables, Function<TableSchema, List<String>> columns) {
    public static RowUse of(TablePattern tables, Class<?> type) {
        return new RowUse(tables, schema -> type == Row.class ? List.of() : schema.columnsRequiredBy(type));
    }

    /** Those of its columns that the source leaves out of a deleted or updated row's old image. */
    public List<String> lackingInOldRows(TableSchema table) {
        return table.identity().isEmpty()
                ? List.of()
                : columns.apply(table).stream()
                        .filter(name -> !table.identity().contains(name)
                                && !table.column(name).derived())
                        .toList();
    }
}
