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
 * @param key a schema with only the sort columns, in sort order. Every before image holds them, and none is ever NULL
 * @param rules anything else that affects the order, such as collations, in the source's own terms. A load restarts if
 *     the rules change
 */
public record KeyOrder(TableSchema key, String rules) {
    /**
     * Returns the order that sorts a table by these columns. {@code rules} is any text that changes whenever the
     * columns' sort order does.
     */
    public static KeyOrder of(TableSchema table, List<String> columns, String rules) {
        return new KeyOrder(
                TableSchema.builder(table.table())
                        .columns(columns.stream()
                                .map(name -> table.columns().get(table.indexOf(name)))
                                .toList())
                        .build(),
                rules);
    }

    /** Extracts the sort key from a row. Returns empty if the row lacks one of the key's cells. */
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

    /** Returns whether both orders sort rows identically, ignoring column names. */
    public boolean isSameAs(KeyOrder other) {
        List<Column> columns = key.columns();
        return rules.equals(other.rules)
                && columns.size() == other.key.columns().size()
                && IntStream.range(0, columns.size())
                        .allMatch(index ->
                                columns.get(index).isSameAs(other.key.columns().get(index)));
    }
}
