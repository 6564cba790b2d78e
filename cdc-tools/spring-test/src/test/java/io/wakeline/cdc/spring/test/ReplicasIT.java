package io.wakeline.cdc.spring.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Three processes of one application, with JPA and Flyway, under writes, kills and cut connections. */
@Tag("slow")
class ReplicasIT extends BootFixture {
    @TempDir
    static Path project;

    @BeforeAll
    static void buildOnce() throws IOException {
        build(project, "boot.version", "-Preplicas");
    }

    @Test
    void onPostgres() throws Exception {
        String slots = "select count(*) from pg_replication_slots where temporary and database = current_database()";
        String ours =
                "select count(*) from pg_stat_activity where application_name = 'wakeline' and datname = current_database()";
        List<Programs.Run> replicas = run(
                db.url() + "?user=postgres",
                "public",
                () -> db.run(
                        "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and application_name <> 'writer' and pid <> pg_backend_pid()"));

        // Each has two for its cache and one for the index's lease, and the one that runs the index has two more.
        await().atMost(PATIENCE)
                .untilAsserted(
                        () -> assertThat(db.value(slots) + " " + db.value(ours)).isEqualTo("3 11"));
        replicas.forEach(Programs.Run::kill);
        await().atMost(PATIENCE).untilAsserted(() -> assertThat(db.value(slots)).isEqualTo("0"));
        assertThat(db.slots()).hasSize(1);
    }

    @Test
    void onMariaDb() throws Exception {
        try (TestMariaDb server = new TestMariaDb()) {
            String name = server.newDatabase();
            String url = server.url(name);
            run(url, name, () -> {
                for (String connection : Queries.rows(
                        url,
                        "select id from information_schema.processlist where id not in (connection_id(), is_used_lock('writer'))")) {
                    Queries.run(
                            url,
                            "begin not atomic declare continue handler for 1094 begin end; kill " + connection
                                    + "; end");
                }
            });
        }
    }

    /** Returns the processes that are left running. */
    private List<Programs.Run> run(String url, String schema, Runnable cutConnections) throws Exception {
        Supplier<Programs.Run> replica = () -> start(project, url, "--shop.schema=" + schema);
        List<Programs.Run> replicas = new ArrayList<>(List.of(replica.get(), replica.get(), replica.get()));
        replicas.forEach(each -> awaitOut(each, "Names: [Tea, Coffee, Cocoa]"));
        Queries.run(url, "insert into orders values (0, 'first')");
        await().atMost(PATIENCE)
                .until(() -> !Queries.rows(url, "select 1 from documents").isEmpty());

        AtomicBoolean writing = new AtomicBoolean(true);
        CompletableFuture<Multiset<Long>> writer = CompletableFuture.supplyAsync(() -> write(url, writing));
        try {
            for (int round = 0; round < replicas.size(); round++) {
                Thread.sleep(1000);
                cutConnections.run();
                Thread.sleep(1000);
                replicas.get(round).kill();
                replicas.set(round, replica.get());
                awaitOut(replicas.get(round), "Names: ");
            }
            cutConnections.run();
        } finally {
            writing.set(false);
        }

        List<String> transactions = writer.get().entrySet().stream()
                .map(order -> order.getElement() + "|" + order.getCount())
                .toList();
        assertThat(transactions).hasSizeGreaterThan(50);
        await().atMost(PATIENCE).untilAsserted(() -> {
            assertThat(Queries.rows(
                            url, "select order_id, count(*) from documents where order_id > 0 group by order_id"))
                    .containsExactlyInAnyOrderElementsOf(transactions);
            String names = "Names: " + Queries.rows(url, "select name from products order by id");
            assertThat(replicas)
                    .allSatisfy(each -> assertThat(each.out().lines().filter(line -> line.startsWith("Names: ")))
                            .last()
                            .isEqualTo(names));
        });
        return replicas;
    }

    /** Returns how many transactions have changed each order. */
    private static Multiset<Long> write(String url, AtomicBoolean writing) {
        Multiset<Long> transactions = HashMultiset.create();
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement()) {
            statement.execute(
                    url.contains("postgresql") ? "set application_name = 'writer'" : "select get_lock('writer', 0)");
            connection.setAutoCommit(false);
            for (long order = 1; writing.get(); order++) {
                long first = order * 100;
                long id = order;
                statement.execute("insert into orders values (" + order + ", 'new')");
                statement.execute(LongStream.range(first, first + 20)
                        .mapToObj(line -> "(" + line + ", " + id + ", 1)")
                        .collect(Collectors.joining(", ", "insert into order_lines values ", "")));
                transactions.add(order);
                if (statement.executeUpdate(
                                "delete from order_lines where order_id = " + (order - 1) + " and id % 10 = 0")
                        > 0) {
                    transactions.add(order - 1);
                }
                statement.execute("update products set name = 'Name " + order + "' where id = " + (1 + order % 3));
                connection.commit();
                LockSupport.parkNanos(100_000_000);
            }
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
        return transactions;
    }
}
