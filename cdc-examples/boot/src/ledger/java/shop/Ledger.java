package shop;

import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.spring.WakelineListener;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import java.math.BigDecimal;
import org.springframework.stereotype.Component;

@Component
class Ledger {
    @PersistenceContext
    private EntityManager entities;

    record Payment(long id, BigDecimal amount) {}

    @WakelineListener(value = "public.payments", instance = "ledger", transactional = true)
    void book(RowEvent<Payment> event) {
        if (event.kind() == RowEvent.Kind.UPSERT) {
            entities.persist(new Booking(event.row().id(), event.row().amount()));
        }
    }
}
