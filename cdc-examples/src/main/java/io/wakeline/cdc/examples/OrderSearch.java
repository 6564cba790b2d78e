package io.wakeline.cdc.examples;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.KeyMapping;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.ChangeSource;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Handlers that take several tables together, and a cache in every process. */
public final class OrderSearch {
    private OrderSearch() {}

    /** Calls back once for each order that a transaction has changed, with its id. */
    public static ChangeSink byOrder(Consumer<Long> reindex, Runnable reindexAll) {
        KeyMapping<Long> orderIds =
                KeyMapping.to(Long.class).column("public.orders", "id").column("public.order_lines", "order_id");
        return Handlers.builder()
                .onKey(orderIds, event -> {
                    if (event.isClear()) {
                        reindexAll.run();
                    } else {
                        reindex.accept(event.key());
                    }
                })
                .build();
    }

    /** What the handler needs of a line. */
    public record Line(long orderId, int quantity) {}

    /** Calls back once for each transaction, with the items in the lines that it has added. */
    public static ChangeSink byTransaction(Consumer<Integer> itemsOrdered) {
        return Handlers.builder()
                .onTransaction(
                        List.of("public.orders", "public.order_lines"),
                        transaction -> itemsOrdered.accept(transaction.events("public.order_lines", Line.class).stream()
                                .filter(event -> event.change().operation() == Operation.INSERT)
                                .mapToInt(event -> event.row().quantity())
                                .sum()))
                .build();
    }

    /** Removes each order that changes from a cache in this process. */
    public static Pipeline evicting(ChangeSource source, Map<Long, ?> cache) {
        ChangeSink handlers = Handlers.builder()
                .on("public.orders", Row.class, event -> {
                    if (event.kind() == RowEvent.Kind.CLEAR) {
                        cache.clear();
                    } else {
                        cache.remove(event.key(Long.class));
                    }
                })
                .build();
        return Pipeline.builder(DirectSource.temporary("shop", source, "public.orders"))
                .publish("cache", handlers)
                .start();
    }
}
