package io.wakeline.cdc.avro;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.ChangeEncoder;
import io.wakeline.cdc.spi.io.ByteWriter;
import java.util.HashMap;
import java.util.Map;
import org.apache.avro.Schema;

/** Encodes changes as Avro messages in the flat layout, with no framing. For one thread. */
public final class AvroEncoder implements ChangeEncoder {
    private final Map<TableName, FlatLayout> layouts = new HashMap<>();

    private AvroEncoder() {}

    public static AvroEncoder flat() {
        return new AvroEncoder();
    }

    /** The Avro schema of the messages for a table in this shape. */
    public Schema schema(TableSchema table) {
        return layout(table).schema();
    }

    @Override
    public void encode(Change change, ByteWriter out) {
        layout(change.schema()).encode(change, out);
    }

    private FlatLayout layout(TableSchema table) {
        FlatLayout layout = layouts.get(table.table());
        if (layout == null || !layout.table().equals(table)) {
            layout = new FlatLayout(table);
            layouts.put(table.table(), layout);
        }
        return layout;
    }
}
