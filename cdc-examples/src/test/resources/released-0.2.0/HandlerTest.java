import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class HandlerTest {
    record Order(long id) {}

    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.likePostgres();

    @Test
    void aDeleteHasItsKey() {
        List<String> seen = new CopyOnWriteArrayList<>();
        cdc.source()
                .createTable(TableSchema.builder("shop.orders")
                        .column("id", ValueKind.INT64)
                        .key("id")
                        .build());
        cdc.publish(Handlers.builder()
                .on("shop.orders", Order.class, event -> seen.add(event.kind() + " " + event.key(Long.class)))
                .build());
        cdc.awaitCaughtUp();

        cdc.source().insert("shop.orders", 1L);
        cdc.source().delete("shop.orders", 1L);
        cdc.awaitCaughtUp();

        assertThat(seen).containsExactly("UPSERT 1", "DELETE 1");
    }
}
