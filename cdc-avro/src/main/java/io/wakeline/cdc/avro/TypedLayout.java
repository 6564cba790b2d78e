package io.wakeline.cdc.avro;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.UnfitValueException;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.avro.JsonProperties;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.DecoderFactory;

/**
 * The flat and the nested layout. After the header and the map's derived columns, each column has four fields. Flat
 * keeps a column's four together; nested gathers each of the four in a record. Before images are filled only for
 * updates.
 */
final class TypedLayout implements TableLayout {
    private static final List<String> SUFFIXES = List.of("", "_Present", "_BeforeImage", "_BeforeImage_Present");
    private static final List<String> RECORDS =
            List.of("columns", "isPresent", "beforeImageValues", "isPresentIndicatorsForBeforeImages");

    private final TableSchema table;
    private final boolean nested;
    private final Header header;
    private final AvroType[] types;
    /** A union's default must be of its first branch, so a column that was added with a value has null second. */
    private final boolean[] nullIsSecond;

    /** The {@link #nullIsSecond} flags for before images: all false, because they have no such default. */
    private final boolean[] nullIsSecondInBeforeImages;

    private final int[] derived;
    private final int[] ordinary;
    private final Row empty;
    private final Schema schema;

    TypedLayout(TableSchema table, AvroLayout layout) {
        this.table = table;
        this.nested = layout == AvroLayout.NESTED;
        this.header = new Header(table.table());
        this.empty = Row.empty(table);
        List<Column> columns = table.columns();
        types = columns.stream().map(column -> AvroType.of(column.type())).toArray(AvroType[]::new);
        nullIsSecond = new boolean[types.length];
        nullIsSecondInBeforeImages = new boolean[types.length];
        table.backfill()
                .forEach(cell -> nullIsSecond[table.indexOf(cell.column().name())] = cell.hasValue());
        derived = IntStream.range(0, types.length)
                .filter(index -> columns.get(index).derived())
                .toArray();
        ordinary = IntStream.range(0, types.length)
                .filter(index -> !columns.get(index).derived())
                .toArray();
        schema = buildSchema();
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public void encode(Change change, ByteWriter out) {
        header.write(change, out);
        Row row = change.row();
        for (int index : derived) {
            writeNullable(row, index, nullIsSecond[index], change, out);
        }
        boolean update = change.operation() == Operation.UPDATE;
        if (nested) {
            writeRecords(row, nullIsSecond, change, out);
            writeRecords(update ? change.before() : empty, nullIsSecondInBeforeImages, change, out);
            return;
        }
        for (int index : ordinary) {
            out.writeBoolean(writeNullable(row, index, nullIsSecond[index], change, out));
            if (update) {
                out.writeBoolean(writeNullable(change.before(), index, false, change, out));
            } else {
                out.write(0);
                out.write(0);
            }
        }
    }

    private void writeRecords(Row row, boolean[] nullSecond, Change change, ByteWriter out) {
        for (int index : ordinary) {
            writeNullable(row, index, nullSecond[index], change, out);
        }
        for (int index : ordinary) {
            out.writeBoolean(row.cell(index).isPresent());
        }
    }

    /** Returns whether the cell is present. */
    private boolean writeNullable(Row row, int index, boolean nullSecond, Change change, ByteWriter out) {
        Cell cell = row.cell(index);
        // The union's branch, in zigzag.
        out.write(cell.hasValue() != nullSecond ? 2 : 0);
        if (cell.hasValue()) {
            try {
                types[index].write(cell, out);
            } catch (ValueRefusedException | ArithmeticException unfit) {
                throw new UnfitValueException("Avro", table.columns().get(index), change);
            }
        }
        return cell.isPresent();
    }

    private Schema buildSchema() {
        String name = AvroNames.type(table.table().name());
        String space = AvroNames.type(table.table().schema());
        List<Schema.Field> fields = Header.fields();
        IntStream.of(derived).forEach(index -> fields.add(field(index, "")));
        if (nested) {
            for (int part = 0; part < RECORDS.size(); part++) {
                String suffix = SUFFIXES.get(part);
                List<Schema.Field> inner = IntStream.of(ordinary)
                        .mapToObj(index -> field(index, suffix))
                        .toList();
                fields.add(new Schema.Field(
                        RECORDS.get(part),
                        Schema.createRecord(RECORDS.get(part), null, space + "." + name, false, inner)));
            }
        } else {
            IntStream.of(ordinary).forEach(index -> SUFFIXES.forEach(suffix -> fields.add(field(index, suffix))));
        }
        Schema record = Schema.createRecord(name, null, space, false, fields);
        record.addProp("tableName", table.table().toString());
        if (!table.withheldBackfills().isEmpty()) {
            record.addProp(Compatibility.WITHHELD, table.withheldBackfills());
        }
        return record;
    }

    private Schema.Field field(int index, String suffix) {
        Column column = table.columns().get(index);
        String name = AvroNames.field(column) + suffix;
        Schema type = types[index].schema(column.type());
        Schema none = Schema.create(Schema.Type.NULL);
        Schema.Field field;
        if (suffix.endsWith("_Present")) {
            field = new Schema.Field(
                    name, Schema.create(Schema.Type.BOOLEAN), null, nullIsSecond[index] && suffix.equals("_Present"));
        } else if (nullIsSecond[index] && suffix.isEmpty()) {
            field = new Schema.Field(name, Schema.createUnion(type, none), null, backfill(index, type));
        } else {
            field = new Schema.Field(name, Schema.createUnion(none, type), null, JsonProperties.NULL_VALUE);
        }
        if (suffix.isEmpty() && !column.derived()) {
            field.addProp("columnName", column.name());
            field.addProp("columnId", column.id());
            field.addProp("sourceType", column.type().toString());
        }
        table.formerNames().stream()
                .filter(former -> former.id() == column.id()
                        && table.columns().stream()
                                .noneMatch(other -> other.name().equals(former.name())))
                .forEach(former -> field.addAlias(AvroNames.escape(former.name()) + suffix));
        return field;
    }

    /**
     * Returns the value that rows predating the column hold in it, in the form that Avro's library expects for a
     * default.
     */
    private Object backfill(int index, Schema type) {
        Cell cell = table.backfill().cell(index);
        ByteWriter encoded = new ByteWriter();
        try {
            types[index].write(cell, encoded);
            Object value = new GenericDatumReader<>(type, type, new GenericData())
                    .read(null, DecoderFactory.get().binaryDecoder(encoded.toByteArray(), null));
            // A schema is JSON, which has no NaN or infinity.
            if (value instanceof Number number && !Double.isFinite(number.doubleValue())) {
                throw unfitDefault(cell);
            }
            return value instanceof ByteBuffer bytes ? ISO_8859_1.decode(bytes).toString() : value;
        } catch (ValueRefusedException | ArithmeticException | IOException unfit) {
            throw unfitDefault(cell);
        }
    }

    private TableRefusedException unfitDefault(Cell cell) {
        String column = cell.column().name();
        return new TableRefusedException("Avro cannot hold the default that column " + column + " of " + table.table()
                + " was added with. Map that column as text: " + Remedies.mapAsText(table.table(), column));
    }
}
