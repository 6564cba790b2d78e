package io.wakeline.cdc.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Programs;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class KillTest {
    private final Maria database = new Maria();
    private final AtomicBoolean writing = new AtomicBoolean(true);

    @Test
    void afterTwentyKillsPostgresEqualsMariaDbAndNoChangeIsDoubled(@TempDir Path directory) throws Exception {
        database.run(
                "create table accounts (id int primary key, balance decimal(12,2))",
                "insert into accounts select seq, 0 from seq_0_to_19999",
                "create table history (account int, writer int, n int)");
        List<CompletableFuture<Void>> writers = List.of(write(1), write(2));
        try (TestDatabase replica = TestServer.shared().newDatabase()) {
            List<String> command = new ArrayList<>(List.of(
                    Programs.JAVA,
                    "-XX:TieredStopAtLevel=1",
                    "-cp",
                    System.getProperty("java.class.path"),
                    Replicator.class.getName(),
                    "data",
                    database.address(),
                    database.name,
                    replica.url()));
            Random random = new Random(7);
            try {
                for (int kill = 0; kill < 20; kill++) {
                    Programs.Run run = Programs.start(directory, command);
                    await().atMost(Duration.ofMinutes(1))
                            .until(() -> run.out().contains("Running")
                                    || !run.process().isAlive());
                    Thread.sleep(kill < 2 ? 400 : 1000 + random.nextInt(1500));
                    assertThat(run.error()).doesNotContain("has stopped", "Exception in thread");
                    run.kill();
                }
            } finally {
                writing.set(false);
            }
            writers.forEach(CompletableFuture::join);
            Captured log =
                    new Captured(directory.resolve("data"), database.source().build(), "*.*");
            assertThat(log.changes())
                    .as("streamed between kills")
                    .anyMatch(change -> change.operation() == Operation.INSERT);
            command.add("catch up");
            Programs.start(directory, command).succeed();

            for (String table : List.of("accounts order by id", "history order by writer, n")) {
                String query = "select * from " + database.name + "." + table;
                assertThat(Queries.rows(replica.url() + "?user=postgres", query)
                                .equals(Queries.rows(database.url(), query)))
                        .as(table)
                        .isTrue();
            }
            List<Change> streamed = log.changes().stream()
                    .filter(change -> change.operation() == Operation.INSERT || change.operation() == Operation.UPDATE)
                    .toList();
            assertThat(Set.copyOf(streamed.stream()
                            .collect(Collectors.groupingBy(Change::transaction, Collectors.counting()))
                            .values()))
                    .containsExactly(2L);
        }
    }

    private CompletableFuture<Void> write(int writer) {
        return CompletableFuture.runAsync(
                () -> {
                    try (Connection connection = DriverManager.getConnection(database.url());
                            Statement statement = connection.createStatement()) {
                        connection.setAutoCommit(false);
                        for (int n = 0; writing.get(); n++) {
                            statement.execute("update accounts set balance = balance + 0.01 where id = " + n % 50);
                            statement.execute("insert into history values (" + n % 50 + ", " + writer + ", " + n + ")");
                            connection.commit();
                            Thread.sleep(5);
                        }
                    } catch (SQLException | InterruptedException failure) {
                        throw new IllegalStateException(failure);
                    }
                },
                work -> new Thread(work).start());
    }
}
