package shop;

import io.wakeline.cdc.Operation;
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
        if (event.change().operation() == Operation.INSERT) {
            entities.persist(new Booking(event.row().id(), event.row().amount()));
        }
    }
}
