package io.wakeline.cdc.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.DropEvent;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class EveryReplicaTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @AutoClose
    private final TestDatabase db = TestServer.shared().newDatabase();

    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(WakelineAutoConfiguration.class, DataSourceAutoConfiguration.class))
            .withBean(Caches.class)
            .withPropertyValues(
                    "spring.datasource.url=" + db.url() + "?user=postgres",
                    "spring.datasource.hikari.maximum-pool-size=2",
                    "schema=public");

    static class Caches {
        final List<String> seen = new CopyOnWriteArrayList<>();
        final List<String> shared = new CopyOnWriteArrayList<>();

        @WakelineListener(value = "${schema}.items", everyReplica = true)
        void items(RowEvent<Row> event) {
            seen.add(
                    event.kind() == RowEvent.Kind.CLEAR
                            ? "items cleared"
                            : event.row().toString());
        }

        @WakelineListener(value = "${schema}.others", everyReplica = true, instance = "other")
        void others(RowEvent<Row> event) {
            seen.add("others " + event.kind());
        }

        @WakelineListener(value = "${schema}.others", everyReplica = true)
        void dropped(DropEvent event) {
            seen.add(event.table().name() + " dropped");
        }

        @WakelineListener("${schema}.items")
        void once(RowEvent<Row> event) {
            shared.add(event.row().toString());
        }
    }

    private static void createTables(String url) {
        Queries.run(
                url,
                "create table items (id int primary key, name varchar(9))",
                "create table others (id int primary key)");
    }

    @Test
    void eachProcessHasOneTemporarySlotBesideTheSharedInstance() {
        createTables(db.url() + "?user=postgres");
        runTwo(application, db.url() + "?user=postgres", () -> {
            assertThat(
                            db.values(
                                    "select temporary from pg_replication_slots where database = current_database() order by 1"))
                    .containsExactly("f", "t", "t");
            assertThat(
                            db.values(
                                    "select string_agg(tablename, ' ' order by tablename) from pg_publication_tables group by pubname order by 1"))
                    .containsExactly("items", "items others");
        });
    }

    @Test
    void onePropertyIsEnoughForMariaDbToo() {
        String name = TestMariaDb.shared().newDatabase();
        String url = TestMariaDb.shared().url(name);
        createTables(url);
        runTwo(application.withPropertyValues("spring.datasource.url=" + url, "schema=" + name), url, () -> {});
    }

    @Test
    void besideALogItKeepsTheMasksAndCapturesOnlyItsOwnTables(@TempDir Path folder) {
        createTables(db.url() + "?user=postgres");
        db.run("create table third (id int primary key)");
        application
                .withPropertyValues(
                        "wakeline.directory=" + folder,
                        "wakeline.tables[0]=public.*",
                        "wakeline.tables[1].table=public.items",
                        "wakeline.tables[1].masks.name.constant=X")
                .run(context -> {
                    Pipeline pipeline = context.getBean(Wakeline.class).pipeline();
                    pipeline.awaitCaughtUp(PATIENCE);
                    db.run("insert into items values (1, 'secret')");
                    pipeline.awaitCaughtUp(PATIENCE);

                    assertThat(context.getBean(Caches.class).seen).contains("{id=1, name=X}");
                    assertThat(db.values("select count(*) from pg_publication_tables group by pubname order by 1"))
                            .containsExactly("2", "3");
                    assertThat(PipelineHealth.of(context.getBean(Wakeline.class))
                                    .toString())
                            .contains("UP", "every-replica=RUNNING");
                });
    }

    private static void runTwo(ApplicationContextRunner runner, String url, Runnable whileRunning) {
        ApplicationContextRunner named =
                runner.withPropertyValues("wakeline.name=shop" + Math.abs((long) url.hashCode()));
        named.run(first -> {
            first.getBean(Wakeline.class).pipeline().awaitCaughtUp(PATIENCE);
            named.run(second -> {
                List<Caches> both = List.of(first.getBean(Caches.class), second.getBean(Caches.class));
                await().atMost(PATIENCE)
                        .untilAsserted(() -> assertThat(both)
                                .allSatisfy(each -> assertThat(each.seen)
                                        .containsExactlyInAnyOrder("items cleared", "others CLEAR")));
                whileRunning.run();
                Queries.run(url, "insert into items values (1, 'a')", "drop table others");

                await().atMost(PATIENCE).untilAsserted(() -> {
                    assertThat(both)
                            .allSatisfy(each -> assertThat(each.seen).endsWith("{id=1, name=a}", "others dropped"));
                    assertThat(both).flatMap(each -> each.shared).containsExactly("{id=1, name=a}");
                });
            });
        });
    }
}
