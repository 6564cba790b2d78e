package io.wakeline.cdc.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.jdbc.JdbcCheckpoints;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.postgresql.ds.PGSimpleDataSource;

/** Two processes share only a name, and each in turn is killed, paused or replaced: first during the load, and then after it. */
@Tag("slow")
class StandbyKillIT extends CommandFixture {
    private static final int ACCOUNTS = 100_000;
    private static final String SLOW_LOAD = "chunkRows: 1000\nloadRate: 5000\n";

    private enum Mishap {
        KILL,
        PAUSE,
        REPLACE
    }

    private final TestDatabase replica = TestServer.shared().newDatabase();

    /** A service whose callback appends each change's table, operation and key to a file. */
    static final class Service {
        public static void main(String[] args) {
            PGSimpleDataSource checkpoints = new PGSimpleDataSource();
            checkpoints.setUrl(args[1]);
            checkpoints.setUser("postgres");
            DirectSource source = DirectSource.named(
                            "shop",
                            PostgresSource.builder(args[0])
                                    .user("postgres")
                                    .timeout(Duration.ofSeconds(4))
                                    .build(),
                            "public.*")
                    .chunkRows(1000)
                    .loadRate(5000)
                    .checkpoints(JdbcCheckpoints.of(checkpoints));
            Pipeline pipeline = Pipeline.builder(source)
                    .publish(
                            "callback",
                            change -> Files.writeString(
                                    Path.of(args[2]),
                                    change.table().name() + " " + change.operation() + " "
                                            + change.key().toMap().values() + "\n",
                                    StandardOpenOption.CREATE,
                                    StandardOpenOption.APPEND))
                    .start();
            Runtime.getRuntime().addShutdownHook(new Thread(pipeline::close));
            pipeline.await();
        }
    }

    @Test
    void aReplicaGetsEveryChangeOnce() throws Exception {
        Programs.Run traffic = startTraffic();
        configureNamed(
                ", timeout: 4s",
                SLOW_LOAD + "instances: {copy: {sink: {type: jdbc, url: '" + replica.url() + "', user: postgres}}}");

        takeTurns(() -> cdc("run"), () -> count("pgbench_accounts"), () -> count("pgbench_history"));
        stop(traffic);
        catchUp();

        for (String table : KEYS.keySet()) {
            String digest = "select md5(string_agg(t::text, '' order by " + KEYS.get(table) + ")) from " + table + " t";
            assertThat(replica.value(digest)).isEqualTo(db.value(digest));
        }
        String inserted =
                "select tup_inserted - (select count(*) from pgbench_history) from pg_stat_database where datname = current_database()";
        assertThat(Long.parseLong(replica.value(inserted))).as("no second load").isLessThan(ACCOUNTS + 15_000);
        assertThat(db.slots()).hasSize(1);
    }

    @Test
    void kafkaGetsEveryChangeOnce() throws Exception {
        TestBroker broker = TestBroker.shared();
        Programs.Run traffic = startTraffic();
        configureNamed(
                ", timeout: 4s",
                SLOW_LOAD
                        + "instances: {events: {sink: {type: kafka, format: debezium-json, topicPrefix: turns., properties: {bootstrap.servers: '"
                        + broker.address() + "'}}}}");
        Supplier<List<String>> seen = () -> {
            List<String> changes = new ArrayList<>();
            broker.drain(
                    "turns.public",
                    record -> changes.add(record.topic().replace("turns.public.", "") + " "
                            + new String(record.value(), UTF_8).replaceFirst("(?s).*\"op\":\"(.)\".*", "$1") + " "
                            + (record.key() == null ? "" : new String(record.key(), UTF_8).replaceAll("\\D", ""))));
            return changes;
        };
        takeTurns(
                () -> cdc("run"),
                () -> keys(seen.get(), "pgbench_accounts r ").size(),
                () -> keys(seen.get(), "pgbench_history c ").size());
        stop(traffic);
        catchUp();

        List<String> changes = seen.get();
        assertThat(keys(changes, "pgbench_accounts r ")).hasSize(ACCOUNTS).doesNotHaveDuplicates();
        assertThat(keys(changes, "pgbench_history [rc] "))
                .isEqualTo(db.values("select hid from pgbench_history order by 1"));
        assertThat(db.slots()).hasSize(1);
    }

