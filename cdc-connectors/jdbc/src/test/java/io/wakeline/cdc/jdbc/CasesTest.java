package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Replays each file under {@code cases}: SQL for the source, in which {@code -- sync} requires an equal replica, and
 * {@code -- refuse: TEXT} a failure that says so.
 */
@Tag("slow")
class CasesTest {
    static List<Path> cases() throws IOException {
        return DurableFiles.list(Path.of("src/test/resources/cases"));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void theReplicaEndsEqual(Path file) throws IOException {
        String text = Files.readString(file);
        Matcher options = Pattern.compile("(?m)^-- database: (.+)$").matcher(text);
        try (Replication replication = new Replication(options.find() ? options.group(1) : "")) {
            assumeTrue(
                    !text.contains("numeric(5,-2)") || replication.source.version() >= 15,
                    "a negative scale needs version 15");
            List<String> statements = new ArrayList<>();
            StringBuilder statement = new StringBuilder();
            for (String line : text.lines().toList()) {
                statement.append(line.startsWith("--") ? "" : line + "\n");
                if (line.endsWith(";") && !line.startsWith("--")) {
                    statements.add(statement.toString());
                    statement.setLength(0);
                } else if (line.endsWith("\\gexec")) {
                    statements.addAll(
                            replication.source.values(statement.toString().replace("\\gexec", "")));
                    statement.setLength(0);
                } else if (line.equals("-- sync") || line.startsWith("-- refuse: ")) {
                    await().pollDelay(Duration.ZERO)
                            .until(() -> replication
                                    .source
                                    .values(
                                            "select 1 from pg_replication_slots where active and database = current_database()")
                                    .isEmpty());
                    replication.source.run(statements.toArray(String[]::new));
                    statements.clear();
                    if (line.equals("-- sync")) {
                        replication.sync();
                    } else {
                        assertThat(catchThrowable(replication::catchUp))
                                .message()
                                .containsIgnoringCase(line.substring("-- refuse: ".length()));
                    }
                }
            }
            if (!text.contains("-- refuse: slot")) {
                assertThat(replication.compare().differences()).isEmpty();
            }
        }
    }
}
