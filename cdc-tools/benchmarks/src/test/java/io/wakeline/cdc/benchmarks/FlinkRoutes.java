package io.wakeline.cdc.benchmarks;

import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.flink.testing.FlinkCluster;
import io.wakeline.cdc.kafka.testing.DebeziumConnector;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

/**
 * The backlog from PostgreSQL into a Flink query, through a log and through Debezium and Kafka. Everything runs in this
 * JVM. The query is running before capture starts, and is timed until it has the row that was written last.
 */
record FlinkRoutes(Bench bench, Report report) {
    private static final String COLUMNS =
            "id bigint, customer_id int, status string, amount decimal(12, 2), created_at timestamp_ltz(6), note string, flag boolean, uid string";
    private static final String QUERY = "select * from orders where id < 0";

    private interface Capture {
        AutoCloseable start() throws Exception;
    }

    void measure() throws Exception {
        Workload workload = Workload.orders(1);
        List<Figures> ours = new ArrayList<>();
        List<Figures> theirs = new ArrayList<>();
        try (FlinkCluster cluster = new FlinkCluster()) {
            for (int run = 0; run < bench.runs(); run++) {
                TestDatabase source = bench.newSource(workload);
                Path folder = bench.folder().resolve(source.name());
                String broker = TestBroker.shared().address();
                Capture logger = () -> ChangeLogger.builder(folder)
                        .source(source.source().build())
                        .register(CaptureRegistration.of("public.*").wholeRows())
                        .start();
                DebeziumConnector.Output output = new DebeziumConnector.Output(
                        broker, "", 1, DebeziumConnector.json(false), DebeziumConnector.json(false));
                Capture connector = () -> new DebeziumConnector(
                        source,
                        source.name(),
                        folder.resolveSibling(source.name() + ".offsets"),
                        Map.of(
                                "decimal.handling.mode",
                                "string",
                                "max.batch.size",
                                "8192",
                                "max.queue.size",
                                "32768",
                                "poll.interval.ms",
                                "5"),
                        output);
                source.run("insert into orders (id) values (-1)");
                try (Route direct = new Route(
                                cluster,
                                logger,
                                "'connector' = 'wakeline', 'table' = 'public.orders', 'directory' = '" + folder + "'");
                        Route viaKafka = new Route(
                                cluster,
                                connector,
                                "'connector' = 'kafka', 'format' = 'debezium-json', 'scan.startup.mode' = 'earliest-offset',"
                                        + " 'debezium-json.timestamp-format.standard' = 'ISO-8601', 'scan.topic-partition-discovery.interval' = '1h',"
                                        + " 'properties.bootstrap.servers' = '" + broker + "', 'topic' = '"
                                        + source.name() + ".public.orders'")) {
                    workload.write(source);
                    source.run("insert into orders (id) values (-2)");
                    ours.add(direct.drain());
                    theirs.add(viaKafka.drain());
                }
            }
        }
        report.pair(
                "The backlog into a Flink query",
                "cdc-flink",
                Figures.median(ours),
                "Debezium, tuned, and Kafka",
                Figures.median(theirs),
                "seconds",
                "cpu");
    }

    /** A query that has had the table's first row, and whose capture has been stopped since. */
    private static final class Route implements AutoCloseable {
        private final Capture capture;
        private final CloseableIterator<Row> rows;

        Route(FlinkCluster cluster, Capture capture, String options) throws Exception {
            this.capture = capture;
            try (AutoCloseable running = capture.start()) {
                if (running instanceof ChangeLogger logger) {
                    logger.awaitCaughtUp(Duration.ofMinutes(1));
                } else {
                    await().atMost(Duration.ofMinutes(1)).until(() -> ((DebeziumConnector) running).sent() > 0);
                }
                TableEnvironment tables = StreamTableEnvironment.create(cluster.environment(Map.of()));
                tables.executeSql("create table orders (" + COLUMNS + ") with (" + options + ")");
                rows = tables.executeSql(QUERY).collect();
                rows.next();
            }
        }

        Figures drain() throws Exception {
            long start = System.nanoTime();
            Duration cpu = cpu();
            try (AutoCloseable running = capture.start()) {
                Row row = rows.next();
                while (!Long.valueOf(-2).equals(row.getField("id"))) {
                    row = rows.next();
                }
                return new Figures(Map.of(
                        "seconds",
                        (System.nanoTime() - start) / 1e9,
                        "cpu",
                        cpu().minus(cpu).toMillis() / 1e3));
            }
        }

        private static Duration cpu() {
            return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
        }

        @Override
        public void close() throws Exception {
            rows.close();
        }
    }
}
