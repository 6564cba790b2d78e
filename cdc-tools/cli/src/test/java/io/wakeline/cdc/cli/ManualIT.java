package io.wakeline.cdc.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.Resources;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Manual;
import io.wakeline.cdc.testing.Programs;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.avro.generic.GenericRecord;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the manual's files, statements and commands as they stand, with only addresses and names replaced. */
class ManualIT extends CommandFixture {

    private static final String ORDERS =
            "create table orders (id int primary key, note text, card text, total numeric); insert into orders values (1, 'a', '4111', 2.5)";

    private void save(String yaml, String user) throws IOException {
        Files.writeString(
                folder.resolve("cdc.yaml"),
                yaml.replace("jdbc:postgresql://localhost:5432/shop", db.url()).replace("user: cdc", "user: " + user));
    }

    @Test
    void gettingStarted() throws IOException {
        db.run(block("sql", "getting-started", 0));
        db.run("create role shop_owner; grant all on schema public to shop_owner; set role shop_owner; " + ORDERS);
        db.run(block("sql", "getting-started", 1).replace("DATABASE shop", "DATABASE " + db.name()));
        save(block("yaml", "getting-started", 0), "cdc");

        assertThat(shell(block("sh", "getting-started", 0)).succeed().out()).contains("\"op\":\"load\"");
        assertThat(files("out/public.orders", ".avro")).hasSize(1);
    }

    @Test
    void theDependenciesAreThoseOfTheBom() throws IOException {
        String xml = block("xml", "getting-started", 0);
        String bom = Files.readString(Manual.ROOT.resolve("cdc-tools/bom/pom.xml"));

        assertThat(Pattern.compile("<(artifactId|version)>.*?</\\1>")
                        .matcher(xml)
                        .results())
                .isNotEmpty()
                .allSatisfy(element -> assertThat(bom).contains(element.group()));
    }

    @Test
    void aRoleThatOnlyReads() throws IOException {
        db.run(
                ORDERS,
                "create table customers (id int primary key)",
                block("sql", "postgresql", 0).replace(" cdc", " reader"));
        save(block("yaml", "getting-started", 0), "reader\n  publication: shop");

        assertThat(shell(block("sh", "getting-started", 0)).succeed().out()).contains("\"op\":\"load\"");
    }

    @Test
    void theFullConfigurationWithItsGroupsAndItsLineOfJson() throws IOException {
        db.run(ORDERS);
        for (String region : List.of("north", "south")) {
            db.run(
                    "create schema " + region + "; set search_path = " + region
                            + "; create table employee (id int primary key, name text, pay int); insert into employee values (1, 'n', 9)");
        }
        Files.writeString(folder.resolve("groups.txt"), block("", "logger", 0));
        save(block("yaml", "configuration", 0) + "groups: groups.txt", "postgres");
        shell("cdc run cdc.yaml --until-caught-up").succeed();
        db.run("alter table orders drop card, drop total", "update orders set note = null");

        List<String> lines = shell("cdc run cdc.yaml --logger-only --until-caught-up\ncdc extract cdc.yaml")
                .succeed()
                .out()
                .lines()
                .toList();
        String varying = "(?<=\"position\":|\"transaction\":|\"committedAt\":)[^,]*";
        assertThat(lines.get(lines.size() - 1).replaceAll(varying, ""))
                .isEqualTo(block("json", "configuration", 0).strip().replaceAll(varying, ""));
        assertThat(lines)
                .filteredOn(line -> line.contains(".employee"))
                .hasSize(2)
                .noneMatch(line -> line.contains("pay"));
        assertThat(files("data/logs/north", ".seg")).isNotEmpty();
        List<GenericRecord> records = new ArrayList<>();
        readAvro(records::add);
        assertThat(records).hasSize(3).noneMatch(record -> record.hasField("card"));
    }

