package io.wakeline.cdc.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.WakelineException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/** Decodes Avro messages of one schema, for use by consumers. Wrapped messages are unwrapped. Not thread-safe. */
public final class AvroDecoder {
    private final Schema schema;
    private final AvroEncoding encoding;
    private final GenericDatumReader<GenericRecord> reader;
    private final @Nullable AvroDecoder child;

    private AvroDecoder(Schema schema, AvroEncoding encoding) {
        this.schema = schema;
        this.encoding = encoding;
        this.reader = new GenericDatumReader<>(schema);
        String inner = schema.getProp(WrapperLayout.PROPERTY);
        this.child = inner == null ? null : of(inner, AvroEncoding.JSON);
    }

    /** Creates a decoder for messages that were written with this schema and encoding. */
    public static AvroDecoder of(String schema, AvroEncoding encoding) {
        return new AvroDecoder(new Schema.Parser().parse(schema), encoding);
    }

    /** Decodes one message with the schema that it was written with. */
    public GenericRecord decode(byte[] message) {
        try {
            GenericRecord record = reader.read(
                    null,
                    encoding == AvroEncoding.JSON
                            ? DecoderFactory.get().jsonDecoder(schema, new ByteArrayInputStream(message))
                            : DecoderFactory.get().binaryDecoder(message, null));
            return child == null
                    ? record
                    : child.decode(record.get(WrapperLayout.FIELD).toString().getBytes(UTF_8));
        } catch (IOException failure) {
            throw WakelineException.cannot("decode a message as " + schema.getFullName(), failure);
        }
    }
}
