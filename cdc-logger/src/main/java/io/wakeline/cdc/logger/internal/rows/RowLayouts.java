package io.wakeline.cdc.logger.internal.rows;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The schemas under which a table's rows were stored. A migration rewrites no row: each is stored with the number of
 * its layout, and is converted when it is read.
 */
final class RowLayouts {
    /**
     * The current schema is last. In older ones, a column that has since been dropped has the id {@code IN_DOUBT}, so
     * it matches no column.
     */
    private final List<TableSchema> schemas;

    /** For each layout, the place that each present column has in it, or -1. */
    private final int[][] places;

    private final RowBuilder builder;

    RowLayouts(List<TableSchema> schemas) {
        this.schemas = schemas;
        this.builder = new RowBuilder(present());
        this.places = schemas.stream()
                .map(layout -> layout.columns().stream().map(Column::id).toList())
                .map(ids -> present().columns().stream()
                        .mapToInt(column -> ids.indexOf(column.id()))
                        .toArray())
                .toArray(int[][]::new);
    }

    static RowLayouts readFrom(ByteReader in) {
        return new RowLayouts(in.readAll(() -> SchemaCodec.read(in)));
    }

    void writeTo(ByteWriter out) {
        out.writeAll(schemas, schema -> SchemaCodec.write(schema, out));
    }

    TableSchema present() {
        return schemas.get(schemas.size() - 1);
    }

    RowLayouts then(TableSchema next) {
        List<Column> columns = present().columns();
        boolean same = columns.size() == next.columns().size()
                && IntStream.range(0, columns.size())
                        .allMatch(index ->
                                columns.get(index).isSameAs(next.columns().get(index)));
        List<TableSchema> all = new ArrayList<>();
        schemas.subList(0, schemas.size() - (same ? 1 : 0)).forEach(layout -> all.add(outline(layout, next)));
        all.add(next);
        return new RowLayouts(all);
    }

    /** Whether a row may still hold the value of a column that has been dropped. */
    boolean hasDroppedColumns() {
        return schemas.stream()
                .flatMap(layout -> layout.columns().stream())
                .anyMatch(column -> column.id() == Column.IN_DOUBT);
    }

    /** Returns the layouts to use once every row has been rewritten under the current schema. */
    RowLayouts withPresentAlone() {
        return new RowLayouts(Collections.nCopies(schemas.size(), present()));
    }

    /** The row has the present layout. */
    void write(Row row, ByteWriter out) {
        out.writeVarint(schemas.size() - 1L);
        row.writeTo(out);
    }

    Row read(ByteReader in) {
        int layout = in.readSize();
        Row stored = Row.readFrom(in, schemas.get(layout));
        if (layout == schemas.size() - 1) {
            return stored;
        }
        for (int index = 0; index < places[layout].length; index++) {
            Column column = present().columns().get(index);
            Cell cell = places[layout][index] < 0 ? null : stored.cell(places[layout][index]);
            if (!column.sent()) {
                builder.addAbsent();
            } else if (cell == null) {
                builder.addNull();
            } else {
                builder.add(cell.kind() == column.type().kind() ? cell : cell.value());
            }
        }
        return builder.build();
    }

    private static TableSchema outline(TableSchema layout, TableSchema next) {
        return TableSchema.builder(layout.table())
                .columns(layout.columns().stream()
                        .map(column -> new Column(
                                WholeSchemas.withId(next, column).isPresent() ? column.id() : Column.IN_DOUBT,
                                column.name(),
                                column.type(),
                                true,
                                null))
                        .toList())
                .build();
    }
}
