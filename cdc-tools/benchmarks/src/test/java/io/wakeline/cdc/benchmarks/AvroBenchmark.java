package io.wakeline.cdc.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.avro.AvroEncoder;
import io.wakeline.cdc.spi.io.ByteWriter;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.UUID;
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
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
public class AvroBenchmark {
    private final AvroEncoder encoder = AvroEncoder.flat();
    private final ByteWriter out = new ByteWriter();
    private Change change;
    private GenericRecord values;
    private GenericDatumWriter<GenericRecord> writer;
    private BinaryEncoder binary;

    @Setup
    public void requireTheSameBytes() throws IOException {
        TableSchema orders = TableSchema.builder("public.orders")
                .column("id", ValueKind.INT64)
                .column("customer_id", ValueKind.INT32)
                .column("status", ValueKind.TEXT)
                .column("amount", ColumnType.decimal(12, 2))
                .column("created_at", ValueKind.INSTANT)
                .column("note", ValueKind.TEXT)
                .column("flag", ValueKind.BOOLEAN)
                .column("uid", ValueKind.UUID)
                .key("id")
                .build();
        Row row = Row.of(
                orders,
                1L,
                7919,
                "NEW",
                new BigDecimal("31.07"),
                Instant.parse("2026-01-05T10:00:00Z"),
                "n".repeat(60),
                true,
                new UUID(1, 2));
        change = new Change(
                Position.of(new LogId(1), 1, 1, 0),
                Instant.EPOCH,
                Operation.UPDATE,
                row,
                row.with("status", "PAID"),
                false);
        Schema schema = encoder.schema(orders);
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
