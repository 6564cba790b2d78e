package io.wakeline.cdc.benchmarks;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.UUID;

/** What the codec benchmarks work on: a row of the backlog's table, and an update of it. */
final class Samples {
    static final TableSchema ORDERS = TableSchema.builder("public.orders")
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

    private Samples() {}

    static Object[] values() {
        return new Object[] {
            1L,
            7919,
            "NEW",
            new BigDecimal("31.07"),
            Instant.parse("2026-01-05T10:00:00Z"),
            "n".repeat(60),
            true,
            new UUID(1, 2)
        };
    }

    static Change update() {
        Row row = Row.of(ORDERS, values());
        return new Change(
                Position.of(new LogId(1), 1, 1, 0),
                Instant.EPOCH,
                Operation.UPDATE,
                row,
                row.with("status", "PAID"),
                false);
    }
}
