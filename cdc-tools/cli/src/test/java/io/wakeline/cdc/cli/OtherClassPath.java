package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The jars of a program under {@code src/test/programs}, which the Maven that runs this build resolves. */
final class OtherClassPath {
    private OtherClassPath() {}

    static String of(String program, Path scratch) throws IOException {
        Path list = scratch.resolve(program + ".classpath");
        Programs.Run maven = Programs.start(
                scratch,
                List.of(
                        System.getProperty("maven.home") + "/bin/mvn",
                        "--batch-mode",
                        "--quiet",
                        "-Dmaven.repo.local=" + System.getProperty("maven.repository"),
                        "--file",
                        Path.of("src/test/programs", program, "pom.xml")
                                .toAbsolutePath()
                                .toString(),
                        "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
                        "-Dmdep.outputFile=" + list));
        assertThat(maven.status()).as(maven::out).isZero();
        return Files.readString(list);
    }
}
