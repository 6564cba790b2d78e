package io.wakeline.cdc.benchmarks;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.jdbc.Comparison;
import io.wakeline.cdc.jdbc.JdbcSink;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.mysql.MySqlSource;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.spi.ChangeSink;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Iterator;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Wakeline with its default settings. Each task returns how many changes it delivered. */
final class WakelineRun {
    private static final Duration PATIENCE = Duration.ofMinutes(4);

    private WakelineRun() {}

    static long run(Job job) throws SQLException {
        return switch (job.task()) {
            case PREPARE, DRAIN, LOAD -> capture(job);
            case RELOAD -> reload(job);
            case LATENCY -> follow(job);
            case EVICT -> evict(job);
            case AFTER_LARGE -> afterLarge(job);
            case REPLICATE, LAG -> replicate(job);
            case LAKE -> fillLake(job);
            case COMPARE -> compare(job);
            case PUBLISH -> publish(job);
            case EXTRACT -> extract(job);
        };
    }

    private static ChangeLogger logger(Job job) {
        boolean mariaDb = job.kind() == Job.Source.MARIADB;
        CaptureRegistration all = CaptureRegistration.of((mariaDb ? job.database() : "public") + ".*");
        return ChangeLogger.builder(Path.of(job.name()))
                .source(
                        mariaDb
                                ? MySqlSource.builder("jdbc:mariadb://127.0.0.1:" + job.port() + "?user=root")
                                        .build()
                                : PostgresSource.builder("jdbc:postgresql://" + job.host() + ":" + job.port() + "/"
                                                + job.database())
                                        .user("postgres")
                                        .build())
                .register(job.contender() == Job.Contender.WHOLE_ROWS ? all.wholeRows() : all)
                .start();
    }

    private static long countOf(ChangeLogger logger) {
        return Stream.of(Operation.values()).mapToLong(logger::count).sum();
    }

    private static long capture(Job job) {
        try (ChangeLogger logger = logger(job)) {
            logger.awaitCaughtUp(PATIENCE);
            return countOf(logger);
        }
    }

    private static JdbcSink replicaOf(Job job) {
        return JdbcSink.builder(job.target().url())
                .user("postgres")
                .replaceExistingRows()
                .build();
    }

    private static long replicate(Job job) throws SQLException {
        MappedReplicas.Kind kind = MappedReplicas.Kind.valueOf(System.getProperty(Job.MAP, "PLAIN"));
        try (Pipeline pipeline = Pipeline.builder(Path.of(job.name()))
                .source(job.source().source().build())
                .register(kind.registration())
                .publish("replica", replicaOf(job), instance -> {
                    instance.map(kind.map());
                    Optional.ofNullable(Long.getLong(Job.FLUSH_LATENCY))
                            .map(Duration::ofMillis)
                            .ifPresent(instance::flushLatency);
                })
                .start()) {
            pipeline.awaitCaughtUp(PATIENCE);
            if (job.task() == Job.Task.LAG) {
                Replicas.lagBetween(job.source(), job.target()).values().forEach(Child::print);
            }
            return countOf(pipeline.logger().orElseThrow());
        }
    }

    private static long fillLake(Job job) {
        try (Pipeline pipeline = Pipeline.builder(Path.of(job.name()))
                .source(job.source().source().build())
                .register("public.*")
                .publish("lake", Lakes.of(job, Path.of("")).sink().build())
                .start()) {
            pipeline.awaitCaughtUp(PATIENCE);
            return countOf(pipeline.logger().orElseThrow());
        }
    }

    private static long compare(Job job) {
        Comparison result =
                Comparison.run(Path.of(job.name()), job.source().source().build(), "replica", replicaOf(job));
        return result.isEqual() ? result.rows() : 0;
    }

