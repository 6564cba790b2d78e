package io.wakeline.cdc.avro;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.List;
import org.apache.avro.Schema;

/** The header, and another layout's message in Avro's JSON encoding as a string. That layout's schema is a property. */
final class WrapperLayout implements TableLayout {
    static final String FIELD = "ChildSchema";
    static final String PROPERTY = "childSchema";

    private final Header header;
    private final TableLayout child;
    private final Schema schema;

    WrapperLayout(TableName table, TableLayout binaryChild) {
        this.header = new Header(table);
        this.child = new JsonLayout(binaryChild);
        List<Schema.Field> fields = Header.fields();
        fields.add(new Schema.Field(FIELD, Schema.create(Schema.Type.STRING)));
        this.schema = Schema.createRecord("Wrapper", null, "io.wakeline", false, fields);
        schema.addProp(PROPERTY, child.schema().toString());
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public void encode(Change change, ByteWriter out) {
        header.write(change, out);
        AvroType.writeBytes(child.encode(change), out);
    }
}
