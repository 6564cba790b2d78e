package shop;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.spring.WakelineListener;
import jakarta.persistence.EntityManager;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Component;

/** A cache in this process's memory. An eviction waits for a read of the same key, so it never leaves an old name behind. */
@Component
class ProductNames {
    private final Map<Long, String> names = new ConcurrentHashMap<>();
    private final EntityManager entities;

    ProductNames(EntityManager entities) {
        this.entities = entities;
    }

    String nameOf(long id) {
        return names.computeIfAbsent(id, missing -> entities.find(Product.class, id).name);
    }

    @WakelineListener(value = "${shop.schema}.products", everyReplica = true)
    void evict(RowEvent<Row> event) {
        if (event.kind() == RowEvent.Kind.CLEAR) {
            names.clear();
        } else {
            names.remove(event.key(Long.class));
        }
    }
}
