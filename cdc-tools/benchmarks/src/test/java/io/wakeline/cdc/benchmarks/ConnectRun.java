package io.wakeline.cdc.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.iceberg.internal.catalog.LakeFileIO;
import io.wakeline.cdc.iceberg.testing.TestLake;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * Debezium's connector and Iceberg's sink in one Kafka Connect worker. That sink only appends, so it is done when its table has a row for each
 * change. It gets flat JSON with no schemas and commits every two seconds, both of which favour it over its defaults.
 */
record ConnectRun(TestDatabase source, Path folder, String name) {
    ConnectRun {
        source.run("select pg_create_logical_replication_slot('" + name + "', 'pgoutput')");
    }

    /** Timed from the worker's start. The broker runs already, and its CPU time is not counted. */
    Figures run(long changes) throws Exception {
        Path home = Files.createDirectories(folder.resolve(name));
        try (TestLake lake = TestLake.in(home);
                Admin admin = Admin.create(
                        Map.of("bootstrap.servers", TestBroker.shared().address()))) {
            admin.createTopics(Stream.of(".public.orders", "-control")
                            .map(topic -> new NewTopic(name + topic, 1, (short) 1))
                            .toList())
                    .all()
                    .get();
            lake.catalog();
            writeSettings(home, lake);
            long start = System.nanoTime();
            Programs.Run worker = Programs.start(
                    home,
                    List.of(
                            Programs.JAVA,
                            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                            "-cp",
                            Job.classPathOf(Pattern.compile("flink|scala|kafka_2|rocksdb|h2database|jmh|zonky|mariadb")
                                    .asPredicate()
                                    .negate()),
                            "org.apache.kafka.connect.cli.ConnectStandalone",
                            "worker",
                            "source",
                            "sink"));
            try {
                await().atMost(Duration.ofMinutes(6))
                        .failFast(() -> assertThat(worker.error()).doesNotContain("ERROR"))
                        .until(() -> rowsIn(lake) >= changes);
                Map<String, Double> figures = new HashMap<>(Figures.since(start).values());
                figures.put(
                        "cpu",
                        worker.process().info().totalCpuDuration().orElseThrow().toMillis() / 1e3);
                return new Figures(figures);
            } finally {
                worker.kill();
            }
        }
    }

    private void writeSettings(Path home, TestLake lake) throws IOException {
        Files.writeString(
                home.resolve("worker"), """
                bootstrap.servers=%s
                listeners=http://127.0.0.1:%d
                plugin.discovery=service_load
                offset.storage.file.filename=offsets
                key.converter=org.apache.kafka.connect.json.JsonConverter
                key.converter.schemas.enable=false
                value.converter=org.apache.kafka.connect.json.JsonConverter
                value.converter.schemas.enable=false
                producer.batch.size=131072
                producer.linger.ms=20
                """.formatted(TestBroker.shared().address(), Programs.freePort()));
        Files.writeString(home.resolve("source"), """
                name=%1$s-source
                connector.class=io.debezium.connector.postgresql.PostgresConnector
                database.hostname=127.0.0.1
                database.port=%2$d
                database.user=postgres
                database.dbname=%3$s
                plugin.name=pgoutput
                slot.name=%1$s
                topic.prefix=%1$s
                snapshot.mode=no_data
                transforms=flat
                transforms.flat.type=io.debezium.transforms.ExtractNewRecordState
                transforms.flat.delete.tombstone.handling.mode=rewrite
                """.formatted(name, source.port(), source.name()));
        Files.writeString(home.resolve("sink"), """
                name=%1$s-sink
                connector.class=org.apache.iceberg.connect.IcebergSinkConnector
                topics=%1$s.public.orders
                iceberg.tables=public.orders
                iceberg.tables.auto-create-enabled=true
                iceberg.control.topic=%1$s-control
                iceberg.control.commit.interval-ms=2000
                iceberg.kafka.bootstrap.servers=%2$s
                iceberg.catalog=wakeline
                iceberg.catalog.type=jdbc
                iceberg.catalog.uri=%3$s
                iceberg.catalog.warehouse=%4$s
                iceberg.catalog.io-impl=%5$s
                iceberg.catalog.jdbc.schema-version=V1
                """.formatted(
                        name,
                        TestBroker.shared().address(),
                        lake.properties().get("uri"),
                        lake.properties().get("warehouse"),
                        LakeFileIO.class.getName()));
    }

    private static long rowsIn(TestLake lake) {
        Snapshot last = lake.catalog().tableExists(TableIdentifier.parse("public.orders"))
                ? lake.table("public.orders").currentSnapshot()
                : null;
        return last == null ? 0 : Long.parseLong(last.summary().get("total-records"));
    }
}
