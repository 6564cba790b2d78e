package io.wakeline.cdc.mysql;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import java.util.List;
import java.util.Optional;

/**
 * A column as the log has it, and as the server declares it.
 *
 * @param collation empty if it has none, or a statement left it to the server's default
 * @param counts whether it is {@code AUTO_INCREMENT}
 */
record ColumnSpec(Column column, DataType type, String collation, boolean counts) {

    /** Creates a column that has no id yet, and is neither generated nor {@code AUTO_INCREMENT}. */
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

    /**
     * Adds a declaration with the type, {@code NOT NULL} and {@code AUTO_INCREMENT}, for targets that create the
     * column.
     */
    ColumnSpec declared() {
        return declared(type.spelled(), "");
    }

    /** A column that an earlier release has stored stays without a declaration, until the catalog is next read. */
    ColumnSpec withDefault(Optional<Tokens.Token> given) {
        return column.declaration().equals(Declaration.NONE)
                ? this
                : declared(column.declaration().type(), ColumnDefault.declared(given, type));
    }

    /** MariaDB's {@code JSON} is text with a check. */
    ColumnSpec holdingJson() {
        return type.name().equals("longtext")
                ? declared("json", column.declaration().defaultValue())
                : this;
    }

    private ColumnSpec declared(String spelledType, String defaultValue) {
        Optional<Declaration.Counter> counter = counts
                ? Optional.of(new Declaration.Counter(Declaration.Counter.Bond.IDENTITY, "", ""))
                : Optional.empty();
        return new ColumnSpec(
                column.with(new Declaration(
                        Declaration.MYSQL, spelledType, "", List.of(), !column.nullable(), defaultValue, counter)),
                type,
                collation,
                counts);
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
                new Column(id, name(), logged, column.nullable(), column.expression()).with(column.declaration()),
                type,
                collation,
                counts);
    }

    /** Takes the id of an earlier column and, if the server's type is unchanged, also its logged type. */
    ColumnSpec succeeding(ColumnSpec earlier) {
        return as(earlier.column.id(), type.equals(earlier.type) ? earlier.column.type() : column.type());
    }

    ColumnSpec named(String newName) {
        return new ColumnSpec(
                new Column(column.id(), newName, column.type(), column.nullable(), column.expression())
                        .with(column.declaration()),
                type,
                collation,
                counts);
    }
}
