package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.jdbc.JdbcCheckpoints;
import io.wakeline.cdc.spi.SourceLease;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mariadb.jdbc.MariaDbDataSource;

/** Named and temporary sources, which keep nothing in a directory. */
class NoDiskTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Maria database = new Maria();
    private final String table = database.name() + ".a";

    @BeforeEach
    void createTable() {
        database.run("create table a (id int primary key); insert into a values (1)");
    }

    private static Pipeline start(DirectSource source, List<String> seen) {
        return Pipeline.builder(source)
                .publish(
                        "mine",
                        Handlers.builder()
                                .on(
                                        "*.*",
                                        Row.class,
                                        event -> seen.add(
                                                event.kind() == RowEvent.Kind.CLEAR
                                                        ? "clear"
                                                        : "row " + event.key(Integer.class)))
                                .build())
                .start();
    }

    private DirectSource named() throws SQLException {
        return DirectSource.named(database.name(), database.source().build(), database.name() + ".*")
                .checkpoints(JdbcCheckpoints.of(new MariaDbDataSource(database.url())));
    }

    @Test
    void oneProcessOfANameWorksAndTheNextGoesOnFromItsCheckpoint() throws SQLException {
        List<String> seen = new CopyOnWriteArrayList<>();
        try (Pipeline first = start(named(), seen)) {
            first.awaitCaughtUp(PATIENCE);
            try (Pipeline second = start(named(), seen)) {
                await().until(() -> second.status().instances().get(0).state() == PublisherStatus.State.STANDBY);
                assertThat(named().status("mine").holder()).isPresent();
                first.close();
                database.run("insert into a values (2)");
                await().until(() -> seen.contains("row 2"));
            }
        }
        assertThat(seen).containsExactly("row 1", "row 2");
        assertThat(named().status("mine").holder()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"MariaDB"})
    void aLeaseIsLostWhenItIsSeizedOrNotRenewed(String kind) {
        MySqlSource source =
                Maria.on(kind).source().timeout(Duration.ofSeconds(1)).build();
        LogId log = LogId.random();
        try (SourceLease elsewhere = Maria.on(kind).source().build().lease(log);
                SourceLease one = source.lease(log);
                SourceLease other = source.lease(log)) {
            assertThat(elsewhere.tryAcquire())
                    .as("the same name in another database")
                    .isTrue();
            assertThat(List.of(one.tryAcquire(), other.tryAcquire(), one.renew(), other.renew()))
                    .containsExactly(true, false, true, false);
            other.seize();
            assertThat(List.of(one.renew(), other.renew(), one.tryAcquire())).containsExactly(false, true, false);

            await().until(one::tryAcquire);
            assertThat(other.renew()).isFalse();
        }
    }

    @Test
    @Tag("slow")
    void soItIsInMySql() {
        aLeaseIsLostWhenItIsSeizedOrNotRenewed("8.4");
    }

    @Test
    void aCascadeClearsATemporarySourcesChildTable() {
        database.run(
                "create table b (id int primary key, a int, foreign key (a) references a (id) on delete cascade); insert into b values (5, 1)");
        List<String> seen = new CopyOnWriteArrayList<>();
        try (Pipeline cache =
                start(DirectSource.temporary("shop", database.source().build(), database.name() + ".b"), seen)) {
            cache.awaitCaughtUp(PATIENCE);
            database.run("insert into b values (6, 1)", "delete from a");
            await().untilAsserted(() -> assertThat(seen).containsExactly("clear", "row 6", "clear"));
        }
    }

    @Test
    void theConnectionsAreAsManyAsTheManualSays() throws SQLException {
        String count = "select count(*) from information_schema.processlist where user = '" + database.name() + "'";
        database.run(
                "create user " + database.name() + "@localhost",
                "grant all on *.* to " + database.name() + "@localhost");
        MySqlSource source = database.source().user(database.name()).build();
        DirectSource named = DirectSource.named("shop", source, table)
                .checkpoints(JdbcCheckpoints.of(new MariaDbDataSource(database.url())));
        try (Pipeline temporary = start(DirectSource.temporary("shop", source, table), new ArrayList<>())) {
            temporary.awaitCaughtUp(PATIENCE);
            await().until(() -> database.rows(count).equals(List.of("2")));
            try (Pipeline working = start(named, new ArrayList<>())) {
                working.awaitCaughtUp(PATIENCE);
                await().until(() -> database.rows(count).equals(List.of("5")));
            }
        }
    }

    @Test
    void everyTemporaryProcessGetsEveryChangeAndAClearAfterALostConnection() {
        List<List<String>> seen = List.of(new CopyOnWriteArrayList<>(), new CopyOnWriteArrayList<>());
        try (Pipeline one =
                        start(DirectSource.temporary("shop", database.source().build(), table), seen.get(0));
                Pipeline other =
                        start(DirectSource.temporary("shop", database.source().build(), table), seen.get(1))) {
            one.awaitCaughtUp(PATIENCE);
            other.awaitCaughtUp(PATIENCE);
            database.run("insert into a values (2)");
            await().untilAsserted(() -> assertThat(seen).containsOnly(List.of("clear", "row 2")));

            database.rows("select id from information_schema.processlist where command like 'Binlog Dump%'")
                    .forEach(id -> database.run("kill " + id));
            await().untilAsserted(() -> assertThat(seen).containsOnly(List.of("clear", "row 2", "clear")));
        }
    }
}
