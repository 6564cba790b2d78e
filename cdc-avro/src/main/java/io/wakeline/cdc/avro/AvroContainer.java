package io.wakeline.cdc.avro;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.file.FileFormat;
import java.security.SecureRandom;
import java.util.List;
import org.apache.avro.file.DataFileConstants;

/**
 * Avro's object container file. Avro's own writer keeps a stream and a block open for each file, which a thousand
 * tables cannot afford.
 */
final class AvroContainer implements FileFormat {
    private final AvroEncoder encoder;
    private final SecureRandom random = new SecureRandom();

    AvroContainer(AvroEncoder encoder) {
        this.encoder = encoder;
    }

    @Override
    public String extension() {
        return "avro";
    }

    @Override
    public void open(SinkContext context) {
        encoder.open(context);
    }

    @Override
    public Layout start(TableSchema schema, ByteWriter header) {
        byte[] sync = new byte[DataFileConstants.SYNC_SIZE];
        random.nextBytes(sync);
        header.write(DataFileConstants.MAGIC);
        header.writeSigned(2);
        for (String text : List.of(
                DataFileConstants.SCHEMA,
                encoder.schema(schema).toString(),
                DataFileConstants.CODEC,
                DataFileConstants.NULL_CODEC)) {
            AvroType.writeString(text, header);
        }
        header.writeSigned(0);
        header.write(sync);
        return new Layout() {
            @Override
            public void encode(Change change, ByteWriter out) {
                encoder.encode(change, out);
            }

            @Override
            public void block(int count, ByteWriter encoded, ByteWriter out) {
                out.writeSigned(count);
                out.writeSigned(encoded.size());
                out.write(encoded);
                out.write(sync);
            }
        };
    }
}
