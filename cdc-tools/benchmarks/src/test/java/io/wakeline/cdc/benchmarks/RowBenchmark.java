package io.wakeline.cdc.benchmarks;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.JsonEncoder;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.UUID;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/** Packs a row into the log's form, reads it back as Java objects, and writes an update as JSON. */
@State(Scope.Thread)
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
public class RowBenchmark {
    private final Object[] values = Samples.values();
    private final Change update = Samples.update();
    private final RowBuilder builder = new RowBuilder(Samples.ORDERS);
    private final JsonEncoder json = new JsonEncoder();
    private final ByteWriter out = new ByteWriter();
    private final byte[] packed = pack().toByteArray();

    @Benchmark
    public final ByteWriter pack() {
        for (Object value : values) {
            builder.add(value);
        }
        out.truncate(0);
        builder.build().writeTo(out);
        return out;
    }

    @Benchmark
    public void unpack(Blackhole reader) {
        for (Cell cell : Row.readFrom(new ByteReader(packed), Samples.ORDERS)) {
            reader.consume(cell.value());
        }
    }

    /** A row of the samples' table. */
    public record Order(
            long id,
            int customerId,
            String status,
            BigDecimal amount,
            Instant createdAt,
            String note,
            boolean flag,
            UUID uid) {}

    @Benchmark
    public Order asRecord() {
        return Row.readFrom(new ByteReader(packed), Samples.ORDERS).as(Order.class);
    }

    /** The quickest way by hand: by index, with the accessors that box nothing. */
    @Benchmark
    public Order byHand() {
        Row row = Row.readFrom(new ByteReader(packed), Samples.ORDERS);
        Cell time = row.cell(4);
        Cell uid = row.cell(7);
        return new Order(
                row.cell(0).asLong(),
                (int) row.cell(1).asLong(),
                row.cell(2).asText(),
                row.cell(3).asDecimal(),
                Instant.ofEpochSecond(time.epochSecond(), time.nano()),
                row.cell(5).asText(),
                row.cell(6).asBoolean(),
                new UUID(uid.uuidHigh(), uid.uuidLow()));
    }

    @Benchmark
    public ByteWriter json() {
        out.truncate(0);
        json.encode(update, out);
        return out;
    }
}
