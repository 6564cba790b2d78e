package io.wakeline.cdc.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.spi.ChangeSink;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Gives 1,000 changes to a handler that waits 20 ms for each, as one that calls a service does. */
record SlowHandlers(Bench bench, Report report) {
    private static final int CHANGES = 1000;

    record Item(int id) {}

    void measure() {
        TestDatabase source = bench.server().newDatabase();
        source.run("create table items (id int primary key)");
        try (ChangeLogger logger = ChangeLogger.builder(bench.folder().resolve("handlers"))
                .source(source.source().build())
                .register("public.items")
                .start()) {
            logger.awaitCaughtUp(Duration.ofMinutes(1));
            source.run("do $$ begin for id in 1.." + CHANGES
                    + " loop insert into items values (id); commit; end loop; end $$");
            logger.awaitCaughtUp(Duration.ofMinutes(1));
            report.pair(
                    "1,000 changes into a handler of 20 ms",
                    "One lane",
                    run(logger.log(), 1),
                    "32 lanes",
                    Figures.median(Stream.generate(() -> run(logger.log(), 32))
                            .limit(bench.runs())
                            .toList()),
                    "seconds");
        }
    }

    private static Figures run(ChangeLog log, int lanes) {
        Set<Integer> handled = ConcurrentHashMap.newKeySet();
        ChangeSink sink = Handlers.builder()
                .on("public.items", Item.class, event -> {
                    Thread.sleep(20);
                    handled.add(event.row().id());
                })
                .lanes(lanes)
                .build();
        long start = System.nanoTime();
        Publisher.builder(log).name(UUID.randomUUID().toString()).sink(sink).runBatch();
        double seconds = (System.nanoTime() - start) / 1e9;
        assertThat(handled).hasSize(CHANGES);
        return new Figures(Map.of("seconds", seconds));
    }
}
