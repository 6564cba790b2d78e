package io.wakeline.cdc.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testing.Programs;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The programs under {@code released} follow the manual of commit 8f02b42, and are never edited. */
@Tag("slow")
class ReleasedManualTest {
    @TempDir
    Path folder;

    private String run(String... call) {
        List<String> command = new ArrayList<>(
                List.of(Programs.JAVA, "-cp", System.getProperty("java.class.path") + File.pathSeparator + folder));
        command.addAll(List.of(call));
        return Programs.start(folder, command).succeed().out();
    }

    @Test
    void itsProgramsCompileAndRun() throws IOException {
        List<String> arguments = new ArrayList<>(
                List.of("-proc:none", "-cp", System.getProperty("java.class.path"), "-d", folder.toString()));
        DurableFiles.list(Path.of("src/test/resources/released")).forEach(file -> arguments.add(file.toString()));
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, null, errors, arguments.toArray(String[]::new));
        assertThat(status).as(errors.toString(UTF_8)).isZero();

        try (TestServer server = new TestServer(Map.of())) {
            TestDatabase db = server.newDatabase();
            db.run("create role cdc login superuser", Shop.SCHEMA);
            assertThat(run("QuickStart", db.url()))
                    .contains("load {id=100}", "public.orders {id=100, customer=1, status=shipped, total=12.50}");
            assertThat(folder.resolve("out/public.orders")).isDirectoryContaining("glob:**.avro");
            assertThat(run("Extracting")).contains(": {id=100", "\n12.50");
            assertThat(run("Names", db.url(), server.newDatabase().url()))
                    .contains("equal true", "sound true", "journal 2", "dropped true");
        }
    }
}
