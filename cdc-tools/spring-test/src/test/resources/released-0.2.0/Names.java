package shop;

import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.spring.PipelineCustomizer;
import io.wakeline.cdc.spring.Wakeline;
import io.wakeline.cdc.spring.WakelineListener;
import java.math.BigDecimal;

/** Compiles the names in the manual's prose, and the ledger's listener without JPA. */
class Names {
    record Payment(long id, BigDecimal amount) {}

    @WakelineListener(value = "public.payments", instance = "ledger", transactional = true)
    void book(RowEvent<Payment> event) {}

    PipelineCustomizer onlyCompiled(Wakeline wakeline) {
        wakeline.pipeline().restart("ledger");
        return pipeline -> pipeline.exclude("public.bookings");
    }
}
