package io.wakeline.cdc.spi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import java.math.BigDecimal;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class JsonEncoderTest {
    @Test
    void writesOneLineWithExactValues() {
        TableSchema schema = TableSchema.builder("public.orders")
                .column("id", ValueKind.INT64)
                .column("note", ValueKind.TEXT)
                .column("total", ValueKind.DECIMAL)
                .column("rate", ValueKind.FLOAT64)
                .column("paid", ValueKind.BOOLEAN)
                .build();
        Position position = Position.of(new LogId(1), 2, 17, 0);
        Row before = new RowBuilder(schema)
                .addLong(1)
                .addAbsent()
                .addNull()
                .addAbsent()
                .addAbsent()
                .build();
        Row after = Row.of(schema, 1, "a\n\"😀", new BigDecimal("1.50"), Double.NaN, true);

        byte[] line = new JsonEncoder()
                .encode(new Change(
                        position, Instant.parse("2026-01-05T10:00:00Z"), Operation.UPDATE, before, after, false));

        assertThat(new String(line, UTF_8)).isEqualTo("""
                {"position":"%s","transaction":17,"committedAt":"2026-01-05T10:00:00.000000Z","table":"public.orders",\
                "op":"update","before":{"id":1,"total":null},\
                "after":{"id":1,"note":"a\\n\\"😀","total":"1.50","rate":"NaN","paid":true}}""", position);
    }
}
