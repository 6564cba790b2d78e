package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.reflect.Reflection;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import io.wakeline.cdc.testkit.TestTransaction;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.postgresql.ds.PGSimpleDataSource;

class JdbcHandlersTest {
    private static final String TABLE = "shop.items";

    record Item(int id) {}

    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create(
            source -> source.createTable(TableSchema.builder(TABLE)
                    .column("id", ValueKind.INT32)
                    .key("id")
                    .build()),
            logger -> {});

    private final TestDatabase own = TestServer.shared().newDatabase();

    private JdbcHandlers.Builder handlers() {
        PGSimpleDataSource dataSource = new PGSimpleDataSource();
        dataSource.setUrl(own.url() + "?user=postgres");
        return JdbcHandlers.builder(dataSource).retries(2, Duration.ZERO);
    }

    private void insertInOneTransaction(int count) {
        TestTransaction all = cdc.source().begin();
        IntStream.range(0, count).forEach(id -> all.insert(TABLE, id));
        all.commit();
        cdc.awaitCaughtUp();
    }

    private static void see(RowEvent<Item> event, Connection connection) throws SQLException {
        Sql.update(connection, "insert into seen values (?)", event.row().id());
    }

    @Test
    void eachChangeTakesEffectOnceThroughFailuresAndLostConnections() {
        own.run("create table seen (id int)");
        insertInOneTransaction(1000);
        AtomicInteger calls = new AtomicInteger();
        cdc.publish(handlers()
                .commitEveryChanges(100)
                .on(TABLE, Item.class, (event, connection) -> {
                    see(event, connection);
                    int call = calls.incrementAndGet();
                    Sql.execute(
                            connection,
                            call % 450 == 0
                                    ? "select pg_terminate_backend(pg_backend_pid())"
                                    : "select 1 / " + call % 37);
                })
                .build());
        cdc.awaitCaughtUp();

        assertThat(own.value("select count(*) || ' ' || count(distinct id) from seen"))
                .isEqualTo("1000 1000");
        assertThat(calls.get())
                .as("calls, since no retry begins at the first row")
                .isLessThan(1500);
    }

    @Test
    void aTransactionStaysOneCallWhenItIsTriedAgain() {
        own.run("create table seen (id int)");
        insertInOneTransaction(30);
        cdc.source().insert(TABLE, 99);
        AtomicInteger calls = new AtomicInteger();
        cdc.publish(handlers()
                .commitEveryChanges(10)
                .onTransaction(List.of(TABLE), (transaction, connection) -> {
                    Sql.update(
                            connection,
                            "insert into seen values (?)",
                            transaction.events().size());
                    Sql.execute(connection, "select 1 / " + calls.incrementAndGet() / 3);
                })
                .build());
        cdc.awaitCaughtUp();

        assertThat(own.values("select id from seen")).containsExactly("30", "1");
    }

    @Test
    void theUsersConstraintsHoldAndWhatTheyRefuseIsADeadLetterWithNoTrace() {
        own.run(
                "create table seen (id int); create table known (id int primary key); insert into known values (0), (2)",
                "create table checked (id int references known)");
        insertInOneTransaction(3);
        List<Object> letters = new CopyOnWriteArrayList<>();
        cdc.publish(
                handlers()
                        .onBatch(TABLE, Item.class, (events, connection) -> {
                            for (RowEvent<Item> event : events) {
                                see(event, connection);
                                Sql.update(
                                        connection,
                                        "insert into checked values (?)",
                                        event.row().id());
                            }
                        })
                        .build(),
                instance -> instance.deadLetters((change, error) -> {
                    assertThat(own.values("select id from seen"))
                            .as("what was committed before the letter")
                            .isEmpty();
                    letters.add(change.key().value("id"));
                }));
        cdc.awaitCaughtUp();

        assertThat(own.values("select id from seen")).containsExactly("0", "2");
        assertThat(letters).containsExactly(1);
    }

    @Test
    void aRefusalNamesItsConstraintAndShowsNoValue() {
        own.run("create table seen (id text constraint once unique); insert into seen values ('private')");
        insertInOneTransaction(1);
        cdc.publish(handlers()
                .on(
                        TABLE,
                        Item.class,
                        (event, connection) -> Sql.update(connection, "insert into seen values (?)", "private"))
                .build());

        assertThatThrownBy(cdc::awaitCaughtUp)
                .hasMessageContainingAll("23505", "\"once\"")
                .hasMessageNotContaining("private");
    }

    @Test
    void aHandlerThatKeepsAFailedStatementToItselfHasFailed() {
        insertInOneTransaction(1);
        cdc.publish(handlers()
                .on(
                        TABLE,
                        Item.class,
                        (event, connection) ->
                                assertThatThrownBy(() -> see(event, connection)).isNotNull())
                .build());

        assertThatThrownBy(cdc::awaitCaughtUp).hasMessageContainingAll("the insert shop.items", "ON CONFLICT", "skip");
    }

    @Test
    void aHandlerCannotCommitByItself() {
        own.run("create table seen (id int)");
        insertInOneTransaction(1);
        cdc.publish(handlers()
                .on(TABLE, Item.class, (event, connection) -> {
                    try (connection) {
                        see(event, connection);
                    }
                    connection.commit();
                })
                .build());

        assertThatThrownBy(cdc::awaitCaughtUp).hasMessageContaining("must not call commit");
        assertThat(own.values("select id from seen")).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(TargetKind.class)
    void theCheckpointIsInTheUsersDatabase(TargetKind kind) throws IOException {
        try (Replication databases = new Replication("")) {
            runTwiceWithNoLocalCheckpoint(kind.serve(databases));
        }
    }

    private void runTwiceWithNoLocalCheckpoint(String url) {
        Queries.run(url, "create table seen (id int)");
        DataSource dataSource =
                Reflection.newProxy(DataSource.class, (self, method, arguments) -> DriverManager.getConnection(url));
        AtomicBoolean failsOnce = new AtomicBoolean(true);
        ChangeSink sink = JdbcHandlers.builder(dataSource)
                .on(TABLE, Item.class, (event, connection) -> {
                    see(event, connection);
                    if (event.row().id() == 1 && failsOnce.getAndSet(false)) {
                        throw new IllegalStateException();
                    }
                })
                .build();
        insertInOneTransaction(3);
        assertThat(sink.check()).isEmpty();
        for (int run = 0; run < 2; run++) {
            Publisher.builder(cdc.log()).name("mine").sink(sink).runBatch();
            Publisher.drop(cdc.log(), "mine");
        }

        assertThat(Queries.rows(url, "select id from seen order by id"))
                .hasSize(3)
                .doesNotHaveDuplicates();
    }
}
