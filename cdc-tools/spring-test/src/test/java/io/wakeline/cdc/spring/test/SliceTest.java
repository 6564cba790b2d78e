package io.wakeline.cdc.spring.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.spring.WakelineListener;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

@WakelineTest(SliceTest.Prices.class)
class SliceTest {
    record Price(int id, int cents) {}

    static class Prices {
        final List<Price> seen = new CopyOnWriteArrayList<>();

        @WakelineListener(value = "shop.prices", transactional = true)
        void on(RowEvent<Price> event) {
            if (event.row().cents() < 0) {
                throw new IllegalArgumentException("A price below zero");
            }
            seen.add(event.row());
        }
    }

    @Autowired
    private EmbeddedLogger cdc;

    @Autowired
    private Prices prices;

    @BeforeEach
    void createTheTable() {
        prices.seen.clear();
        cdc.source()
                .createTable(TableSchema.builder("shop.prices")
                        .column("id", ValueKind.INT32)
                        .column("cents", ValueKind.INT32)
                        .key("id")
                        .build());
    }

    @RepeatedTest(2)
    void eachTestHasAnEmptySource() {
        cdc.source().insert("shop.prices", 1, 250);
        cdc.awaitCaughtUp();
        assertThat(prices.seen).containsExactly(new Price(1, 250));
    }

    @Test
    void aListenersFailureFailsTheWait() {
        cdc.source().insert("shop.prices", 1, -1);
        assertThatThrownBy(cdc::awaitCaughtUp).hasRootCauseMessage("A price below zero");
    }
}
