package io.wakeline.cdc.mysql;

import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A table's definition.
 *
 * @param charset the default character set for new text columns
 * @param lastId the highest id that any of its columns has had
 */
record TableSpec(
        TableName name,
        List<ColumnSpec> columns,
        List<String> key,
        List<Cascade> cascades,
        String charset,
        int lastId) {
    static TableSpec none(TableName name) {
        return new TableSpec(name, List.of(), List.of(), List.of(), "", 0);
    }

    static TableSpec readFrom(ByteReader in) {
        return new TableSpec(
                SchemaCodec.readName(in),
                in.readAll(() -> ColumnSpec.readFrom(in)),
                in.readAll(in::readText),
                in.readAll(() -> SchemaCodec.readCascade(in)),
                in.readText(),
                in.readSize());
    }

    void writeTo(ByteWriter out) {
        SchemaCodec.write(name, out);
        out.writeAll(columns, column -> column.writeTo(out));
        out.writeAll(key, out::writeText);
        out.writeAll(cascades, cascade -> SchemaCodec.write(cascade, out));
        out.writeText(charset);
        out.writeVarint(lastId);
    }

    /** Column names are case-insensitive. */
    Optional<ColumnSpec> find(String column) {
        return columns.stream()
                .filter(each -> each.name().equalsIgnoreCase(column))
                .findFirst();
    }

    TableSchema schema() {
        return TableSchema.builder(name)
                .columns(columns.stream().map(ColumnSpec::column).toList())
                .key(key)
                .cascades(cascades)
                .build();
    }

    /**
     * Assigns column ids: a column keeps the id of the earlier column with the same name, and any other gets a new id.
     */
    TableSpec succeeding(TableSpec earlier) {
        int last = earlier.lastId;
        List<ColumnSpec> identified = new ArrayList<>();
        for (ColumnSpec column : columns) {
            ColumnSpec before = earlier.find(column.name()).orElse(null);
            identified.add(
                    before != null
                            ? column.succeeding(before)
                            : column.as(++last, column.column().type()));
        }
        List<Integer> ids = columns.stream().map(column -> column.column().id()).toList();
        List<Cascade> moved = cascades.stream()
                .map(cascade -> cascade.on(cascade.columns().stream()
                        .map(id -> identified.get(ids.indexOf(id)).column().id())
                        .toList()))
                .toList();
        return new TableSpec(name, identified, key, moved, charset, last);
    }

    TableSpec withColumns(List<ColumnSpec> other) {
        return new TableSpec(name, other, key, cascades, charset, lastId);
    }

    TableSpec with(List<Cascade> other) {
        return new TableSpec(name, columns, key, other, charset, lastId);
    }

    /**
     * Whether both definitions decode and identify rows in the same way. Supplementary characters in labels are
     * compared as question marks, which is how the catalog prints them.
     */
    boolean hasRowsOf(TableSpec other) {
        return key.equals(other.key)
                && cascades.equals(other.succeeding(this).cascades)
                && outline().equals(other.outline());
    }

    private List<List<Object>> outline() {
        return columns.stream()
                .map(column -> List.<Object>of(
                        column.name(),
                        column.type().logged(),
                        column.type().length(),
                        String.valueOf(column.column().expression()),
                        column.type().charset(),
                        column.type().labels().stream()
                                .map(label -> label.replaceAll("[^\\x00-\\uffff]", "?"))
                                .toList()))
                .toList();
    }
}
