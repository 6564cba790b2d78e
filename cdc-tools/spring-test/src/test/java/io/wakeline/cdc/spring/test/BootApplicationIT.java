package io.wakeline.cdc.spring.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Manual;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.FileSystemUtils;

/** Builds the manual's application outside the checkout, on the finished jars, and runs it as a fat jar. */
@Tag("slow")
class BootApplicationIT {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String VERSION = System.getProperty("wakeline.version");

    @TempDir
    static Path repository;

    @TempDir
    Path folder;

    private final TestDatabase db = TestServer.shared().newDatabase();
    private final List<Programs.Run> started = new ArrayList<>();

    /** A local repository that has this build's artifacts, and links to the user's for all others. */
    @BeforeAll
    static void install() throws IOException {
        Path own = Path.of(System.getProperty("localRepository"));
        link(own, repository, "io");
        link(own.resolve("io"), Files.createDirectory(repository.resolve("io")), "wakeline");
        List<Path> modules = new ArrayList<>(List.of(Manual.ROOT));
        Pattern.compile("<module>(.*)</module>")
                .matcher(Files.readString(Manual.ROOT.resolve("pom.xml")))
                .results()
                .forEach(module -> modules.add(Manual.ROOT.resolve(module.group(1))));
        for (Path module : modules) {
            String artifact = Pattern.compile("(?m)^  <artifactId>(.*)<")
                    .matcher(Files.readString(module.resolve("pom.xml")))
                    .results()
                    .findFirst()
                    .orElseThrow()
                    .group(1);
            Path target = Files.createDirectories(repository.resolve("io/wakeline/" + artifact + "/" + VERSION));
            String name = artifact + "-" + VERSION;
            Files.copy(module.resolve("pom.xml"), target.resolve(name + ".pom"));
            Files.createSymbolicLink(target.resolve(name + ".jar"), module.resolve("target/" + name + ".jar"));
        }
    }

    /** JUnit would warn of each link. */
    @AfterAll
    static void uninstall() throws IOException {
        FileSystemUtils.deleteRecursively(repository);
    }

    @AfterEach
    void endWhatWasStarted() {
        started.forEach(Programs.Run::kill);
        db.close();
    }

    @Test
    void oneDependencyOnePropertyAndOneMethodEvictACache() throws IOException {
        build("boot.version");
        Programs.Run shop = start();
        awaitOut(shop, "Product 1 is Tea");
        db.run("update products set name = 'Green tea'");
        awaitOut(shop, "Product 1 is Green tea");

        db.run("select pg_terminate_backend(active_pid) from pg_replication_slots where database = current_database()");
        awaitOut(shop, "Trying again");
    }

    @ParameterizedTest
    @ValueSource(strings = {"boot.version", "boot3.version"})
    void twoProcessesBookEachPaymentOnceThroughJpa(String boot) throws Exception {
        build(boot, "-Pledger");
        db.run(
                "create table payments (id serial primary key, amount numeric(8, 2))",
                "create table booking (id uuid primary key, payment bigint, amount numeric(8, 2) check (amount >= 0))");
        int port = Programs.freePort();
        Path properties = Files.writeString(
                folder.resolve("ledger.properties"),
                Manual.blocks("properties", "docs/spring.md").get(1));
        String ledger = "--spring.config.import=file:" + properties;
        Programs.Run first = start(ledger, "--server.port=0");
        await().atMost(PATIENCE)
                .until(() ->
                        db.values("select 1 from pg_replication_slots where active and database = current_database()")
                                        .size()
                                == 2);
        start(
                ledger,
                "--server.port=" + port,
                "--management.endpoint.health.show-details=always",
                "--management.endpoints.web.exposure.include=health,metrics");
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .untilAsserted(
                        () -> assertThat(get(port, "health")).startsWith("200").contains("\"ledger\":\"STANDBY\""));

        db.run("insert into payments (amount) select n from generate_series(1, 20000) n");
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(20))
                .until(() -> !db.value("select count(*) from booking").equals("0"));
        first.kill();
        db.run(
                "update payments set amount = amount + 1 where id < 10",
                "alter table payments alter amount type numeric(9, 3)",
                "insert into payments (amount) values (1)",
                "insert into payments (amount) values (-1)");

        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(get(port, "health"))
                        .startsWith("503")
                        .contains("\"ledger\":\"FAILED\"", "booking_amount_check"));
        assertThat(db.values("select payment from booking order by 1"))
                .isEqualTo(db.values("select id from payments where amount > 0 order by 1"));
        await().atMost(PATIENCE)
                .untilAsserted(
                        () -> assertThat(get(port, "metrics/wakeline.changes")).contains("public.payments"));
    }

    private void build(String boot, String... options) throws IOException {
        db.run("create table products (id bigint primary key, name text); insert into products values (1, 'Tea')");
        FileSystemUtils.copyRecursively(Manual.ROOT.resolve("cdc-examples/boot"), folder);
        Path pom = folder.resolve("pom.xml");
        Files.writeString(
                pom,
                Files.readString(pom)
                        .replaceFirst("<version>.*</version>", "<version>" + System.getProperty(boot) + "</version>"));
        List<String> command = new ArrayList<>(List.of(
                System.getProperty("maven.home") + "/bin/mvn",
                "--batch-mode",
                "--no-transfer-progress",
                "-Dmaven.repo.local=" + repository,
                "package"));
        command.addAll(List.of(options));
        Programs.Run maven = Programs.start(folder, command);
        maven.status();
        assertThat(maven.out()).contains("Tests run: 1, Failures: 0, Errors: 0", "BUILD SUCCESS");
    }

    private Programs.Run start(String... options) {
        List<String> command = new ArrayList<>(List.of(
                Programs.JAVA,
                "-XX:TieredStopAtLevel=1",
                "-jar",
                "target/shop.jar",
                "--spring.datasource.url=" + db.url(),
                "--spring.datasource.username=postgres",
                "--server.address=127.0.0.1"));
        command.addAll(List.of(options));
        Programs.Run run = Programs.start(folder, command);
        started.add(run);
        return run;
    }

    private static void awaitOut(Programs.Run run, String text) {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(run.out() + run.error()).contains(text));
    }

    private static String get(int port, String endpoint) throws Exception {
        HttpResponse<String> answer = HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/" + endpoint))
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
        return answer.statusCode() + " " + answer.body();
    }

    private static void link(Path from, Path to, String except) throws IOException {
        try (Stream<Path> entries = Files.list(from)) {
            for (Path entry : entries.filter(each -> !each.endsWith(except)).toList()) {
                Files.createSymbolicLink(to.resolve(entry.getFileName()), entry);
            }
        }
    }
}
