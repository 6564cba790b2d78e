package shop;

import io.wakeline.cdc.extract.KeyEvent;
import io.wakeline.cdc.spring.WakelineListener;
import jakarta.persistence.EntityManager;
import org.springframework.stereotype.Component;

@Component
class OrderIndex {
    private final EntityManager entities;

    OrderIndex(EntityManager entities) {
        this.entities = entities;
    }

    @WakelineListener(
            tables = {"${shop.schema}.orders", "${shop.schema}.order_lines"},
            keys = {"id", "order_id"},
            transactional = true)
    void index(KeyEvent<Long> event) {
        if (!event.isClear()) {
            push(event.key());
        }
    }

    private void push(long order) {
        Document document = new Document();
        document.orderId = order;
        document.lineCount =
                (Long) entities.createNativeQuery("select count(*) from order_lines where order_id = ?1", Long.class)
                        .setParameter(1, order)
                        .getSingleResult();
        entities.persist(document);
    }
}
