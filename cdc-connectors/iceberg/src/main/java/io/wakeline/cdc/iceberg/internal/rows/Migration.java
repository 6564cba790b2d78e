package io.wakeline.cdc.iceberg.internal.rows;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.iceberg.internal.schema.KeyFields;
import io.wakeline.cdc.iceberg.internal.schema.Layout;
import io.wakeline.cdc.iceberg.internal.schema.RowMapping;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Takes a table's rows to a new layout. It changes only metadata where Iceberg allows that, and otherwise writes all rows again. */
public final class Migration {
    private final TableRows rows;
    private final Layout next;

    /** For each field of the new layout, the place of the old field that has its values, or -1. */
    private final int[] origins;

    /** The function gives the name that a new field had in the old layout, if it had one. */
    public Migration(TableRows rows, Layout next, Function<String, Optional<String>> oldName) {
        this.rows = rows;
        this.next = next;

        this.origins = next.fields().stream()
                .mapToInt(field ->
                        oldName.apply(field.name()).map(rows.layout()::placeOf).orElse(-1))
                .toArray();
    }

    /** The row is in the source's new schema, and has the values of those new columns that the layout has no default for. */
    public void run(Row fill) throws IOException {
        RowMapping mapping = new RowMapping(fill.schema(), next);
        Layout old = rows.layout();
        List<RowFile> files = mustRewrite(fill, mapping.key()) ? rows.clear() : List.of();
        rows.useLayout(next);
        rows.useKey(mapping.key());
        for (RowFile file : files) {
            ParquetRows.readLive(
                    file,
                    old.fields(),
                    Expressions.alwaysTrue(),
                    (position, values) -> rows.append(mapping.overlay(fill, moved(values))));
        }
    }

    private boolean mustRewrite(Row fill, KeyFields key) {
        Layout old = rows.layout();
        boolean changesFieldId = IntStream.range(0, origins.length)
                .anyMatch(place -> origins[place] >= 0
                        && old.fields().get(origins[place]).fieldId()
                                != next.fields().get(place).fieldId());
        boolean changesPartitionColumn = old.spec().fields().stream()
                .anyMatch(field -> !old.schema()
                        .findType(field.sourceId())
                        .equals(next.schema().findType(field.sourceId())));
        // Logged deletes could not find their rows again under another key.
        boolean losesDeletes = !key.equals(rows.key()) && rows.hasLoggedDeletes();
        return !rows.isEmpty() && (changesFieldId || changesPartitionColumn || losesDeletes || !fill.isEmpty());
    }

    private @Nullable Object[] moved(@Nullable Object[] old) {
        @Nullable Object[] values = new Object[origins.length];
        for (int place = 0; place < values.length; place++) {
            Types.NestedField field = next.fields().get(place);
            Object value = origins[place] < 0 ? field.initialDefault() : old[origins[place]];
            values[place] = value == null
                    ? null
                    : switch (field.type().typeId()) {
                        case LONG -> Long.valueOf(((Number) value).longValue());
                        case DOUBLE -> Double.valueOf(((Number) value).doubleValue());
                        case STRING -> value instanceof BigDecimal number ? number.toPlainString() : value;
                        default -> value;
                    };
        }
        return values;
    }
}
