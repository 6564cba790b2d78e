package shop;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import java.math.BigDecimal;
import java.util.UUID;

@Entity
class Booking {
    @Id
    @GeneratedValue
    private UUID id;

    private long payment;
    private BigDecimal amount;

    protected Booking() {}

    Booking(long payment, BigDecimal amount) {
        this.payment = payment;
        this.amount = amount;
    }
}
