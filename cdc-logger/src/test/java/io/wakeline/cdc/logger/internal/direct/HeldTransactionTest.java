package io.wakeline.cdc.logger.internal.direct;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HeldTransactionTest {
    @Test
    void onlyALargeTransactionNeedsTheDisk(@TempDir Path directory) {
        TableSchema schema = TableSchema.builder(TableName.parse("public.t"))
                .columns(List.of(new Column(1, "v", ColumnType.of(ValueKind.TEXT), true, null)))
                .build();
        Row row = Row.of(schema, "x".repeat(100_000));
        Change change = new Change(
                Position.of(LogId.random(), 0, 1, 0), Instant.EPOCH, Operation.INSERT, Row.empty(schema), row, false);
        Path missing = directory.resolve("missing");

        try (HeldTransaction held = new HeldTransaction(missing)) {
            held.add(new DirectJournal.Item.Entry(2, change));
            assertThatThrownBy(() ->
                            IntStream.range(0, 20).forEach(index -> held.add(new DirectJournal.Item.Entry(2, change))))
                    .hasMessageContainingAll("write a temporary file in", missing.toString());
        }
    }
}
