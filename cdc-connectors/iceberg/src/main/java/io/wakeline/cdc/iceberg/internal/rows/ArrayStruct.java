package io.wakeline.cdc.iceberg.internal.rows;

import org.apache.iceberg.StructLike;
import org.jspecify.annotations.Nullable;

/** Shows an array of values to Iceberg as a row. */
final class ArrayStruct implements StructLike {
    private final @Nullable Object[] values;

    ArrayStruct(@Nullable Object[] values) {
        this.values = values;
    }

    @Override
    public int size() {
        return values.length;
    }

    /** Partition transforms ask for a CharSequence, and compare what they get with strings. */
    @Override
    public <T> @Nullable T get(int place, Class<T> type) {
        Object value = values[place];
        return type.cast(type == CharSequence.class && value != null ? value.toString() : value);
    }

    @Override
    public <T> void set(int place, T value) {
        values[place] = value;
    }
}
