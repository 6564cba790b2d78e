package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Twenty kills under writes and migrations, while Spark reads the tables, compacts them and expires their snapshots. */
@Tag("slow")
class IcebergKillIT extends IcebergFixture {
    private static final int KILLS = 20;

    @Test
    void fromPostgresIntoFormat3() throws Exception {
        Programs.Run traffic = startTraffic();
        db.run("alter table pgbench_accounts replica identity default");
        configure("chunkRows: 20000\n" + instance(LOCAL_CATALOG, ""));
        List<String> migrations = List.of(
                "alter table pgbench_accounts add c%d int default 7",
                "create table fresh%1$d (id int primary key); insert into fresh%1$d values (1)",
                "alter table pgbench_accounts rename c%2$d to d%2$d",
                "alter table pgbench_tellers add r%d float8 default random()");
        Map<String, String> sums = Map.of(
                "pgbench_accounts",
                "abalance",
                "pgbench_tellers",
                "tbalance",
                "pgbench_branches",
                "bbalance",
                "pgbench_history",
                "delta");

        try (Spark spark = new Spark(folder)) {
            killOften(
                    spark,
                    "public",
                    sums,
                    kill -> db.run(migrations.get(kill % 4).formatted(kill, kill - 2)));
            stop(traffic);
            catchUp();
            cdc("compare").succeed();
            for (String query : List.of(
                    "aid, abalance, d0, d16 from public.pgbench_accounts",
                    "hid, aid, delta from public.pgbench_history")) {
                assertThat(sorted(spark.sql("select " + query)))
                        .isEqualTo(sorted(db.values("select concat_ws('|', " + query.replace(" from", ") from"))));
            }
        }
        assertThat(sorted(readWithPyIceberg("public.pgbench_accounts")))
                .isEqualTo(
                        sorted(
                                db.values(
                                        "select aid || '|' || bid || '|' || abalance || '|' || repeat(' ', 84) || '|' || concat_ws('|', d0, d4, d8, d12, d16) from pgbench_accounts")));
    }

    @Test
    void fromMariaDbIntoFormat2() throws Exception {
        TestMariaDb server = TestMariaDb.shared();
        String name = server.newDatabase();
        String url = server.url(name);
        Queries.run(
                url,
                "create table accounts (id int primary key, balance int)",
                "insert into accounts select seq, 0 from seq_1_to_20000",
                "create table history (id int, delta int)",
                "insert into history values (0, 0)",
                "create table carts (id int primary key)",
                "create table items (id serial primary key, cart int, foreign key (cart) references carts (id) on delete cascade)");
        Files.writeString(
                folder.resolve("cdc.yaml"),
                "directory: data\nsource: {type: mariadb, url: '" + url + "'}\ntables: [" + name + ".*]\n"
                        + instance(LOCAL_CATALOG, ", formatVersion: 2"));
        List<String> migrations = List.of(
                "alter table accounts add c%d int default 7",
                "create table fresh%d (id int primary key) select 1 id",
                "alter table accounts rename column c%2$d to d%2$d",
                "alter table history add r%d int default (id * 2)");
        AtomicBoolean writing = new AtomicBoolean(true);
        CompletableFuture<Void> traffic = CompletableFuture.runAsync(() -> write(url, writing));

        try (Spark spark = new Spark(folder)) {
            try {
                killOften(
                        spark,
                        name,
                        Map.of("accounts", "balance", "history", "delta"),
                        kill -> Queries.run(url, migrations.get(kill % 4).formatted(kill, kill - 2)));
            } finally {
                writing.set(false);
            }
            traffic.join();
            catchUp();
            cdc("compare").succeed();
            for (String table : List.of("accounts", "history", "items")) {
                assertThat(sorted(spark.sql("select * from " + name + "." + table)))
                        .isEqualTo(sorted(Queries.rows(url, "select * from " + table)));
            }
        }
        assertThat(sorted(readWithPyIceberg(name + ".accounts", name + ".items")))
                .isEqualTo(sorted(Iterables.concat(
                        Queries.rows(url, "select * from accounts"), Queries.rows(url, "select * from items"))));
    }

    /** Each transaction adds the same amount to one column of each table. */
    private void killOften(Spark spark, String schema, Map<String, String> columns, IntConsumer migrate)
            throws Exception {
        catchUp();
        String control = "wakeline."
                + spark.sql("show tables in wakeline.wakeline").get(0).split("\\|", -1)[1];
        List<String> tables = columns.keySet().stream().sorted().toList();
        Set<String> totals = new HashSet<>();
        int compactions = 0;
        Random random = new Random(5);
        for (int kill = 0; kill < KILLS; kill++) {
            String position = "select max(log_position) from wakeline." + control;
            List<String> before = spark.sql(position);
            Programs.Run run = cdc("run");
            migrate.accept(kill);
            await().atMost(PATIENCE)
                    .pollInterval(Duration.ofSeconds(1))
                    .pollInSameThread()
                    .until(() ->
                            !run.process().isAlive() || !spark.sql(position).equals(before));
            if (kill % 2 == 0) {
                compactions += spark.compactAndExpire(schema + "." + tables.get(kill / 2 % tables.size())) ? 1 : 0;
            }
            Thread.sleep(random.nextInt(1500));
            assertThat(run.process().isAlive()).as(run::error).isTrue();
            assertThat(run.error()).doesNotContain("has stopped");
            run.kill();
            if (kill % 2 == 0) {
                compactions += spark.compactAndExpire(schema + "." + tables.get(random.nextInt(tables.size()))) ? 1 : 0;
            } else if (kill % 4 == 3) {
                catchUp();
                totals.add(consistentTotal(spark, control, schema, columns));
            }
        }
        assertThat(totals).hasSizeGreaterThan(2);
        assertThat(compactions).isGreaterThan(KILLS / 4);
    }

    private static String consistentTotal(Spark spark, String control, String schema, Map<String, String> columns)
            throws IOException {
        Set<String> sums = new HashSet<>();
        for (String row : spark.sql(
                "select table_name, snapshot_id from wakeline." + control + " where table_name is not null")) {
            String[] parts = row.split("\\|", -1);
            String column = columns.get(parts[0].substring(schema.length() + 1));
            if (column != null) {
                sums.addAll(spark.sql(
                        "select coalesce(sum(" + column + "), 0) from " + parts[0] + " version as of " + parts[1]));
            }
        }
        return Iterables.getOnlyElement(sums);
    }

    private static void write(String url, AtomicBoolean writing) {
        Random random = new Random(1);
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            for (int number = 1; writing.get(); number++) {
                int delta = random.nextInt(9);
                statement.execute("update accounts set balance = balance + " + delta + " where id = "
                        + (1 + random.nextInt(20_000)));
                statement.execute("insert into history (id, delta) values (" + number % 10 + ", " + delta + ")");
                if (number % 50 == 0) {
                    statement.execute("insert into carts values (" + number + ")");
                    statement.execute("insert into items (cart) values (" + number + "), (" + number + ")");
                    statement.execute("delete from carts where id = " + (number - 500));
                }
                connection.commit();
                LockSupport.parkNanos(10_000_000);
            }
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }

    private static List<String> sorted(Iterable<String> rows) {
        return ImmutableList.sortedCopyOf(rows);
    }
}
