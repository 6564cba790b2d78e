package io.wakeline.cdc.spi;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Reads and writes the binary form of {@link Bounds}.
 *
 * <pre>
 * list of: column, u8 whether it is a range, and then
 *     for a range: list of at most one value, twice
 *     otherwise:   list of values                       a value is a row of that one column
 * </pre>
 */
public final class BoundsCodec {
    private BoundsCodec() {}

    /** Writes the bounds together with their column definitions, so that they can be read without a schema. */
    public static void write(Bounds bounds, ByteWriter out) {
        out.writeAll(bounds.conditions(), condition -> {
            SchemaCodec.write(condition.column(), out);
            TableSchema schema = schemaOf(condition.column());
            Consumer<Object> writeValue = value -> Row.of(schema, value).writeTo(out);
            out.writeBoolean(condition instanceof Bounds.Range);
            if (condition instanceof Bounds.Range range) {
                out.writeAll(range.from().stream().toList(), writeValue);
                out.writeAll(range.to().stream().toList(), writeValue);
            } else {
                out.writeAll(((Bounds.OneOf) condition).values(), writeValue);
            }
        });
    }

    /** Reads what {@link #write} wrote. */
    public static Bounds read(ByteReader in) {
        return new Bounds(in.readAll(() -> readCondition(in)));
    }

    private static Bounds.Condition readCondition(ByteReader in) {
        Column column = SchemaCodec.readColumn(in);
        TableSchema schema = schemaOf(column);
        Supplier<Object> readValue =
                () -> requireNonNull(Row.readFrom(in, schema).cell(0).value());
        return in.readBoolean()
                ? new Bounds.Range(
                        column,
                        in.readAll(readValue).stream().findFirst(),
                        in.readAll(readValue).stream().findFirst())
                : new Bounds.OneOf(column, in.readAll(readValue));
    }

    private static TableSchema schemaOf(Column column) {
        return TableSchema.builder("partition.bounds").columns(List.of(column)).build();
    }
}