    private static long publish(Job job) {
        String name = "format" + ProcessHandle.current().pid();
        AtomicLong count = new AtomicLong();
        try (Publisher publisher = Publisher.builder(ChangeLog.open(Path.of(job.name())))
                .name(name)
                .filter(change -> count.incrementAndGet() > 0)
                .sink(Formats.Format.valueOf(System.getProperty(Job.FORMAT)).sink(name))
                .start()) {
            publisher.awaitCaughtUp(PATIENCE);
            return count.get();
        }
    }

    private static long reload(Job job) throws SQLException {
        PingsDuringLoad pings = new PingsDuringLoad(job);
        try (Pipeline pipeline = Pipeline.builder(Path.of(job.name()))
                .source(job.source().source().build())
                .register("public.orders", "public.pings")
                .logger(ChangeLogger.Builder::skipInitialLoad)
                .publish("callback", change -> {
                    if (change.operation() == Operation.LOAD) {
                        pings.loaded();
                    } else if (change.operation() == Operation.INSERT) {
                        pings.pinged(change.after().cell(1).asLong());
                    }
                })
                .start()) {
            return pings.run(() -> pipeline.logger().orElseThrow().control().reload("public.orders"));
        }
    }

    private static long follow(Job job) {
        try (ChangeLogger logger = logger(job);
                Extraction live = Extraction.builder(logger.log()).continuous()) {
            logger.awaitCaughtUp(PATIENCE);
            Pinger pinger = new Pinger(job.source(), job.changes(), 1000);
            Iterator<Change> changes = live.iterator();
            for (long left = job.changes(); left > 0; left--) {
                pinger.arrived(changes.next().after().cell(1).asLong());
            }
            pinger.figures().values().forEach(Child::print);
            return countOf(logger);
        }
    }

    /** Each replica notes its CLEAR in a table, so that the writer knows when all are listening. */
    private static long evict(Job job) {
        Pinger pinger = new Pinger(1000);
        AtomicLong count = new AtomicLong();
        CompletableFuture<Long> done = new CompletableFuture<>();
        ChangeSink handlers = Handlers.builder()
                .on("public.pings", Row.class, event -> {
                    if (event.kind() == RowEvent.Kind.CLEAR) {
                        job.source().run("insert into listening values (1)");
                    } else {
                        pinger.arrived(event.row().cell(1).asLong());
                        if (count.incrementAndGet() == job.changes()) {
                            done.complete(count.get());
                        }
                    }
                })
                .build();
        try (Pipeline pipeline = Pipeline.builder(
                        DirectSource.temporary("bench", job.source().source().build(), "public.pings"))
                .publish("cache", handlers)
                .start()) {
            long delivered =
                    done.orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
            pinger.figures().values().forEach(Child::print);
            return delivered;
        }
    }

    private static long afterLarge(Job job) {
        try (ChangeLogger logger = logger(job);
                Extraction live =
                        Extraction.builder(logger.log()).include("public.pings").continuous()) {
            logger.awaitCaughtUp(PATIENCE);
            long start = System.nanoTime();
            job.source().run(Workload.insertion(job.changes() - 1));
            long sent = System.nanoTime();
            job.source().run("insert into pings values (1, " + sent + ")");
            long arrived = live.iterator().next().after().cell(1).asLong();
            Child.print("delay", (System.nanoTime() - arrived) / 1e9);
            Child.print("writing", (sent - start) / 1e9);
            logger.awaitCaughtUp(PATIENCE);
            return countOf(logger);
        }
    }

    private static long extract(Job job) {
        long count = 0;
        long hash = 0;
        try (Extraction all =
                Extraction.builder(ChangeLog.open(Path.of(job.name()))).batch()) {
            for (Change change : all) {
                count++;
                hash += hashOf(change.before()) + hashOf(change.after());
            }
        }
        Child.print("hash", (double) hash);
        return count;
    }

    private static long hashOf(Row row) {
        long hash = 0;
        for (Cell cell : row) {
            hash += cell.hasValue() ? cell.value().hashCode() : 0;
        }
        return hash;
    }
}
