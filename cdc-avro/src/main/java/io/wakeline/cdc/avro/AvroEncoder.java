package io.wakeline.cdc.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.ChangeEncoder;
import io.wakeline.cdc.spi.SinkContext;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Encodes changes as Avro messages, with no framing. Once a sink has {@linkplain #open opened} the encoder, each new
 * schema is checked for compatibility by the instance's {@link SchemaCache}. Not thread-safe.
 */
public final class AvroEncoder implements ChangeEncoder {
    private record Known(TableSchema table, TableLayout layout) {}

    private final AvroFormat format;
    private final Map<TableName, Known> layouts = new HashMap<>();
    private @Nullable SinkContext instance;

    private AvroEncoder(AvroFormat format) {
        this.format = format;
    }

    /** Creates an encoder for the flat layout in the binary encoding. */
    public static AvroEncoder flat() {
        return of(AvroFormat.of(AvroLayout.FLAT));
    }

    /** Creates an encoder for this layout and encoding. */
    public static AvroEncoder of(AvroFormat format) {
        return new AvroEncoder(format);
    }

    /**
     * Returns a hash of the schema's whole text. Avro's own fingerprint is not enough, because it ignores logical
     * types, and so a decimal's scale.
     */
    public static String hash(Schema schema) {
        try {
            return HexFormat.of()
                    .formatHex(
                            MessageDigest.getInstance("SHA-256")
                                    .digest(schema.toString().getBytes(UTF_8)),
                            0,
                            16);
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    @Override
    public void open(SinkContext context) {
        instance = context;
        layouts.clear();
    }

    /**
     * Returns the Avro schema of the messages for this table schema. Returns the same object until the table's schema
     * changes.
     */
    public Schema schema(TableSchema table) {
        return layout(table).schema();
    }

    @Override
    public void encode(Change change, ByteWriter out) {
        layout(change.schema()).encode(change, out);
    }

    private TableLayout layout(TableSchema table) {
        Known known = layouts.get(table.table());
        if (known == null || !known.table().equals(table)) {
            known = new Known(table, format.layOut(table));
            if (instance != null) {
                SchemaCache.of(instance.state())
                        .follow(instance.instance(), table, known.layout().schema());
            }
            layouts.put(table.table(), known);
        }
        return known.layout();
    }
}
