package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.MoreCollectors;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The distribution, unpacked outside the checkout in a folder with a space in its name, and called through a link. */
class DistributionIT extends CommandFixture {
    private Path home;

    @BeforeEach
    void unpack() throws IOException {
        Path target = Files.createDirectory(elsewhere.resolve("my tools"));
        start(List.of("tar", "-xzf", System.getProperty("distribution"), "-C", target.toString()))
                .succeed();
        try (Stream<Path> folders = Files.list(target)) {
            home = folders.collect(MoreCollectors.onlyElement());
        }
        Files.createSymbolicLink(
                Files.createDirectory(elsewhere.resolve("bin")).resolve("cdc"), home.resolve("bin/cdc"));
        db.run("create table orders (id int primary key); insert into orders values (1)");
    }

    private Programs.Run bash(String script) {
        return start(List.of(
                "env",
                "SHOP_PASSWORD=" + SECRET,
                "CDC_PASSWORD=" + SECRET,
                "XDG_CACHE_HOME=" + elsewhere.resolve("my cache"),
                "JAVA_HOME=" + System.getProperty("java.home"),
                "PATH=" + elsewhere.resolve("bin") + ":" + System.getenv("PATH"),
                "bash",
                "-ec",
                "cd \"$0\"\n" + script,
                folder.toString(),
                home.toString()));
    }

    private void save(String yaml) throws IOException {
        Files.writeString(
                folder.resolve("cdc.yaml"),
                yaml.replace("jdbc:postgresql://localhost:5432/shop", db.url()).replace("user: cdc", "user: postgres"));
    }

    @Test
    void itRunsTheGettingStartedPageAndPassesSigtermOn() throws IOException {
        save(block("yaml", "getting-started", 0));
        assertThat(bash(block("sh", "getting-started", 0)).succeed().out())
                .startsWith("{")
                .contains("\"op\":\"load\"");
        assertThat(files("out/public.orders", ".avro")).hasSize(1);

        Programs.Run run = bash("exec cdc run cdc.yaml");
        await().atMost(PATIENCE).until(() -> run.error().contains("Running"));
        run.process().destroy();
        run.succeed();

        String status = bash("cdc status cdc.yaml").succeed().out();
        assertThat(status).containsPattern("\\(logger\\) +stopped");
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .untilAsserted(
                        () -> assertThat(elsewhere.resolve("my cache/wakeline")).isDirectoryContaining("glob:**.jsa"));
        assertThat(bash("CDC_JAVA_OPTS=-Xshare:on cdc status cdc.yaml")
                        .succeed()
                        .out())
                .containsPattern("^STAGE(?s).*\\(logger\\) +stopped");
    }

    @Test
    @Tag("slow")
    void itsExampleFileAndItsCompletionWork() throws IOException {
        save(Files.readString(home.resolve("share/cdc.yaml")).replace("/var/lib/wakeline", folder.toString()));
        assertThat(bash("cdc check cdc.yaml").succeed().out()).contains("ok       lake");
        assertThat(bash("""
                set +e
                source "$1/share/cdc-completion.bash"
                COMP_LINE='cdc undo --tr' COMP_WORDS=(cdc undo --tr) COMP_CWORD=2
                _complete_cdc 2>/dev/null
                echo "${COMPREPLY[@]}"
                """).succeed().out()).isEqualTo("--transaction\n");
        assertThat(home.resolve("share/wakeline.service")).content().contains("/bin/cdc run");
        assertThat(home.resolve("docs/getting-started.md")).exists();
    }
}
