package io.wakeline.cdc.spring.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Manual;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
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
import org.junit.jupiter.api.io.TempDir;
import org.springframework.util.FileSystemUtils;

/** Builds an application of {@code cdc-examples/boot} outside the checkout, on the finished jars, and runs it as a fat jar. */
abstract class BootFixture {
    static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String VERSION = System.getProperty("wakeline.version");

    @TempDir
    static Path repository;

    @TempDir
    Path folder;

    final TestDatabase db = TestServer.shared().newDatabase();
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

    /** Returns what Maven has printed. */
    static String build(Path project, String boot, String... options) throws IOException {
        FileSystemUtils.copyRecursively(Manual.ROOT.resolve("cdc-examples/boot"), project);
        Path pom = project.resolve("pom.xml");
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
        Programs.Run maven = Programs.start(project, command);
        maven.status();
        assertThat(maven.out()).contains("BUILD SUCCESS");
        return maven.out();
    }

    Programs.Run start(Path project, String url, String... options) {
        List<String> command = new ArrayList<>(List.of(
                Programs.JAVA,
                "-XX:TieredStopAtLevel=1",
                "-jar",
                "target/shop.jar",
                "--spring.datasource.url=" + url,
                "--server.address=127.0.0.1"));
        command.addAll(List.of(options));
        Programs.Run run = Programs.start(project, command);
        started.add(run);
        return run;
    }

    static void awaitOut(Programs.Run run, String text) {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(run.out() + run.error()).contains(text));
    }

    private static void link(Path from, Path to, String except) throws IOException {
        try (Stream<Path> entries = Files.list(from)) {
            for (Path entry : entries.filter(each -> !each.endsWith(except)).toList()) {
                Files.createSymbolicLink(to.resolve(entry.getFileName()), entry);
            }
        }
    }
}
