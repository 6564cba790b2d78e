import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PriceCacheTest {
    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create();

    @Test
    void aChangedPriceLeavesTheCache() {
        Map<Object, Integer> cache = new ConcurrentHashMap<>(Map.of(1, 250, 2, 400));
        TableSchema prices = TableSchema.builder("shop.prices")
                .column("id", ValueKind.INT32)
                .column("cents", ValueKind.INT32)
                .key("id")
                .build();
        cdc.publish(change -> cache.remove(change.key().value("id")));

        cdc.source().createTable(prices);
        cdc.source()
                .begin()
                .insert("shop.prices", 1, 250)
                .update("shop.prices", 1, 275)
                .commit();
        cdc.source().begin().insert("shop.prices", 2, 0).rollback();
        cdc.awaitCaughtUp();

        assertThat(cache).containsOnlyKeys(2);
        assertThat(cdc.record())
                .receivesExactly("insert shop.prices {id=1, cents=250}", "update shop.prices {id=1, cents=275}");
    }
}
