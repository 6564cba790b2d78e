package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.iceberg.testing.RestServer;
import io.wakeline.cdc.iceberg.testing.TestLake;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IcebergIT extends IcebergFixture {
    @Test
    void theManualsExampleRunsAndWithoutItsJarsIsToldWhatToDo() throws IOException {
        db.run(
                "create table orders (id int primary key, made date, customer_id int); insert into orders values (1, '2026-01-01', 7)");
        String example = block("yaml", "iceberg", 0);
        String instances = example.substring(example.indexOf("instances:"));
        configure(instances);
        Programs.Run refused = cdc("check");
        assertThat(refused.status()).isNotZero();
        assertThat(refused.error()).contains("cdc-connectors/iceberg/target/plugins", "'plugins'");

        configure("plugins: '" + PLUGIN_FOLDER + "'\n" + instances);
        assertThat(catchUp().error()).doesNotContain("WARN", "ERROR");
        try (TestLake lake = TestLake.in(folder)) {
            assertThat(lake.lines("public.orders")).containsExactly("1|2026-01-01|7");
        }
        assertThat(Files.getPosixFilePermissions(folder.resolve("lake")))
                .isEqualTo(PosixFilePermissions.fromString("rwx------"));
        try (JarFile jar = new JarFile(System.getProperty("cdc.jar"))) {
            assertThat(jar.stream())
                    .noneMatch(entry -> entry.getName().matches(".*(iceberg|hadoop|parquet)/.*")
                            && entry.getName().startsWith("org/apache/"));
        }
    }

    /** The last commit comes while the JVM shuts down, when Iceberg's own thread pools are closed. */
    @Test
    @Tag("slow")
    void withRestAndS3ItCommitsOnSigtermAndIsCheckedAndCompared() throws Exception {
        Map<String, String> s3 = startS3();
        Map<String, String> backend = new HashMap<>(s3);
        backend.putAll(Map.of(
                "type",
                "jdbc",
                "uri",
                "jdbc:sqlite:" + folder.resolve("catalog.db"),
                "warehouse",
                "s3://lake/warehouse"));
        db.run(
                "create table docs (id int primary key, body text); insert into docs select n, md5(n::text) from generate_series(1, 1000) n");
        try (TestLake lake = new TestLake(backend);
                RestServer rest = new RestServer(lake.catalog())) {
            Map<String, String> client = new HashMap<>(s3);
            client.putAll(Map.of("type", "rest", "uri", rest.uri()));
            configure(instance(JSON.writeValueAsString(client), ", keepSnapshots: 1")
                    .replace("300ms", "1h"));
            cdc("check").succeed();
            catchUp();
            db.run("update docs set body = 'changed' where id % 100 = 0");
            catchUp();

            Programs.Run run = cdc("run");
            // The new column makes the engine pass the delete on at once.
            db.run(
                    "delete from docs where id <= 300; alter table docs add brief int; update docs set brief = 1 where id = 1000; update docs set brief = null");
            // Its checkpoint is still behind the delete, which it has applied once it has an index.
            await().atMost(PATIENCE)
                    .ignoreExceptions()
                    .until(() -> Files.readString(
                                    Path.of("/proc/" + run.process().pid() + "/maps"))
                            .matches("(?s).*/iceberg\\d+\\.tmp.*"));
            run.process().destroy();
            run.status();

            assertThat(run.error()).doesNotContain("Exception", "has stopped");
            assertThat(lake.lines("public.docs"))
                    .containsExactlyInAnyOrderElementsOf(db.values("select id || '|' || body || '|null' from docs"));
            assertThat(files("s3/lake/warehouse/public/docs/data", "").stream().filter(Files::isRegularFile))
                    .hasSameSizeAs(lake.files("public.docs"));
            assertThat(cdc("compare").succeed().out()).startsWith("lake is equal");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    @Tag("slow")
    void sparkAndPyIcebergReadEveryType(int format) throws IOException {
        db.run("""
                create table t (id uuid primary key, clock time, price numeric(6,2), free numeric, ratio float8, bytes bytea, day date, local_ timestamp,
                    instant timestamptz, numbers int[], region text);
                insert into t (id, region) select md5(n::text)::uuid, 'eu' from generate_series(1, 20) n;
                insert into t values ('f0000000-0000-0000-0000-000000000001', '12:30', 1.5, 'NaN', 'Infinity', 'b', '2026-01-02', '2026-01-02 03:04:05.678',
                    '2026-01-02 03:04:05+01', '{1,NULL}', 'ä/')""");
        configure(instance(
                LOCAL_CATALOG, ", formatVersion: " + format + ", partitions: {public.t: 'region, year(day)'}"));
        catchUp();
        db.run("delete from t where id = md5('1')::uuid", "alter table t add note text default 'x'");
        catchUp();
        db.run("delete from t where id = md5('2')::uuid");
        catchUp();

        assertThat(readWithPyIceberg("public.t"))
                .hasSize(19)
                .contains(
                        "f0000000-0000-0000-0000-000000000001|12:30:00|1.50|NaN|inf|b'b'|2026-01-02|2026-01-02 03:04:05.678000|2026-01-02 02:04:05+00:00|[1, None]|ä/|x");
        try (Spark spark = new Spark(folder)) {
            assertThat(spark.sql("""
                    select clock, price, free, ratio, hex(bytes), day, string(local_), string(instant), string(numbers), region from public.t
                    where id = 'f0000000-0000-0000-0000-000000000001' and note = 'x'"""))
                    .containsExactly(
                            "12:30:00|1.50|NaN|Infinity|62|2026-01-02|2026-01-02 03:04:05.678|2026-01-02 02:04:05|[1, null]|ä/");

            db.run("alter table t drop region", "delete from t where id = md5('3')::uuid");
            catchUp();
            assertThat(spark.compactAndExpire("public.t")).isTrue();
            assertThat(spark.sql("select count(*) from public.t")).containsExactly("18");
            assertThat(readWithPyIceberg("public.t")).hasSize(18);

            spark.sql("update public.t set note = 'y' where price = 1.5");
            assertThat(cdc("compare").status()).isOne();
            Programs.Run check = cdc("check");
            assertThat(check.status()).isNotZero();
            assertThat(check.out() + check.error())
                    .contains("The target has drifted from public.t: another program has changed");
        }
    }

    /** Starts S3Proxy on loopback, and returns the properties for its one bucket, {@code lake}. */
    private Map<String, String> startS3() throws IOException {
        int port = Programs.freePort();
        Files.createDirectories(folder.resolve("s3/lake"));
        Path settings =
                Files.writeString(folder.resolve("s3proxy.properties"), """
                s3proxy.endpoint=http://127.0.0.1:%d
                s3proxy.authorization=aws-v2-or-v4
                s3proxy.identity=dummy
                s3proxy.credential=dummy-secret
                jclouds.provider=filesystem
                jclouds.identity=none
                jclouds.credential=none
                jclouds.filesystem.basedir=%s
                """.formatted(port, folder.resolve("s3")));
        start(List.of(
                Programs.JAVA,
                "-XX:TieredStopAtLevel=1",
                "-cp",
                OtherClassPath.of("s3proxy", folder),
                "org.gaul.s3proxy.Main",
                "--properties",
                settings.toString()));
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .untilAsserted(() -> new Socket(InetAddress.getLoopbackAddress(), port).close());
        return Map.of(
                "s3.endpoint", "http://127.0.0.1:" + port,
                "s3.path-style-access", "true",
                "s3.access-key-id", "dummy",
                "s3.secret-access-key", "dummy-secret",
                "client.region", "us-east-1");
    }
}
