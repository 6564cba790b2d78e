package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServerHistoryTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @TempDir
    Path directory;

    private TestServer start(String data) {
        return new TestServer(
                Map.of(),
                builder -> builder.setDataDirectory(directory.resolve(data)).setCleanDataDirectory(false));
    }

    private void insertAndSync(TestServer server, String sql) {
        TestDatabase db = server.database("postgres");
        db.run(sql);
        try (ChangeLogger logger = ChangeLogger.builder(directory.resolve("log"))
                .source(db.source().build())
                .register("*.*")
                .start()) {
            logger.awaitCaughtUp(PATIENCE);
        }
    }

    private void copy(String from, String to) throws Exception {
        assertThat(new ProcessBuilder("cp", "-Rp", from, to)
                        .directory(directory.toFile())
                        .start()
                        .waitFor())
                .isZero();
    }

    private TestServer promote(String data) throws IOException {
        Files.createFile(directory.resolve(data).resolve("standby.signal"));
        TestServer server = start(data);
        server.database("postgres").run("select pg_promote()");
        return server;
    }

    @Test
    void followsAFailoverThatLostNothingAndRefusesOneThatDid() throws Exception {
        try (TestServer server = start("primary")) {
            insertAndSync(server, "create table t (id int primary key)");
        }
        copy("primary", "behind");
        try (TestServer server = start("primary")) {
            insertAndSync(server, "insert into t select generate_series(1, 5000)");
            server.crash();
            insertAndSync(server, "insert into t values (5001)");
        }

        try (TestServer restored = start("behind")) {
            assertThatThrownBy(() -> insertAndSync(restored, "select 1"))
                    .hasMessageContaining("holds commits that the server lacks");
        }
        copy("behind", "diverged");
        try (TestServer diverged = start("diverged")) {
            for (String sql : List.of("insert into t select generate_series(1, 20000)", "select 1")) {
                assertThatThrownBy(() -> insertAndSync(diverged, sql))
                        .hasMessageContaining("history differs from the log's");
            }
        }
        try (TestServer behind = promote("behind")) {
            assertThatThrownBy(() -> insertAndSync(behind, "insert into t select generate_series(1, 20000)"))
                    .isInstanceOf(GapException.class)
                    .hasMessageContaining("holds commits that the server lacks");
        }
        try (TestServer complete = promote("primary")) {
            insertAndSync(complete, "insert into t values (5002)");
        }
        try (Extraction all =
                Extraction.builder(ChangeLog.open(directory.resolve("log"))).batch()) {
            assertThat(all.stream().map(change -> change.after().value("id")).toList())
                    .isEqualTo(IntStream.rangeClosed(1, 5002).boxed().toList());
        }
    }
}
