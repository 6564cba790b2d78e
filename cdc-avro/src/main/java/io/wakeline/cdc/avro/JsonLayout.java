package io.wakeline.cdc.avro;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteWriter;
import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/** Another layout in Avro's JSON encoding, as Avro's own library writes it. */
final class JsonLayout implements TableLayout {
    private final TableLayout binary;
    private final GenericDatumReader<Object> reader;
    private final GenericDatumWriter<Object> writer;

    JsonLayout(TableLayout binary) {
        this.binary = binary;
        // With data of its own, conversions that an application has registered globally cannot alter a value.
        GenericData plain = new GenericData();
        this.reader = new GenericDatumReader<>(binary.schema(), binary.schema(), plain);
        this.writer = new GenericDatumWriter<>(binary.schema(), plain);
    }

    @Override
    public Schema schema() {
        return binary.schema();
    }

    @Override
    public void encode(Change change, ByteWriter out) {
        try {
            Encoder json = EncoderFactory.get().jsonEncoder(schema(), out);
            writer.write(reader.read(null, DecoderFactory.get().binaryDecoder(binary.encode(change), null)), json);
            json.flush();
        } catch (IOException failure) {
            throw WakelineException.cannot("write " + change + " in Avro's JSON encoding", failure);
        }
    }
}
