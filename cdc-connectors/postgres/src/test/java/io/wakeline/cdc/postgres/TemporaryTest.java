package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.ChangeSink;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TemporaryTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final String PUBLISHED = "select tablename from pg_publication_tables order by 1";

    @AutoClose
    private TestDatabase db = TestServer.shared().newDatabase();

    /** One process, and what its handler has seen. */
    private record Replica(Pipeline pipeline, List<String> seen) implements AutoCloseable {
        List<String> take() {
            pipeline.awaitCaughtUp(PATIENCE);
            List<String> taken = List.copyOf(seen);
            seen.clear();
            return taken;
        }

        @Override
        public void close() {
            pipeline.close();
        }
    }

    @BeforeEach
    void createTables() {
        db.run(
                "create table a (id int primary key, n int); insert into a values (1, 1); create table b (id int primary key)");
    }

    private Replica start(Consumer<Publisher.Builder> settings, String... tables) {
        List<String> seen = new CopyOnWriteArrayList<>();
        ChangeSink handlers = Handlers.builder()
                .on(
                        "*.*",
                        Row.class,
                        event -> seen.add(event.change().table().name() + " "
                                + (event.kind() == RowEvent.Kind.CLEAR ? "clear" : event.key(Integer.class))))
                .onDrop("*.*", drop -> seen.add(drop.table().name() + " dropped"))
                .build();
        return new Replica(
                Pipeline.builder(DirectSource.temporary("shop", db.source().build(), tables))
                        .publish("cache", handlers, settings)
                        .start(),
                seen);
    }

    private Replica start(String... tables) {
        return start(instance -> {}, tables);
    }

    @Test
    void everyProcessGetsAClearAndThenEveryChangeOnTwoConnectionsAndLeavesNoSlot() {
        try (Replica one = start("public.a");
                Replica other = start("public.a")) {
            assertThat(List.of(one.take(), other.take())).containsOnly(List.of("a clear"));
            db.run("insert into a values (2)", "delete from a where id = 1");
            assertThat(List.of(one.take(), other.take())).containsOnly(List.of("a 2", "a 1"));

            assertThat(db.values("select temporary from pg_replication_slots where database = current_database()"))
                    .containsExactly("t", "t");
            assertThat(db.values("select pubname from pg_publication")).hasSize(1);
            await().untilAsserted(() -> {
                assertThat(List.of(one.take(), other.take())).containsOnly(List.of());
                assertThat(
                                db.value(
                                        "select count(*) from pg_stat_activity where application_name = 'wakeline' and datname = current_database()"))
                        .isEqualTo("4");
            });
        }
        await().until(() -> db.slots().isEmpty());
        DirectSource.temporary("shop", db.source().build(), "public.a").drop("cache");
        assertThat(db.values("select pubname from pg_publication")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "select pg_terminate_backend(active_pid) from pg_replication_slots where database = current_database()",
                "alter table a alter n type bigint",
                "do $$ begin execute 'drop publication ' || (select pubname from pg_publication); end $$"
            })
    void aGapIsAClearWithNoRows(String gap) {
        try (Replica replica = start("public.a")) {
            replica.take();
            db.run(gap);
            assertThat(replica.take()).containsOnly("a clear");
            db.run("insert into a values (2)");
            assertThat(replica.take()).containsExactly("a 2");
        }
    }

    @Test
    void rowsComeOnlyOnRequest() {
        try (Replica loading = start(Publisher.Builder::reloadAtStart, "public.a");
                Replica plain = start("public.a")) {
            assertThat(loading.take()).containsExactly("a clear", "a 1");
            plain.take();
            plain.pipeline().reload("cache", "public.a");
            assertThat(plain.take()).endsWith("a clear", "a 1");

            db.run(
                    "select pg_terminate_backend(active_pid) from pg_replication_slots where database = current_database()");
            assertThat(loading.take()).containsExactly("a clear", "a 1");
            assertThat(plain.take()).containsExactly("a clear");
        }
    }

    @Test
    void aRollingDeployAddsATableAndALaterOneRemovesIt() {
        try (Replica old = start("public.a")) {
            old.take();
            try (Replica next = start("public.a", "public.b")) {
                next.take();
                assertThat(old.take()).isEmpty();
                db.run("insert into b values (5); insert into a values (6)");
                assertThat(old.take()).containsExactly("a 6");
                assertThat(next.take()).containsExactly("b 5", "a 6");
                assertThat(db.values(PUBLISHED)).containsExactly("a", "b");
            }
            await().untilAsserted(() -> {
                assertThat(old.take()).isEmpty();
                assertThat(db.values(PUBLISHED)).containsExactly("a");
            });
        }
    }

    @Test
    @Tag("slow")
    void aTableThatOnlyOneVersionExcludesStaysPublishedUntilItLosesItsKey() {
        try (Replica next = start("public.*");
                Pipeline old = Pipeline.builder(
                                DirectSource.temporary("shop", db.source().build(), "public.*")
                                        .exclude("public.b"))
                        .publish("cache", change -> {})
                        .start()) {
            next.take();
            old.awaitCaughtUp(PATIENCE);
            db.run("insert into b values (5)");
            assertThat(next.take()).containsExactly("b 5");

            db.run("alter table b drop constraint b_pkey");
            await().until(() -> db.values(PUBLISHED).equals(List.of("a")));
        }
    }

    @Test
    @Tag("slow")
    void aDroppedTableIsReportedOnceAndKeepsNoOtherFromComingBackAfterAGap() {
        try (Replica replica = start("public.a", "public.b")) {
            replica.take();
            db.run("drop table b");
            await().until(() -> replica.seen().contains("b dropped"));
            db.run(
                    "select pg_terminate_backend(active_pid) from pg_replication_slots where database = current_database()");
            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThat(replica.seen()).containsExactly("b dropped", "a clear"));
        }
    }

    @Test
    void runningOutOfSlotsNamesTheSettingAndWaitsForOne() throws IOException {
        db.close();
        try (TestServer small = new TestServer(Map.of("max_replication_slots", "1"))) {
            db = small.newDatabase();
            createTables();
            try (Replica first = start("public.a")) {
                first.take();
                try (Replica second = start("public.a")) {
                    await().untilAsserted(() -> assertThat(second.pipeline()
                                    .status()
                                    .instances()
                                    .get(0)
                                    .error())
                            .get(InstanceOfAssertFactories.THROWABLE)
                            .hasMessageContainingAll("No replication slot is free", "max_replication_slots = 2"));
                    db.run("insert into a values (2)");
                    assertThat(first.take()).containsExactly("a 2");
                    first.close();
                    assertThat(second.take()).containsExactly("a clear");
                }
            }
        } finally {
            db = TestServer.shared().newDatabase();
        }
    }
}
