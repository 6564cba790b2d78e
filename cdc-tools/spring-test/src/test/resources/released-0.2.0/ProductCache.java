package shop;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.spring.WakelineListener;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.stereotype.Component;

@Component
class ProductCache {
    private final Cache cache;

    ProductCache(CacheManager caches) {
        this.cache = caches.getCache("products");
    }

    @WakelineListener("public.products")
    void evict(RowEvent<Row> event) {
        if (event.kind() == RowEvent.Kind.CLEAR) {
            cache.clear();
        } else {
            cache.evict(event.key(Long.class));
        }
    }
}
