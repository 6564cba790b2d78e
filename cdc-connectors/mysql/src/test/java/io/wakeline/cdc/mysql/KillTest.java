package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.jdbc.Comparison;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testing.Programs;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class KillTest {
    private static final List<String> MIGRATIONS = List.of(
            "alter table accounts add c%d int default 7",
            "create table fresh%d as select * from accounts limit 10",
            "alter table accounts modify note varchar(1%02d)",
            "alter table accounts add r%d int default (id * 2)");

    private final AtomicBoolean writing = new AtomicBoolean(true);

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"MariaDB, 20, 20000", "8.4, 8, 2000"})
    void afterKillsBothReplicasAreEqualAndNoChangeIsDoubled(String kind, int kills, int accounts) throws Exception {
        Maria database = Maria.on(kind);
        database.run("""
                create table accounts (id int primary key, balance decimal(12,2), note varchar(9)); insert into accounts select seq, 0, '' from %s;
                create table history (writer int, n int);
                create table carts (id int primary key); create table items (id serial primary key, cart int, foreign key (cart) references carts (id) on delete cascade)""".formatted(database.sequence(0, accounts - 1)));
        List<CompletableFuture<Integer>> writers = List.of(write(database, accounts, 1), write(database, accounts, 2));
        List<String> targets = Stream.of(Replica.Target.POSTGRESQL, Replica.Target.MARIADB)
                .map(target -> new Replica(database, target, directory).url)
                .toList();
        Random luck = new Random(7);
        try {
            for (int kill = 0; kill < kills; kill++) {
                Programs.Run run = replicator(database, "-XX:TieredStopAtLevel=1", "forever", targets);
                await().atMost(Duration.ofMinutes(1))
                        .until(() ->
                                run.out().contains("Running") || !run.process().isAlive());
                database.run(MIGRATIONS.get(kill % MIGRATIONS.size()).formatted(kill));
                Thread.sleep(100 + luck.nextInt(2000));
                assertThat(run.error()).doesNotContain("has stopped", "Exception in thread");
                run.kill();
            }
        } finally {
            writing.set(false);
        }
        int written = writers.stream().mapToInt(CompletableFuture::join).sum();
        replicator(database, "-XX:TieredStopAtLevel=1", "once", targets).succeed();

        for (int index = 0; index < targets.size(); index++) {
            Comparison found = Comparison.run(
                    directory.resolve("log"),
                    database.source().build(),
                    "replica" + index,
                    Replica.sink(targets.get(index), database.name()));
            assertThat(found.isEqual()).as("%s", found).isTrue();
        }
        try (Extraction history = Extraction.builder(ChangeLog.open(directory.resolve("log")))
                .include(database.name() + ".history")
                .batch()) {
            assertThat(history.stream()
                            .filter(change -> !change.stale())
                            .map(change -> change.row().toString()))
                    .hasSize(written)
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void aTransactionOfFiveMillionRowsPassesIn64Megabytes() {
        Maria database = new Maria();
        database.run("create table t (id int primary key, v varchar(20))");
        Replica replica = new Replica(database, Replica.Target.POSTGRESQL, directory);
        replicator(database, "-Xmx64m", "once", List.of(replica.url)).succeed();
        database.run("insert into t select seq, concat('row ', seq) from seq_1_to_5000000");
        replicator(database, "-Xmx64m", "once", List.of(replica.url)).succeed();

        assertThat(replica.rows("t", "count(*), sum(id)")).containsExactly("5000000|12500002500000");
        assertThat(replica.reloads()).isEmpty();
        database.run("drop table t");
    }

    private Programs.Run replicator(Maria database, String option, String until, List<String> targets) {
        List<String> command = new ArrayList<>(List.of(
                Programs.JAVA,
                option,
                "-cp",
                System.getProperty("java.class.path"),
                Replicator.class.getName(),
                until,
                database.url(),
                database.name()));
        command.addAll(targets);
        return Programs.start(directory, command);
    }

    private CompletableFuture<Integer> write(Maria database, int accounts, int writer) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try (Connection connection = DriverManager.getConnection(
                            database.url() + "&allowMultiQueries=true&transactionIsolation=READ-COMMITTED")) {
                        int count = 0;
                        for (; writing.get(); count++) {
                            int cart = 2 * count + writer;
                            Sql.execute(
                                    connection,
                                    "begin; update accounts set balance = balance + 0.01 where id = "
                                            + count * 397 % accounts + "; insert into history values (" + writer + ", "
                                            + count + "); insert into carts values (" + cart
                                            + "); insert into items (cart) values (" + cart + "), (" + cart
                                            + "); delete from carts where id = " + (cart - 100) + "; commit");
                            Thread.sleep(10);
                        }
                        return count;
                    } catch (SQLException | InterruptedException failure) {
                        throw new IllegalStateException(failure);
                    }
                },
                work -> new Thread(work).start());
    }

    /** Takes whether to run once or forever, the source's URL, its database, and the targets' URLs. */
    static final class Replicator {
        private Replicator() {}

        public static void main(String[] arguments) throws InterruptedException {
            Pipeline.Builder builder = Pipeline.builder(Path.of("log"))
                    .source(MySqlSource.builder(arguments[1]).build())
                    .register(arguments[2] + ".*");
            IntStream.range(3, arguments.length)
                    .forEach(index ->
                            builder.publish("replica" + (index - 3), Replica.sink(arguments[index], arguments[2])));
            try (Pipeline pipeline = builder.start()) {
                System.out.println("Running");
                Thread.sleep(
                        arguments[0].equals("once") ? 0 : Duration.ofMinutes(2).toMillis());
                pipeline.awaitCaughtUp(Duration.ofMinutes(4));
            }
        }
    }
}
