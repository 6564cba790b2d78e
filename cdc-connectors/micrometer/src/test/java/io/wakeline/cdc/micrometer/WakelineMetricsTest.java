package io.wakeline.cdc.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import io.wakeline.cdc.testkit.TestSource;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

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

    @Test
    void aLoadShowsItsRowsAndItsEstimate(@TempDir Path directory) {
        TestSource source = new TestSource()
                .createTable(TableSchema.builder("a.b")
                        .column("id", ValueKind.INT32)
                        .key("id")
                        .build());
        IntStream.range(0, 500).forEach(id -> source.insert("a.b", id));
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        try (ChangeLogger logger = ChangeLogger.builder(directory)
                        .source(source)
                        .register("a.b")
                        .loadRate(5)
                        .start();
                Monitor monitor = Monitor.builder(directory)
                        .interval(Duration.ofMillis(50))
                        .start()) {
            new WakelineMetrics(monitor).bindTo(registry);
            await().ignoreExceptions().untilAsserted(() -> {
                assertThat(registry.get("wakeline.load.rows")
                                .tags("table", "a.b", "cause", "it is new")
                                .gauge()
                                .value())
                        .isPositive();
                assertThat(registry.get("wakeline.load.estimated.rows").gauge().value())
                        .isEqualTo(500);
            });
        }
    }
}
