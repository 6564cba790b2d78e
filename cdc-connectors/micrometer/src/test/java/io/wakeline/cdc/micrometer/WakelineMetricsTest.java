package io.wakeline.cdc.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WakelineMetricsTest {
    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create();

    @Test
    void metersAppearAsTablesAndInstancesDo() {
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        try (Monitor monitor =
                Monitor.builder(cdc.directory()).interval(Duration.ofMillis(50)).start()) {
            new WakelineMetrics(monitor, "pipeline", "shop").bindTo(registry);
            cdc.source()
                    .createTable(TableSchema.builder("a.b")
                            .column("id", ValueKind.INT32)
                            .key("id")
                            .build())
                    .begin()
                    .insert("a.b", 1)
                    .insert("a.b", 2)
                    .commit();
            cdc.record();

            await().ignoreExceptions().untilAsserted(() -> {
                assertThat(registry.get("wakeline.changes")
                                .tags("pipeline", "shop", "table", "a.b", "operation", "insert")
                                .functionCounters())
                        .hasSize(2)
                        .allMatch(counter -> counter.count() == 2);
                assertThat(registry.get("wakeline.lag.transactions").gauge().value())
                        .isZero();
                assertThat(registry.get("wakeline.log.bytes").gauge().value()).isPositive();
            });
        }
    }
}
