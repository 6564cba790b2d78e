package io.wakeline.cdc.jdbc.internal.compare;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableMapping;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.HashedRows;
import io.wakeline.cdc.spi.SourceReader;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Reads a table's present rows at the source, as the log would have them. */
final class SourceRows {
    private final SourceReader source;
    private final TableSchema logged;
    private final TableSchema atSource;
    private final Optional<TableMapping> filter;
    private final Map<Integer, Mask> masks = new HashMap<>();

    /**
     * {@code masked} is keyed by the columns as the source defines them. Only the rows that the map selects are read.
     */
    SourceRows(SourceReader source, TableSchema logged, Map<Column, Mask> masked, Optional<TableMapping> map) {
        this.filter = map.filter(TableMapping::filtersRows);
        this.source = source;
        this.logged = logged;
        Map<Integer, ColumnType> types = new HashMap<>();
        masked.forEach((column, mask) -> {
            masks.put(column.id(), mask);
            types.put(column.id(), column.type());
        });
        // The source reads a generated column like any other, if it is asked to.
        this.atSource = logged.toBuilder()
                .columns(logged.columns().stream()
                        .map(column -> new Column(
                                column.id(),
                                column.name(),
                                types.getOrDefault(column.id(), column.type()),
                                column.nullable(),
                                null))
                        .toList())
                .build();
    }

    /**
     * Hashes on the server, unless there is a mask, which it cannot apply, or a filter, which would use its collations.
     */
    Optional<HashedRows<Row>> hashed(int[] indexes) {
        return masks.isEmpty() && filter.isEmpty()
                ? source.hashed(
                        atSource,
                        IntStream.of(indexes).mapToObj(atSource.columns()::get).toList())
                : Optional.empty();
    }

    void scan(Consumer<Row> action) {
        Consumer<Row> rows = filter.isEmpty()
                ? action
                : row -> {
                    if (filter.get().selects(row)) {
                        action.accept(row);
                    }
                };
        RowBuilder out = new RowBuilder(logged);
        source.scan(
                atSource,
                masks.isEmpty()
                        ? rows
                        : row -> {
                            for (Cell cell : row) {
                                Optional.ofNullable(masks.get(cell.column().id()))
                                        .ifPresentOrElse(mask -> mask.apply(cell, out), () -> out.addCell(cell));
                            }
                            rows.accept(out.build());
                        });
    }
}
