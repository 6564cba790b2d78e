package io.wakeline.cdc.kafka;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.UnfitValueException;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of one schema, or their keys, as Debezium's structs. */
final class DebeziumRows {
    private final String format;
    private final List<DebeziumType> types = new ArrayList<>();
    private final List<ConnectSchema.Field> fields = new ArrayList<>();
    private final int[] indexes;
    private final boolean typedJson;

    DebeziumRows(TableSchema schema, DebeziumFormat format, DebeziumFormat.Schemas part) {
        this.format = "The format " + format;
        this.typedJson = !format.isAvro() && format.hasSchemaIn(part);
        for (Column column : schema.columns()) {
            new DebeziumTypes(format, part).of(column).ifPresent(type -> {
                types.add(type);
                fields.add(type.schema().as(column.name()));
            });
        }
        indexes = fields.stream()
                .map(ConnectSchema.Field::name)
                .mapToInt(schema::indexOf)
                .toArray();
    }

    ConnectSchema schema(String name) {
        return ConnectSchema.struct(fields).named(name, 0);
    }

    boolean has(Column column) {
        return fields.stream().anyMatch(field -> field.name().equals(column.name()));
    }

    /** Converts one of this change's rows, or its key. A column that a map has added may be missing from an old row. */
    List<@Nullable Object> valuesOf(Row row, Change change) {
        List<@Nullable Object> values = new ArrayList<>(indexes.length);
        for (int field = 0; field < indexes.length; field++) {
            Cell cell = row.cell(indexes[field]);
            if (!cell.isPresent() && !cell.column().derived() && !change.deletesTaggedRows()) {
                throw new UnfitValueException(
                        format,
                        cell.column(),
                        change,
                        "The source did not send it. Leave it out: "
                                + Remedies.mapWithout(
                                        change.table(), cell.column().name()));
            }
            try {
                Object value = cell.isPresent() ? types.get(field).valueOf(cell) : null;
                if (typedJson && isMisread(value, fields.get(field).schema())) {
                    throw new ValueRefusedException();
                }
                values.add(value);
            } catch (ValueRefusedException | ArithmeticException unfit) {
                throw new UnfitValueException(format, cell.column(), change);
            }
        }
        return values;
    }

    /**
     * Whether Kafka Connect would read the JSON as another value. It reads NaN and infinity as 0.0, and NULL in a
     * required field as the default.
     */
    private static boolean isMisread(@Nullable Object value, ConnectSchema schema) {
        return value == null ? schema.fallback() != null : !isFinite(value);
    }

    private static boolean isFinite(@Nullable Object value) {
        return value instanceof List<?> parts
                ? parts.stream().allMatch(DebeziumRows::isFinite)
                : !(value instanceof Number number) || Double.isFinite(number.doubleValue());
    }
}
