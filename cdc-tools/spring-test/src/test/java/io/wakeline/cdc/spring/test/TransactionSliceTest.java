package io.wakeline.cdc.spring.test;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.KeyEvent;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.extract.TransactionEvent;
import io.wakeline.cdc.spring.WakelineListener;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

@WakelineTest(TransactionSliceTest.Orders.class)
class TransactionSliceTest {
    static class Orders {
        final List<String> calls = new CopyOnWriteArrayList<>();
        final List<String> evictions = new CopyOnWriteArrayList<>();

        @WakelineListener(tables = {"shop.orders", "shop.lines"})
        void whole(TransactionEvent transaction) {
            calls.add(transaction.events().size() + " events");
        }

        @WakelineListener(tables = {"shop.orders", "shop.lines"})
        void several(List<TransactionEvent> transactions) {
            calls.add(transactions.size() + " transactions");
        }

        @WakelineListener(
                tables = {"shop.orders", "shop.lines"},
                keys = {"id", "order_id"})
        void key(KeyEvent<Long> event) {
            calls.add("order " + event.key());
        }

        @WakelineListener(value = "shop.orders", everyReplica = true)
        void evict(RowEvent<Row> event) {
            evictions.add(event.kind().name());
        }
    }

    @Test
    void eachKindOfListenerIsCalled(@Autowired EmbeddedLogger cdc, @Autowired Orders orders) {
        for (String table : List.of("shop.orders", "shop.lines")) {
            cdc.source()
                    .createTable(TableSchema.builder(table)
                            .column("id", ValueKind.INT64)
                            .column("order_id", ValueKind.INT64)
                            .key("id")
                            .build());
        }
        cdc.source()
                .begin()
                .insert("shop.orders", 7L, null)
                .insert("shop.lines", 1L, 7L)
                .insert("shop.lines", 2L, 7L)
                .commit();
        cdc.awaitCaughtUp();

        assertThat(orders.calls).containsExactlyInAnyOrder("3 events", "1 transactions", "order 7");
        assertThat(orders.evictions).containsExactly("CLEAR", "UPSERT");
    }
}
