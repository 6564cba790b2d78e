package io.wakeline.cdc.spi;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The order in which a source reads a table's chunks.
 *
 * @param key has just the columns that it sorts by, in that order. Every old row holds them, and none is ever NULL
 * @param rules what else decides the order, such as collations, in the source's own terms. A load starts again if they change
 */
public record KeyOrder(TableSchema key, String rules) {
    /** The order of these columns of a table. The rules are any text that changes when the way in which they sort does. */
    public static KeyOrder of(TableSchema table, List<String> columns, String rules) {
        return new KeyOrder(
                TableSchema.builder(table.table())
                        .columns(columns.stream()
                                .map(name -> table.columns().get(table.indexOf(name)))
                                .toList())
                        .build(),
                rules);
    }

    /** Empty if the row lacks one of the cells. */
    public Optional<Row> keyOf(Row row) {
        RowBuilder cells = new RowBuilder(key);
        for (Column column : key.columns()) {
            Optional<Cell> cell = row.find(column);
            if (cell.isEmpty()) {
                return Optional.empty();
            }
            cells.addCell(cell.get());
        }
        return Optional.of(cells.build());
    }

    /** Whether both sort rows alike, whatever the columns are called. */
    public boolean isSameAs(KeyOrder other) {
        List<Column> columns = key.columns();
        return rules.equals(other.rules)
                && columns.size() == other.key.columns().size()
                && IntStream.range(0, columns.size())
                        .allMatch(index ->
                                columns.get(index).isSameAs(other.key.columns().get(index)));
    }
}
