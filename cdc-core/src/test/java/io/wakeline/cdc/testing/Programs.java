package io.wakeline.cdc.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs other programs, with their output in files. */
public final class Programs {
    public static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    /** A program that was started. */
    public record Run(Process process, Path outFile, Path errorFile) {
        public int status() {
            try {
                if (!process.waitFor(5, TimeUnit.MINUTES)) {
                    process.destroyForcibly();
                    throw new AssertionError("The program did not end: " + error());
                }
                return process.exitValue();
            } catch (InterruptedException interrupted) {
                process.destroyForcibly();
                throw new AssertionError(interrupted);
            }
        }

        /** Waits for a success. */
        public Run succeed() {
            assertThat(status()).as(this::error).isZero();
            return this;
        }

        public String out() {
            return read(outFile);
        }

        public String error() {
            return read(errorFile);
        }

        public void kill() {
            process.destroyForcibly().onExit().join();
        }

        private static String read(Path file) {
            try {
                return Files.readString(file);
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    private Programs() {}

    public static Run start(Path folder, List<String> command) {
        try {
            Path out = Files.createTempFile(folder, "out", ".txt");
            Path error = Files.createTempFile(folder, "error", ".txt");
            ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
            return new Run(
                    builder.redirectOutput(out.toFile())
                            .redirectError(error.toFile())
                            .start(),
                    out,
                    error);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    public static int freePort() {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return probe.getLocalPort();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Skips the test, by name, unless this shell command succeeds. In CI that fails it instead. */
    public static void require(String what, String probe) {
        try {
            boolean found = new ProcessBuilder("sh", "-c", probe + " >/dev/null 2>&1")
                            .start()
                            .waitFor()
                    == 0;
            assertThat(found || System.getenv("CI") == null)
                    .as("CI needs %s", what)
                    .isTrue();
            assumeTrue(found, what + " is not installed");
        } catch (IOException | InterruptedException failure) {
            throw new AssertionError(failure);
        }
    }
}
