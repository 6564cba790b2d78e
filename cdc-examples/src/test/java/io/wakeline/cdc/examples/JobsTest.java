package io.wakeline.cdc.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testing.Manual;
import io.wakeline.cdc.testing.Programs;
import io.wakeline.cdc.testkit.RecordingSink;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.ds.PGSimpleDataSource;

/** The manual's four jobs, against PostgreSQL with its default replica identity. */
class JobsTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @TempDir
    Path directory;

    private final TestDatabase db = TestServer.shared().newDatabase();

    @AfterEach
    void freeSlots() {
        db.close();
    }

    private static String sql(String page, int index) throws IOException {
        return Manual.blocks("sql", "docs/" + page + ".md").get(index);
    }

    private static DataSource dataSource(String url) {
        PGSimpleDataSource dataSource = new PGSimpleDataSource();
        dataSource.setUrl(url + "?user=postgres");
        return dataSource;
    }

    @Test
    void aCacheFollowsItsTableAndIsWholeAgainInANewProcess() {
        db.run("""
                create table products (id int primary key, name text, unit_price numeric(8,2), tags text[]);
                insert into products values (1, 'pen', 1.5, '{office}'), (2, 'ink', 3, '{}'), (3, 'cap', 9, null)""");
        Map<Long, ProductCache.Product> cache = new ConcurrentHashMap<>();
        try (Pipeline pipeline = ProductCache.start(directory, db.source().build(), cache)) {
            pipeline.awaitCaughtUp(PATIENCE);
            db.run("update products set id = 4 where id = 1; delete from products where id = 2");
            pipeline.awaitCaughtUp(PATIENCE);
        }
        assertThat(cache)
                .containsOnlyKeys(3L, 4L)
                .containsEntry(4L, new ProductCache.Product(4, "pen", new BigDecimal("1.50"), List.of("office")));

        Map<Long, ProductCache.Product> anew = new ConcurrentHashMap<>();
        try (Pipeline pipeline = ProductCache.start(directory, db.source().build(), anew)) {
            pipeline.awaitCaughtUp(PATIENCE);
        }
        assertThat(anew).isEqualTo(cache);
    }

    @Test
    @Tag("slow")
    @Timeout(120)
    void avroGoesThroughKafka() {
        db.run(
                "create table orders (id int primary key); create table customers (id int primary key); insert into orders values (7)");
        Map<String, String> client =
                Map.of("bootstrap.servers", TestBroker.shared().address());
        try (Pipeline pipeline = KafkaFeed.start(directory, db.source().build(), client)) {
            pipeline.awaitCaughtUp(PATIENCE);
        }
        List<String> read = new ArrayList<>();

        KafkaFeed.read(client, record -> !read.add(record.get("INFA_OP_TYPE") + " " + record.get("id")));

        assertThat(read).containsExactly("INSERT_EVENT 7");
    }

    /** Refuses a whole request for one empty title. */
    private static final class MapIndex implements ArticleSearch.Index {
        final Map<Long, String> titles = new ConcurrentHashMap<>();
        final Map<Long, String> bodies = new ConcurrentHashMap<>();

        @Override
        public Bulk bulk() {
            return new Bulk() {
                final List<Runnable> steps = new ArrayList<>();
                boolean refused;

                @Override
                public void upsert(long id, String title, String body) {
                    refused |= title.isEmpty();
                    steps.add(() -> titles.put(id, title));
                    steps.add(() -> bodies.compute(id, (key, old) -> body == null ? old : body));
                }

                @Override
                public void delete(long id) {
                    steps.add(() -> List.of(titles, bodies).forEach(field -> field.remove(id)));
                }

                @Override
                public void deleteAll() {
                    steps.add(() -> List.of(titles, bodies).forEach(Map::clear));
                }

                @Override
                public void send() throws IOException {
                    if (refused) {
                        throw new IOException("400 Bad Request");
                    }
                    steps.forEach(Runnable::run);
                }
            };
        }
    }

    @Test
    void aSearchIndexKeepsALargeBodyThatIsNotSentAndPutsABadArticleAside() {
        db.run("""
                create table articles (id bigint primary key, title text, body text);
                alter table articles alter body set storage external;
                insert into articles select g, 'title', repeat('x', 5000) from generate_series(1, 600) g""");
        MapIndex index = new MapIndex();
        RecordingSink rejected = new RecordingSink();
        try (Pipeline pipeline = ArticleSearch.start(directory, db.source().build(), index, rejected)) {
            pipeline.awaitCaughtUp(PATIENCE);
            db.run(
                    "update articles set title = case id when 7 then '' else 'new' end; delete from articles where id = 8");
            pipeline.awaitCaughtUp(PATIENCE);
        }

        assertThat(index.titles).hasSize(599).containsEntry(6L, "new").containsEntry(7L, "title");
        assertThat(index.bodies.values()).hasSize(599).containsOnly("x".repeat(5000));
        assertThat(rejected.changes())
                .singleElement()
                .satisfies(letter ->
                        assertThat(letter.row().cell("error").asText()).contains("400"));
    }

    /** Runs the outbox and the audit trail, until it is killed or, with a last argument, has caught up. */
    public static void main(String[] arguments) {
        PostgresSource.Builder source = PostgresSource.builder(arguments[1]).user("postgres");
        Path home = Path.of(arguments[0]);
        try (Pipeline outbox = OutboxRelay.start(home.resolve("outbox"), source.build(), arguments[2]);
                Pipeline audit = AuditTrail.start(home.resolve("audit"), source, dataSource(arguments[3]))) {
            if (arguments.length == 4) {
                outbox.await();
            }
            outbox.awaitCaughtUp(PATIENCE);
            audit.awaitCaughtUp(PATIENCE);
        }
    }

    @Test
    @Tag("slow")
    void theOutboxIsInKafkaOnceAndInOrderAndTheAuditTrailIsExact() throws Exception {
        runOutboxAndAudit("order", 1);
    }

    @Test
    @Tag("slow")
    void andSoAfterManyKills() throws Exception {
        runOutboxAndAudit("invoice", 12);
    }

    private void runOutboxAndAudit(String aggregate, int kills) throws Exception {
        TestBroker broker = TestBroker.shared();
        TestDatabase audit = TestServer.shared().newDatabase();
        audit.run(sql("outbox", 2));
        db.run(
                sql("outbox", 0),
                "create table accounts (id int primary key, balance int); insert into accounts select generate_series(0, 1499), 0");
        List<String> command = List.of(
                Programs.JAVA,
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                JobsTest.class.getName(),
                directory.toString(),
                db.url(),
                broker.address(),
                audit.url());
        List<String> untilCaughtUp =
                Stream.concat(command.stream(), Stream.of("once")).toList();
        Programs.start(directory, untilCaughtUp).succeed();

        AtomicBoolean writing = new AtomicBoolean(true);
        CompletableFuture<Integer> traffic = CompletableFuture.supplyAsync(() -> write(aggregate, writing));
        Random random = new Random(1);
        try {
            for (int kill = 0; kill < kills; kill++) {
                String before = audit.value("select count(*) from changes");
                Programs.Run run = Programs.start(directory, command);
                try {
                    await().atMost(PATIENCE)
                            .pollInterval(Duration.ofMillis(10))
                            .until(() ->
                                    !audit.value("select count(*) from changes").equals(before));
                    Thread.sleep(random.nextInt(800));
                } finally {
                    run.kill();
                }
                db.run("alter table outbox add column if not exists seq bigserial");
            }
        } finally {
            writing.set(false);
        }
        int transactions = traffic.join();
        db.run(sql("outbox", 1));
        Programs.start(directory, untilCaughtUp).succeed();

        Map<String, List<Integer>> events = new TreeMap<>();
        for (ConsumerRecord<byte[], byte[]> record : broker.records("outbox.event." + aggregate)) {
            events.computeIfAbsent(new String(record.key(), UTF_8), key -> new ArrayList<>())
                    .add(Integer.valueOf(new String(record.value(), UTF_8)));
        }
        assertThat(events)
                .isEqualTo(IntStream.range(0, transactions)
                        .boxed()
                        .collect(Collectors.groupingBy(step -> "a" + step % 7)));
        List<String> expected = new ArrayList<>(List.of("alice 1"));
        IntStream.range(0, transactions)
                .forEach(step -> expected.add("user" + step + " " + (step % 50 == 49 ? 1500 : 1)));
        assertThat(audit.values(
                        "select actor || ' ' || count(*) from changes left join actors using (commit) group by actor"))
                .containsExactlyInAnyOrderElementsOf(expected);
        assertThat(audit.value("select count(*) = count(distinct change ->> 'position') from changes"))
                .isEqualTo("t");
    }

    /** Every fiftieth transaction is so large that the handlers commit inside it. Returns how many there were. */
    private int write(String aggregate, AtomicBoolean writing) {
        int step = 0;
        try (Connection connection = db.connect()) {
            for (; writing.get() || step < 50; step++) {
                Sql.execute(connection, """
                        select pg_logical_emit_message(true, 'audit', 'user%1$d');
                        update accounts set balance = balance + 1 where id = %1$d %% 1500 or %1$d %% 50 = 49;
                        insert into outbox values (gen_random_uuid(), '%2$s', 'a' || %1$d %% 7, 'made', '%1$d');
                        delete from outbox where %1$d %% 3 = 0;
                        select pg_sleep(0.01)""".formatted(step, aggregate));
            }
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
        return step;
    }
}
