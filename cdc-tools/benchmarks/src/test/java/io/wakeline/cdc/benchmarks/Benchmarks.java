package io.wakeline.cdc.benchmarks;

import com.google.common.base.Throwables;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Starts a PostgreSQL server, and takes each measure on it. The arguments are the measures, the runs, and the chart's file. */
final class Benchmarks {
    private Benchmarks() {}

    public static void main(String[] arguments) throws Exception {
        // The broker's threads would keep the JVM running.
        Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
            System.err.println(Throwables.getStackTraceAsString(failure));
            System.exit(1);
        });
        List<String> names = List.of(arguments[0].split(",", -1));
        Path folder = Files.createTempDirectory("wakeline-benchmarks");
        Report report = new Report();
        try (TestServer server = Bench.server(Map.of())) {
            Bench bench = new Bench(server, folder, Integer.parseInt(arguments[1]));
            Measures measures = new Measures(bench, report);
            for (String name : names) {
                switch (name) {
                    case "backlog" -> measures.backlog();
                    case "replica" -> new Replicas(bench, report).againstSubscriber();
                    case "schemas" -> new Replicas(bench, report).schemas();
                    case "iceberg" -> new Lakes(bench, report).againstPeers();
                    case "lakes" -> new Lakes(bench, report).shapes();
                    case "maps" -> new MappedReplicas(bench, report).measure();
                    case "lag" -> new Replicas(bench, report).lag();
                    case "migration" -> new Migration(bench, report).measure();
                    case "formats" -> new Formats(bench, report).measure();
                    case "routes" -> new Routes(bench, report).measure();
                    case "long" -> measures.longBacklog();
                    case "distant" -> new Replicas(bench, report).distant();
                    case "link" -> Link.measure(bench);
                    case "large" -> measures.afterLarge();
                    case "shapes" -> measures.shapes();
                    case "keyless" -> new Replicas(bench, report).keyless();
                    case "load" -> measures.load();
                    case "reload" -> measures.reload();
                    case "latency" -> measures.latency();
                    case "eviction" -> measures.eviction();
                    case "disk" -> measures.slowDisk();
                    case "kafka" -> measures.kafka();
                    case "handlers" -> new SlowHandlers(bench, report).measure();
                    case "whole" -> measures.wholeRows();
                    case "flink" -> new FlinkRoutes(bench, report).measure();
                    case "stores" -> new Stores(folder, report).measure();
                    case "mariadb" -> new MariaDbMeasures(bench, report).measure();
                    case "scale" -> measures.scale();
                    case "codecs" -> org.openjdk.jmh.Main.main(new String[] {"-foe", "true"});
                    default -> throw new IllegalArgumentException("There is no measure " + name);
                }
            }
            if (names.containsAll(List.of("backlog", "shapes", "load"))) {
                report.draw(Path.of(arguments[2]));
            }
        } finally {
            DurableFiles.deleteTree(folder);
        }
        System.exit(0);
    }
}
