package io.wakeline.cdc.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.avro.AvroFileSink;
import io.wakeline.cdc.avro.SchemaCache;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.jdbc.JdbcCheckpoints;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.ChangeSink;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.ds.PGSimpleDataSource;

class ReplicasTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @TempDir
    Path lake;

    private final TestDatabase db = TestServer.shared().newDatabase();
    private final PostgresSource source = db.source().build();
    private final PGSimpleDataSource dataSource = new PGSimpleDataSource();

    ReplicasTest() {
        dataSource.setUrl(db.url());
        dataSource.setUser("postgres");
        db.run("create table orders (id int primary key, total int); insert into orders values (1, 5)");
    }

    @AfterEach
    void dropTheDatabase() {
        db.close();
    }

    private DirectSource named() {
        return DirectSource.named("shop", source, "public.*").checkpoints(JdbcCheckpoints.of(dataSource));
    }

    private ChangeSink files() {
        return AvroFileSink.builder(lake).build();
    }

    @Test
    void theManualsReplicaAsksForAPasswordAtEachConnection() throws IOException {
        AtomicInteger tokens = new AtomicInteger();
        List<Object> seen = new CopyOnWriteArrayList<>();
        try (TestServer server = new TestServer(Map.of())) {
            TestDatabase shop = server.newDatabase();
            shop.run("create role cdc login superuser; create table orders (id int primary key)");
            try (Pipeline pipeline = Replicas.start(
                    shop.url(),
                    () -> "token" + tokens.incrementAndGet(),
                    dataSource,
                    change -> seen.add(change.key().value("id")))) {
                pipeline.awaitCaughtUp(PATIENCE);
                int before = tokens.get();
                shop.values("select pg_terminate_backend(pid) from pg_stat_activity where usename = 'cdc'");
                shop.run("insert into orders values (2)");
                await().atMost(PATIENCE).until(() -> seen.contains(2));
                assertThat(tokens).hasValueGreaterThan(before);
            }
        }
    }

    @Test
    void twoUsersOfOneSourceObjectExcludeEachOther() {
        try (Pipeline first = Pipeline.builder(named()).publish("lake", files()).start()) {
            first.awaitCaughtUp(PATIENCE);
            assertThatThrownBy(Publisher.builder(named()).name("lake").sink(files())::drop)
                    .hasMessageContaining("is running");
            try (Pipeline second =
                    Pipeline.builder(named()).publish("lake", files()).start()) {
                await().until(() -> second.status().instances().get(0).state() == PublisherStatus.State.STANDBY);
            }
            first.awaitCaughtUp(PATIENCE);
        }
    }

    @Test
    void publishedSchemasOutliveTheProcessAndAreEditedFromAnother() {
        Publisher.Builder other = Publisher.builder(named()).name("lake").sink(files());
        try (Pipeline first = Pipeline.builder(named()).publish("lake", files()).start()) {
            first.awaitCaughtUp(PATIENCE);
            assertThat(other.withState(state -> SchemaCache.of(state).report()).size())
                    .isOne();
        }
        db.run("alter table orders alter total type text", "insert into orders values (2, 'x')");
        try (Pipeline second =
                Pipeline.builder(named()).publish("lake", files()).start()) {
            assertThatThrownBy(() -> second.awaitCaughtUp(PATIENCE))
                    .hasMessageContainingAll("public.orders", "SchemaCache");
        }
        assertThat(other.withState(state -> SchemaCache.of(state).reset(TablePattern.parse("*.*")))
                        .size())
                .isOne();
        other.runBatch();
    }

    @Test
    void aHandlerCannotLeaveItsOwnInstanceStopped() {
        AtomicReference<Pipeline> own = new AtomicReference<>();
        ChangeSink.Callback reloading = change -> {
            if (change.operation() == Operation.INSERT) {
                own.get().reload("self", "public.orders");
            }
        };
        try (Pipeline pipeline =
                Pipeline.builder(named()).publish("self", reloading).start()) {
            own.set(pipeline);
            pipeline.awaitCaughtUp(PATIENCE);
            db.run("insert into orders values (2)");
            assertThatThrownBy(() -> pipeline.awaitCaughtUp(PATIENCE))
                    .hasMessageContaining("Call it from another thread");
        }
    }
}
