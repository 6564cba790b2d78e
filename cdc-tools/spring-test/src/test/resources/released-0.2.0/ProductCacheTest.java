package shop;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spring.test.WakelineTest;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.CacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;

@WakelineTest({ProductCache.class, ConcurrentMapCacheManager.class})
class ProductCacheTest {
    @Test
    void evictsAChangedProduct(@Autowired EmbeddedLogger cdc, @Autowired CacheManager caches) {
        cdc.source()
                .createTable(TableSchema.builder("public.products")
                        .column("id", ValueKind.INT64)
                        .column("name", ValueKind.TEXT)
                        .key("id")
                        .build());
        cdc.awaitCaughtUp();
        caches.getCache("products").put(1L, "Tea");

        cdc.source().insert("public.products", 1L, "Green tea");
        cdc.awaitCaughtUp();

        assertThat(caches.getCache("products").get(1L)).isNull();
    }
}
