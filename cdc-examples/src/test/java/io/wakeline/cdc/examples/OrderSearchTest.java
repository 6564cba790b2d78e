package io.wakeline.cdc.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OrderSearchTest {
    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create(
            source -> source.createTable(TableSchema.builder("public.orders")
                            .column("id", ValueKind.INT64)
                            .key("id")
                            .build())
                    .createTable(TableSchema.builder("public.order_lines")
                            .column("id", ValueKind.INT64)
                            .column("order_id", ValueKind.INT64)
                            .column("quantity", ValueKind.INT32)
                            .key("id")
                            .build()),
            logger -> {});

    @Test
    void anOrderWithItsLinesIsOneCallAndOneEviction() {
        List<Object> calls = new CopyOnWriteArrayList<>();
        Map<Long, String> cache = new ConcurrentHashMap<>();
        cdc.publish(OrderSearch.byOrder(calls::add, () -> calls.add("all")));
        cdc.publish(OrderSearch.byTransaction(calls::add));
        try (Pipeline evicting = OrderSearch.evicting(cdc.source(), cache)) {
            evicting.awaitCaughtUp(Duration.ofMinutes(1));
            cache.putAll(Map.of(7L, "missing", 8L, "missing"));
            cdc.source()
                    .begin()
                    .insert("public.orders", 7L)
                    .insert("public.order_lines", 1L, 7L, 2)
                    .insert("public.order_lines", 2L, 7L, 3)
                    .commit();
            cdc.awaitCaughtUp();
            evicting.awaitCaughtUp(Duration.ofMinutes(1));
        }
        assertThat(calls).containsExactlyInAnyOrder(7L, 5);
        assertThat(cache).containsOnlyKeys(8L);
    }
}