    @Test
    void aCallbackMissesNothing() throws Exception {
        Programs.Run traffic = startTraffic();
        Path file = Files.createFile(folder.resolve("seen.txt"));
        Supplier<Programs.Run> service = () -> start(List.of(
                Programs.JAVA,
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Service.class.getName(),
                db.url(),
                replica.url(),
                file.toString()));
        takeTurns(
                service,
                () -> keys(lines(file), "pgbench_accounts load ").stream()
                        .distinct()
                        .count(),
                () -> keys(lines(file), "pgbench_history insert ").size());
        stop(traffic);
        Programs.Run last = service.get();
        List<String> history = db.values("select hid from pgbench_history order by 1");
        await().atMost(PATIENCE)
                .until(() -> keys(lines(file), "pgbench_history (?:load|insert) ").stream()
                        .distinct()
                        .toList()
                        .equals(history));
        assertThat(last.error()).doesNotContain("has stopped");
        assertThat(keys(lines(file), "pgbench_accounts load ").size())
                .as("only chunks that were cut short come twice")
                .isBetween(ACCOUNTS, ACCOUNTS + 10_000);
        assertThat(db.slots()).hasSize(1);
    }

    private void takeTurns(Supplier<Programs.Run> launch, LongSupplier loaded, LongSupplier streamed) {
        Programs.Run active = launch.get();
        await().atMost(PATIENCE).until(() -> !db.slots().isEmpty());
        Programs.Run standby = standBy(launch);
        for (LongSupplier progress : List.of(loaded, streamed)) {
            for (Mishap mishap : Mishap.values()) {
                awaitMore(progress);
                Programs.Run victim = active;
                long stoodBy = times(victim, "stands by");
                Programs.Run heir = standby;
                long tookOver = times(heir, "takes over");
                switch (mishap) {
                    case KILL -> victim.kill();
                    case PAUSE -> signal("STOP", victim);
                    case REPLACE -> victim.process().destroy();
                }
                await().atMost(PATIENCE).until(() -> times(heir, "takes over") > tookOver);
                awaitMore(progress);
                if (mishap == Mishap.PAUSE) {
                    signal("CONT", victim);
                    await().atMost(PATIENCE).until(() -> times(victim, "stands by") > stoodBy);
                }
                assertThat(victim.error() + heir.error()).doesNotContain("has stopped");
                active = heir;
                standby = mishap == Mishap.PAUSE ? victim : standBy(launch);
            }
            await().atMost(PATIENCE).until(() -> loaded.getAsLong() == ACCOUNTS);
        }
        active.kill();
        standby.kill();
    }

    private static Programs.Run standBy(Supplier<Programs.Run> launch) {
        Programs.Run run = launch.get();
        await().atMost(PATIENCE).until(() -> run.error().contains("stands by"));
        return run;
    }

    private static void awaitMore(LongSupplier progress) {
        long before = progress.getAsLong();
        await().atMost(PATIENCE).until(() -> progress.getAsLong() > before);
    }

    private static long times(Programs.Run run, String text) {
        return run.error().lines().filter(line -> line.contains(text)).count();
    }

    private void signal(String name, Programs.Run run) {
        start(List.of("sh", "-c", "kill -" + name + " " + run.process().pid())).succeed();
    }

    private long count(String table) {
        return replica.value("select to_regclass('" + table + "') is null").equals("t")
                ? 0
                : Long.parseLong(replica.value("select count(*) from " + table));
    }

    private static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** The keys of the changes that start so, in order. */
    private static List<String> keys(List<String> changes, String start) {
        Pattern change = Pattern.compile(start + "\\[?(\\d+)]?");
        return changes.stream()
                .map(change::matcher)
                .filter(Matcher::matches)
                .map(match -> Long.valueOf(match.group(1)))
                .sorted()
                .map(String::valueOf)
                .toList();
    }
}
