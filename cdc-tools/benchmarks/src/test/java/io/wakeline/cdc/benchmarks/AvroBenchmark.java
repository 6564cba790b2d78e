package io.wakeline.cdc.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.avro.AvroEncoder;
import io.wakeline.cdc.bytes.ByteWriter;
import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** Encodes one update both ways. Avro's writer gets its values ready-made, and only builds the records. */
@State(Scope.Thread)
@Fork(3)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
public class AvroBenchmark {
    private final AvroEncoder encoder = AvroEncoder.flat();
    private final ByteWriter out = new ByteWriter();
    private final Change change = Samples.update();
    private GenericRecord values;
    private GenericDatumWriter<GenericRecord> writer;
    private BinaryEncoder binary;

    @Setup
    public void requireTheSameBytes() throws IOException {
        Schema schema = encoder.schema(Samples.ORDERS);
        byte[] ours = wakeline().toByteArray();
        values = new GenericDatumReader<GenericRecord>(schema)
                .read(null, DecoderFactory.get().binaryDecoder(ours, null));
        writer = new GenericDatumWriter<>(schema);
        binary = EncoderFactory.get().binaryEncoder(out, null);
        assertThat(genericDatumWriter().toByteArray()).isEqualTo(ours);
    }

    @Benchmark
    public ByteWriter wakeline() {
        out.truncate(0);
        encoder.encode(change, out);
        return out;
    }

    @Benchmark
    public ByteWriter genericDatumWriter() throws IOException {
        out.truncate(0);
        writer.write(rebuild(values), binary);
        binary.flush();
        return out;
    }

    private static GenericRecord rebuild(GenericRecord from) {
        GenericRecord record = new GenericData.Record(from.getSchema());
        for (int index = 0; index < from.getSchema().getFields().size(); index++) {
            record.put(index, from.get(index) instanceof GenericRecord inner ? rebuild(inner) : from.get(index));
        }
        return record;
    }
}
