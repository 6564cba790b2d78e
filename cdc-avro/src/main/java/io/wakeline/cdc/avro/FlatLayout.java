package io.wakeline.cdc.avro;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeEncoder;
import io.wakeline.cdc.spi.io.ByteWriter;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.avro.JsonProperties;
import org.apache.avro.Schema;

/**
 * The flat layout of one table schema. It writes Avro's binary encoding straight from the packed row.
 *
 * <pre>
 * INFA_SEQUENCE, INFA_TABLE_NAME, INFA_OP_TYPE      strings
 * DTL__...                                          each derived column of the map, nullable
 * C, C_Present, C_BeforeImage, C_BeforeImage_Present    for each column C; before images only in updates
 * </pre>
 */
final class FlatLayout implements ChangeEncoder {
    private final TableSchema table;
    private final Schema schema;
    private final AvroType[] types;
    private final int[] derived;
    private final int[] ordinary;
    private final Map<Operation, byte[]> headers = new EnumMap<>(Operation.class);

    FlatLayout(TableSchema table) {
        this.table = table;
        List<Column> columns = table.columns();
        types = columns.stream().map(column -> AvroType.of(column.type())).toArray(AvroType[]::new);
        derived = IntStream.range(0, types.length)
                .filter(index -> columns.get(index).derived())
                .toArray();
        ordinary = IntStream.range(0, types.length)
                .filter(index -> !columns.get(index).derived())
                .toArray();
        schema = buildSchema();
        for (Operation operation : Operation.values()) {
            ByteWriter header = new ByteWriter();
            AvroType.writeString(table.table().toString(), header);
            AvroType.writeString(eventName(operation), header);
            headers.put(operation, header.toByteArray());
        }
    }

    TableSchema table() {
        return table;
    }

    Schema schema() {
        return schema;
    }

    @Override
    public void encode(Change change, ByteWriter out) {
        out.writeSigned(Position.TOKEN_LENGTH);
        change.position().writeToken(out);
        out.write(requireNonNull(headers.get(change.operation())));
        Row row = change.row();
        for (int index : derived) {
            writeNullable(row, index, change, out);
        }
        boolean update = change.operation() == Operation.UPDATE;
        for (int index : ordinary) {
            out.writeBoolean(writeNullable(row, index, change, out));
            if (update) {
                out.writeBoolean(writeNullable(change.before(), index, change, out));
            } else {
                out.write(0);
                out.write(0);
            }
        }
    }

    /** Returns whether the cell is present. */
    private boolean writeNullable(Row row, int index, Change change, ByteWriter out) {
        Cell cell = row.cell(index);
        out.writeSigned(cell.hasValue() ? 1 : 0);
        if (cell.hasValue()) {
            try {
                types[index].write(cell, out);
            } catch (ArithmeticException unfit) {
                throw cannotHold(table.columns().get(index), change);
            }
        }
        return cell.isPresent();
    }

    private static WakelineException cannotHold(Column column, Change change) {
        return new WakelineException(
                "Avro cannot hold the value of column " + column.name() + " (" + column.type() + ") of "
                        + change.table() + " at position " + change.position()
                        + ". Map that column as text: ExtractionMap.of(\""
                        + change.table() + "\").asText(\"" + column.name()
                        + "\"), or in the instance's configuration: maps: [{table: "
                        + change.table() + ", text: [" + column.name() + "]}]");
    }

    private Schema buildSchema() {
        List<Schema.Field> fields = new ArrayList<>();
        for (String name : List.of("INFA_SEQUENCE", "INFA_TABLE_NAME", "INFA_OP_TYPE")) {
            fields.add(new Schema.Field(name, Schema.create(Schema.Type.STRING)));
        }
        for (int index : derived) {
            fields.add(value(index, ""));
        }
        for (int index : ordinary) {
            Column column = table.columns().get(index);
            Schema.Field value = value(index, "");
            value.addProp("columnName", column.name());
            value.addProp("columnId", column.id());
            value.addProp("sourceType", column.type().toString());
            fields.addAll(List.of(
                    value,
                    flag(column, "_Present"),
                    value(index, "_BeforeImage"),
                    flag(column, "_BeforeImage_Present")));
        }
        TableName name = table.table();
        Schema record =
                Schema.createRecord(AvroNames.type(name.name()), null, AvroNames.type(name.schema()), false, fields);
        record.addProp("tableName", name.toString());
        return record;
    }

    private Schema.Field value(int index, String suffix) {
        Column column = table.columns().get(index);
        Schema nullable = Schema.createUnion(Schema.create(Schema.Type.NULL), types[index].schema(column.type()));
        return new Schema.Field(AvroNames.field(column) + suffix, nullable, null, JsonProperties.NULL_VALUE);
    }

    private static Schema.Field flag(Column column, String suffix) {
        return new Schema.Field(AvroNames.field(column) + suffix, Schema.create(Schema.Type.BOOLEAN), null, false);
    }

    private static String eventName(Operation operation) {
        return (operation == Operation.LOAD ? Operation.INSERT : operation).name() + "_EVENT";
    }
}
