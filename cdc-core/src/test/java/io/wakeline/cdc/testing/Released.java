package io.wakeline.cdc.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Opens the test resources that are frozen at a release: the state that it stored, and its manual's programs. */
public final class Released {
    private static final Path RESOURCES = Path.of("src/test/resources");

    /** The changelog's upgrade steps that the frozen programs need, as the text to replace. */
    private static final Map<String, String> UPGRADE_STEPS =
            Map.of("batchSize(500).commitEvery(", "batchSize(500).commitEveryChanges(");

    private Released() {}

    /** Copies a folder of stored state into an empty directory, where a test may change it. */
    public static void copy(String resource, Path target) throws IOException {
        Path stored = RESOURCES.resolve(resource);
        try (Stream<Path> all = Files.walk(stored)) {
            for (Path file : all.skip(1).toList()) {
                Files.copy(file, target.resolve(stored.relativize(file)));
            }
        }
    }

    /** Upgrades and compiles a folder of Java files against the test's class path, and fails the test on a compiler error. */
    public static void compile(String resource, Path classes) throws IOException {
        List<String> arguments = new ArrayList<>(
                List.of("-proc:none", "-cp", System.getProperty("java.class.path"), "-d", classes.toString()));
        for (Path file : DurableFiles.list(RESOURCES.resolve(resource))) {
            String code = Files.readString(file);
            for (Map.Entry<String, String> step : UPGRADE_STEPS.entrySet()) {
                code = code.replace(step.getKey(), step.getValue());
            }
            arguments.add(
                    Files.writeString(classes.resolve(file.getFileName()), code).toString());
        }
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, null, errors, arguments.toArray(String[]::new));
        assertThat(status).as(errors.toString(UTF_8)).isZero();
    }
}
