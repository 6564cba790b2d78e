package io.wakeline.cdc.iceberg.internal.schema;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.UnfitValueException;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Turns rows of one source schema into rows of a layout that has a field for each of their columns. */
public final class RowMapping {
    /** A value does not fit its field. */
    public static final class Misfit extends RuntimeException {
        private final transient Column column;

        private Misfit(Column column) {
            super(null, null, false, false);
            this.column = column;
        }

        public UnfitValueException at(LogEntry entry) {
            return new UnfitValueException("Iceberg", column, entry);
        }
    }

    private final Type[] types;

    /** For each of the source's columns, the place of its field, or -1. */
    private final int[] places;

    private final List<Column> keyColumns;
    private final KeyFields key;
    private final int[] keyPlaces;

    public RowMapping(TableSchema source, Layout layout) {
        this.types = layout.fields().stream().map(Types.NestedField::type).toArray(Type[]::new);
        this.places = source.columns().stream()
                .mapToInt(column -> column.sent() ? layout.placeOf(column.name()) : -1)
                .toArray();
        this.keyColumns = KeyFields.columnsOf(source);
        this.keyPlaces = keyColumns.stream()
                .mapToInt(column -> layout.placeOf(column.name()))
                .toArray();
        this.key = new KeyFields(
                IntStream.of(keyPlaces)
                        .mapToObj(place -> layout.fields().get(place).fieldId())
                        .toList(),
                !source.keyless() && !source.deferrableKey());
    }

    public KeyFields key() {
        return key;
    }

    /** The row's values, with null in each field for which it has no cell. */
    public @Nullable Object[] valuesOf(Row row) {
        return overlay(row, new Object[types.length]);
    }

    /** Puts the cells that are present in place of these values, and returns the same array. */
    public @Nullable Object[] overlay(Row row, @Nullable Object[] values) {
        int index = 0;
        for (Cell cell : row) {
            int place = places[index++];
            if (place >= 0 && cell.isPresent()) {
                values[place] = valueOf(cell, types[place]);
            }
        }
        return values;
    }

    /** The values of the key's fields alone, from an old row or from a {@linkplain Change#key key}. */
    public @Nullable Object[] keyValuesOf(Row row) {
        @Nullable Object[] values = new Object[types.length];
        for (int index = 0; index < keyPlaces.length; index++) {
            values[keyPlaces[index]] = valueOf(row.cell(keyColumns.get(index).name()), types[keyPlaces[index]]);
        }
        return values;
    }

    /** As {@link Values#of}, but it throws a {@link Misfit}. */
    public static @Nullable Object valueOf(Cell cell, Type type) {
        try {
            return Values.of(cell, type);
        } catch (ValueRefusedException refused) {
            throw new Misfit(cell.column());
        }
    }
}
