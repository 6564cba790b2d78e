package io.wakeline.cdc.jdbc.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds MySQL's server of some version: among the programs that the property {@code mysqld} lists, with commas between
 * them, or on the path.
 */
final class MySqlPrograms {
    private static final Path CACHE =
            Path.of(System.getProperty("java.io.tmpdir"), "wakeline-mysql-" + System.getProperty("user.name"));
    private static final Pattern VERSION = Pattern.compile("Ver (\\d+\\.\\d+\\.\\d+) ");
    private static final Map<String, String> VERSIONS = new HashMap<>();

    private MySqlPrograms() {}

    /** Skips the test if there is none. The version is its first two numbers. */
    static synchronized String server(String version) {
        Optional<String> found = Stream.of((System.getProperty("mysqld", "") + ",mysqld").split(","))
                .filter(program -> !program.isBlank())
                .filter(program -> VERSIONS.computeIfAbsent(program, MySqlPrograms::versionOf)
                        .startsWith(version + "."))
                .findFirst();
        assumeTrue(found.isPresent(), "MySQL " + version + " is not on the path, or in -Dmysqld");
        return found.get();
    }

    /** A data directory to copy. Making one takes long, so it is kept for later runs. */
    static synchronized Path emptyData(String program) throws IOException {
        Path empty = CACHE.resolve(VERSIONS.get(program));
        try (FileChannel lock =
                        FileChannel.open(CACHE.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                FileLock held = lock.lock()) {
            if (!Files.exists(empty)) {
                Path draft = Files.createTempDirectory(CACHE, "new");
                Programs.start(
                                CACHE,
                                List.of(
                                        program,
                                        "--no-defaults",
                                        TestMariaDb.USER,
                                        "--initialize-insecure",
                                        "--datadir=" + draft))
                        .succeed();
                // So that each copy gets a server UUID of its own.
                Files.delete(draft.resolve("auto.cnf"));
                Files.move(draft, empty);
            }
        }
        return empty;
    }

    /** Empty for a program that is missing, or is MariaDB's. */
    private static String versionOf(String program) {
        try {
            Programs.Run run = Programs.start(Files.createDirectories(CACHE), List.of(program, "--version"));
            Matcher version = VERSION.matcher(run.status() == 0 ? run.out() : "");
            return version.find() ? version.group(1) : "";
        } catch (IOException | UncheckedIOException missing) {
            return "";
        }
    }
}
