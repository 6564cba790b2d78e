package io.wakeline.cdc.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class StarterTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final TestDatabase db = TestServer.shared().newDatabase();
    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    WakelineAutoConfiguration.class,
                    DataSourceAutoConfiguration.class,
                    DataSourceTransactionManagerAutoConfiguration.class,
                    JdbcTemplateAutoConfiguration.class,
                    TransactionAutoConfiguration.class))
            .withPropertyValues(
                    "spring.datasource.url=" + db.url(),
                    "spring.datasource.username=postgres",
                    "spring.datasource.hikari.maximum-pool-size=2",
                    "wakeline.name=shop");

    record Item(int id, String name) {}

    record Key(int id) {}

    static class Two {
        final List<String> one = new CopyOnWriteArrayList<>();
        final List<String> all = new CopyOnWriteArrayList<>();

        @WakelineListener("public.items")
        void one(RowEvent<Item> event) {
            one.add(event.row().name());
        }

        @WakelineListener("public.*")
        void all(List<RowEvent<Key>> events) {
            events.forEach(
                    event -> all.add(event.change().table().name() + event.row().id()));
        }
    }

    static class Copier {
        private final JdbcTemplate jdbc;

        Copier(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Transactional
        @WakelineListener(value = "public.items", transactional = true)
        void copy(RowEvent<Item> event) {
            if (event.kind() == RowEvent.Kind.CLEAR) {
                jdbc.update("delete from copies");
                return;
            }
            jdbc.update("insert into copies values (?)", event.row().id());
            if (event.row().name().equals("throws")) {
                throw new IllegalStateException("no");
            } else if (event.row().name().equals("hides")) {
                hideAFailure();
            } else if (event.row().name().equals("hides later")) {
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void beforeCommit(boolean readOnly) {
                        hideAFailure();
                    }
                });
            }
        }

        private void hideAFailure() {
            try {
                jdbc.execute("select 1 / 0");
            } catch (DataAccessException hidden) {
                // As a careless listener would.
            }
        }
    }

    @AfterEach
    void dropTheDatabase() {
        db.close();
    }

    @Test
    void everyListenerOfATableGetsItsChangesAndAReplacementGoesOnFromThere() {
        db.run(
                "create table items (id int primary key, name text); create table others (id int primary key); insert into items values (1, 'a')");
        application.withBean(Two.class).run(context -> {
            catchUp(context);
            db.run("insert into others values (7)");
            catchUp(context);
            assertThat(context.getBean(Two.class).one).containsExactly("a");
            assertThat(context.getBean(Two.class).all).containsExactly("items1", "others7");
        });
        db.run("insert into items values (2, 'b')");
        application.withBean(Two.class).run(context -> {
            catchUp(context);
            assertThat(context.getBean(Two.class).one).containsExactly("b");
        });
        assertThat(db.slots()).hasSize(1);
    }

    @Test
    void aStandbyIsHealthyAndTakesOverWithMetersThatMove() {
        db.run("create table items (id int primary key, name text)");
        application
                .withPropertyValues("wakeline.monitor.interval=100ms")
                .withBean(Two.class)
                .run(first -> {
                    catchUp(first);
                    SimpleMeterRegistry registry = new SimpleMeterRegistry();
                    first.getBean(MeterBinder.class).bindTo(registry);
                    application.withBean(Two.class).run(second -> {
                        await().untilAsserted(() -> assertThat(health(second)).contains("UP", "listeners=STANDBY"));
                        first.getBean(Wakeline.class).stop();
                        db.run("insert into items values (1, 'a')");
                        await().until(() -> second.getBean(Two.class).one.contains("a"));
                    });
                    first.getBean(Wakeline.class).start();
                    db.run("insert into items values (2, 'b'), (3, 'c')");
                    await().ignoreExceptions()
                            .until(() -> registry.get("wakeline.changes")
                                            .functionCounter()
                                            .count()
                                    == 2);
                });
    }

    @Test
    void aTransactionalListenerTakesEffectOnceAndAFailedCallLeavesNothing() {
        db.run("create table items (id int primary key, name text); create table copies (id int)");
        application
                .withBean(Copier.class)
                .withPropertyValues(
                        "wakeline.instances.listeners.sink.retries=1",
                        "wakeline.instances.listeners.sink.commit-every-changes=5",
                        "wakeline.instances.listeners.sink.retry-pause=1ms")
                .run(context -> {
                    Pipeline pipeline = context.getBean(Wakeline.class).pipeline();
                    catchUp(context);
                    db.run(
                            "insert into items values (1, 'a')",
                            "insert into items values (2, 'b'), (3, 'throws'), (4, 'c')",
                            "insert into items values (5, 'hides'), (6, 'd')");
                    await().untilAsserted(() ->
                            assertThat(health(context)).contains("DOWN", "listeners=FAILED", "IllegalStateException"));
                    assertThat(db.values("select id from copies order by 1")).containsExactly("1");

                    pipeline.skip("listeners");
                    await().untilAsserted(
                                    () -> assertThat(health(context)).contains("DOWN", "listeners=FAILED", "25P02"));
                    pipeline.skip("listeners");
                    catchUp(context);
                    assertThat(db.values("select id from copies order by 1")).containsExactly("1", "2", "4", "6");

                    pipeline.stop("listeners");
                    db.run(
                            "insert into items select n, 'split' from generate_series(11, 17) n",
                            "insert into items values (18, 'e')",
                            "insert into items values (19, 'throws')");
                    pipeline.restart("listeners");
                    await().untilAsserted(() -> assertThat(health(context)).contains("listeners=FAILED"));
                    assertThat(db.value("select max(id) from copies")).isEqualTo("18");
                });
    }

    @Test
    void aCommitThatTheDatabaseTurnsIntoARollbackLosesNothing() {
        db.run("create table items (id int primary key, name text); create table copies (id int)");
        application.withBean(Copier.class).run(context -> {
            catchUp(context);
            db.run(
                    "insert into items values (1, 'a')",
                    "insert into items values (2, 'hides later')",
                    "insert into items values (3, 'b')");
            await().untilAsserted(() ->
                    assertThat(health(context)).contains("listeners=FAILED", "rolled the listeners' transaction back"));
            assertThat(db.values("select id from copies")).containsExactly("1");
        });
    }

    static class Stuck {
        final CountDownLatch released = new CountDownLatch(1);

        @WakelineListener("public.items")
        void on(RowEvent<Item> event) throws InterruptedException {
            released.await();
        }
    }

    @Test
    void aListenerThatHangsIsNotHealthy() {
        db.run("create table items (id int primary key, name text); insert into items values (1, 'a')");
        application
                .withBean(Stuck.class)
                .withPropertyValues("wakeline.monitor.lag=1s")
                .run(context -> {
                    await().untilAsserted(() -> assertThat(health(context)).contains("DOWN", "INSTANCE_LAG"));
                    context.getBean(Stuck.class).released.countDown();
                    await().untilAsserted(() -> assertThat(health(context)).contains("UP"));
                });
    }

    @Test
    @Tag("slow")
    void deadLettersAndLostConnectionsDoubleNothing() {
        db.run(
                "create table items (id int primary key, name text); create table copies (id int)",
                "insert into items select n, case when n % 100 = 0 then 'throws' else 'fine' end from generate_series(1, 2500) n");
        TestDatabase letters = TestServer.shared().newDatabase();
        String instance = "wakeline.instances.listeners.";
        application
                .withBean(Copier.class)
                .withPropertyValues(
                        instance + "sink.retries=0",
                        instance + "dead-letters.type=jdbc",
                        instance + "dead-letters.url=" + letters.url(),
                        instance + "dead-letters.user=postgres")
                .run(context -> {
                    catchUp(context);
                    for (int round = 0; round < 2; round++) {
                        db.run(
                                "insert into items select max(id) + n, 'fine' from items, generate_series(1, 1500) n group by n");
                        Thread.sleep(100);
                        db.values(
                                "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and query like 'insert into copies%'");
                    }
                    catchUp(context);
                });
        assertThat(db.values("select id from copies order by 1"))
                .isEqualTo(db.values("select id from items where name = 'fine' order by 1"));
        assertThat(letters.value("select count(distinct position) from wakeline.dead_letters"))
                .isEqualTo("25");
    }

    private static void catchUp(ApplicationContext context) {
        context.getBean(Wakeline.class).pipeline().awaitCaughtUp(PATIENCE);
    }

    private static String health(ApplicationContext context) {
        return context.getBean(HealthIndicator.class).health().toString();
    }
}