    @Test
    @Tag("slow")
    void productionServesEveryMeterAndAlarmThatItsAlertsName() throws IOException {
        db.run(ORDERS);
        TestDatabase copy = TestServer.shared().newDatabase();
        int port = Programs.freePort();
        save(
                block("yaml", "production", 0)
                        .replace("9480, bind: 0.0.0.0", String.valueOf(port))
                        .replace("jdbc:postgresql://localhost:5432/copy", copy.url()),
                "postgres");
        String rules = block("yaml", "production", 1);
        List<String> named = Stream.concat(
                        Pattern.compile("wakeline_\\w+")
                                .matcher(rules)
                                .results()
                                .map(MatchResult::group),
                        Pattern.compile("(?<=~\"|\\|)[a-z_]+(?=\\||\"})")
                                .matcher(rules)
                                .results()
                                .map(kind -> "kind=\"" + kind.group() + "\""))
                .toList();

        shell("exec cdc run cdc.yaml");

        assertThat(named).hasSize(12);
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(Resources.toString(
                                URI.create("http://127.0.0.1:" + port + "/metrics")
                                        .toURL(),
                                UTF_8))
                        .contains(named));
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> copy.value("select note from orders").equals("a"));
    }

    @Test
    @Tag("slow")
    void kafka() throws IOException {
        db.run(ORDERS);
        save(
                block("yaml", "kafka", 0)
                        .replace("localhost:9092", TestBroker.shared().address())
                        .replace("shop.", db.name() + "."),
                "postgres");

        shell("cdc run cdc.yaml --until-caught-up").succeed();

        assertThat(TestBroker.shared().records(db.name() + ".public.orders"))
                .map(record -> new String(record.key(), UTF_8))
                .containsExactly("{\"id\":1}");
    }

    @Test
    @Tag("slow")
    void theLoggerAnInstanceAndAReplica() throws IOException {
        db.run(
                ORDERS,
                "create table users (id int primary key, country text, ssn text); insert into users values (1, 'fi', 'hidden'); create table schema_migrations (v int)");
        TestDatabase copy = TestServer.shared().newDatabase();
        configure("");
        String replica = block("yaml", "replication", 0)
                .replace("instances:\n", "")
                .replace("jdbc:postgresql://localhost:5432/copy", copy.url());
        save(
                Files.readString(folder.resolve("cdc.yaml")).replace("tables: [public.*]\n", block("yaml", "logger", 0))
                        + block("yaml", "publishing", 0)
                        + replica,
                "postgres");

        catchUp();
        shell(block("sh", "logger", 0)).succeed();
        catchUp();
        shell(block("sh", "replication", 0)).succeed();

        assertThat(copy.value("select users::text from shop.users")).isEqualTo("(1,fi)");
        assertThat(files("out", ".jsonl"))
                .isNotEmpty()
                .allMatch(file -> file.getParent().endsWith("public.orders"));
    }

    @Test
    @Tag("slow")
    void theThreeJobsOfMaps() throws IOException {
        db.run(
                "create table orders (id int primary key, tenant_id int, status text, made date); insert into orders values (1, 7, 'paid', '2026-03-01'), (2, 8, 'paid', '2026-03-01')",
                "create table customers (id int primary key, city text); insert into customers values (42, 'Oslo')");
        for (String tenant : List.of("t1", "t2")) {
            db.run(
                    "create schema %s; create table %1$s.invoices (id int primary key, total int); insert into %1$s.invoices values (1, 5), (2, 6)"
                            .formatted(tenant));
        }
        List<String> expected = List.of("1", "t1|11,t2|11", "Oslo");
        for (int job = 0; job < expected.size(); job++) {
            TestDatabase copy = TestServer.shared().newDatabase();
            save(
                    "directory: data" + job + "\nsource: {type: postgres, url: '" + db.url() + "', user: postgres}\n"
                            + block("yaml", "maps", job)
                                    .replaceFirst("url: \"[^\"]*\"", "url: '" + copy.url() + "?user=postgres'"),
                    "postgres");
            shell("cdc check cdc.yaml\ncdc run cdc.yaml --until-caught-up\ncdc compare cdc.yaml")
                    .succeed();
            assertThat(String.join(
                            ",",
                            Queries.rows(
                                    copy.url() + "?user=postgres",
                                    block("sql", "maps", job).replace("'2026-03-01 12:00Z'", "now()"))))
                    .isEqualTo(expected.get(job));
        }
    }

    @Test
    @Tag("slow")
    void powerExchangesRegionsWithAContinuousInstanceAndABatch() throws IOException {
        List<String> regions = List.of("north", "south");
        regions.forEach(region -> db.run("create schema " + region + "; set search_path = " + region + "; " + ORDERS));
        TestDatabase copy = TestServer.shared().newDatabase();
        Files.writeString(folder.resolve("groups.txt"), block("", "powerexchange", 0));
        save(
                block("yaml", "powerexchange", 0).replace("jdbc:postgresql://localhost:5432/copy", copy.url()),
                "postgres");
        block("sh", "powerexchange", 0).lines().forEach(service -> shell("exec " + service));
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> copy.values("table north.orders").size() == 1);

        shell(block("sh", "powerexchange", 1)).succeed();
        regions.forEach(region -> db.run("delete from " + region + ".orders"));
        shell(block("sh", "powerexchange", 1)).succeed();

        await().until(() -> copy.values("table north.orders").isEmpty());
        assertThat(copy.values("select 1 from pg_namespace where nspname = 'south'"))
                .isEmpty();
        for (String region : regions) {
            assertThat(files("data/logs/" + region, ".seg")).isNotEmpty();
            assertThat(files("out/" + region + ".orders", ".dat"))
                    .hasSize(2)
                    .first(InstanceOfAssertFactories.PATH)
                    .content()
                    .contains("DTL__CAPXACTION");
        }
    }

    @Test
    void eachCommonErrorIsQuotedFromTheSource() throws IOException {
        StringBuilder source = new StringBuilder();
        try (Stream<Path> files = Files.walk(Manual.ROOT)) {
            for (Path file : files.filter(each -> each.toString().matches(".*/src/main/.*\\.java"))
                    .toList()) {
                source.append(Files.readString(file));
            }
        }

        assertThat(Pattern.compile("(?m)^\\| `([^`]+)` \\|")
                        .matcher(Files.readString(Manual.ROOT.resolve("docs/errors.md")))
                        .results())
                .hasSizeGreaterThan(20)
                .allSatisfy(quoted -> assertThat(source.indexOf(quoted.group(1)))
                        .as(quoted.group(1))
                        .isNotNegative());
    }

    @Test
    @Tag("slow")
    void aConsumerOnAnotherMachineOverTls() throws IOException {
        db.run(ORDERS);
        int port = Programs.freePort();
        shell(
                        Programs.JAVA.replaceFirst("java$", "keytool")
                                + " -genkeypair -keyalg EC -dname CN=localhost -ext san=dns:localhost -keystore server.p12 -storepass $STORE")
                .succeed();
        configure(block("yaml", "operations", 0).replace("0.0.0.0", "127.0.0.1, port: " + port));
        Files.writeString(
                folder.resolve("far.yaml"),
                block("yaml", "operations", 1)
                        .replace("directory: data", "directory: far")
                        .replace(
                                "capture.example:7480\"",
                                "localhost:" + port + "\", trustStore: server.p12, trustStorePassword: \"${STORE}\""));
        shell("cdc run cdc.yaml --until-caught-up").succeed();
        shell("exec cdc serve cdc.yaml");

        shell("cdc run far.yaml --until-caught-up").succeed();
        assertThat(files("out/public.orders", ".avro")).hasSize(1);
    }

    @Test
    @Tag("slow")
    void aRestoredBackupStopsUntilItIsResetAndReloaded() throws IOException {
        db.run(ORDERS);
        TestDatabase replica = TestServer.shared().newDatabase();
        configure("instances: {copy: {sink: {type: jdbc, url: '" + replica.url() + "', user: postgres}}}");
        catchUp();
        shell("cp -a data backup").succeed();
        db.run("insert into orders values (2)");
        catchUp();
        shell("rm -r data; mv backup data\ncdc verify cdc.yaml").succeed();
        db.run("insert into orders values (3); delete from orders where id = 1");

        Programs.Run refused = cdc("run", "--until-caught-up");
        assertThat(refused.status()).isOne();
        followAdvice(refused);
        Programs.Run ahead = cdc("run", "--until-caught-up");
        assertThat(ahead.status()).isOne();
        followAdvice(ahead);
        catchUp();
        assertThat(replica.values("select id from orders order by 1")).containsExactly("2", "3");
    }

    @Test
    void aConnectorAndItsDriverComeFromThePluginsFolder() throws IOException {
        Path plugins = Files.createDirectory(folder.resolve("plugins"));
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            Path jar = Path.of(entry);
            if (entry.endsWith(".jar")) {
                Files.copy(jar, plugins.resolve(jar.getFileName()));
            }
        }
        save(
                block("yaml", "sources", 0)
                                .replace("localhost:1433", "127.0.0.1:" + Programs.freePort() + ";loginTimeout=1")
                        + "plugins: plugins",
                "cdc");
        Programs.Run check = shell("cdc check cdc.yaml");

        assertThat(check.status()).isNotZero();
        assertThat(check.out() + check.error()).contains("The TCP/IP connection to the host 127.0.0.1");
    }

    @Test
    @Tag("slow")
    void mariaDb() throws IOException {
        TestMariaDb server = TestMariaDb.shared();
        Queries.run(
                server.url("") + "&allowMultiQueries=true",
                "create database shop; create table shop.t (id int primary key); insert into shop.t values (1)",
                block("sql", "mysql", 0).replace("'%'", "localhost").replace("'...'", "'" + SECRET + "'"));
        save(block("yaml", "mysql", 0).replace("localhost:3306", "127.0.0.1:" + server.port()), "cdc");

        assertThat(shell("cdc run cdc.yaml --until-caught-up\ncdc extract cdc.yaml")
                        .succeed()
                        .out())
                .contains("\"table\":\"shop.t\"");
        shell("mkdir made\ncdc init made/cdc.yaml 'jdbc:mariadb://root@127.0.0.1:" + server.port()
                        + "/shop'\ncdc check made/cdc.yaml\ncdc run made/cdc.yaml --until-caught-up")
                .succeed();
        assertThat(folder.resolve("made/out")).isNotEmptyDirectory();
    }
}
