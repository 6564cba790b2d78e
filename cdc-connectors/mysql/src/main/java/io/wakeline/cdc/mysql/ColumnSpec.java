package io.wakeline.cdc.mysql;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SchemaCodec;

/**
 * A column as the log has it, and as the server declares it.
 *
 * @param collation empty if it has none, or a statement has left it to the server
 * @param counts whether it is {@code AUTO_INCREMENT}
 */
record ColumnSpec(Column column, DataType type, String collation, boolean counts) {

    /** One that has no id yet, and whose values its writers give. */
    static ColumnSpec of(String name, DataType type, boolean nullable, String collation) {
        return new ColumnSpec(new Column(Column.IN_DOUBT, name, type.logged(), nullable, null), type, collation, false);
    }

    ColumnSpec counting() {
        return new ColumnSpec(column, type, collation, true);
    }

    ColumnSpec generated(String expression) {
        return new ColumnSpec(
                new Column(column.id(), name(), column.type(), column.nullable(), expression), type, collation, counts);
    }

    static ColumnSpec readFrom(ByteReader in) {
        return new ColumnSpec(SchemaCodec.readColumn(in), DataType.readFrom(in), in.readText(), in.readBoolean());
    }

    void writeTo(ByteWriter out) {
        SchemaCodec.write(column, out);
        type.writeTo(out);
        out.writeText(collation);
        out.writeBoolean(counts);
    }

    String name() {
        return column.name();
    }

    ColumnSpec as(int id, ColumnType logged) {
        return new ColumnSpec(
                new Column(id, name(), logged, column.nullable(), column.expression()), type, collation, counts);
    }

    /** Under the id of an earlier column, and if its type is the same, under the type that the log has had for that. */
    ColumnSpec succeeding(ColumnSpec earlier) {
        return as(earlier.column.id(), type.equals(earlier.type) ? earlier.column.type() : column.type());
    }

    ColumnSpec named(String newName) {
        return new ColumnSpec(
                new Column(column.id(), newName, column.type(), column.nullable(), column.expression()),
                type,
                collation,
                counts);
    }
}
