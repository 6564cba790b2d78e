package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.reflect.Reflection;
import com.google.common.util.concurrent.Uninterruptibles;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.jdbc.internal.handlers.UsersTransaction;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.jdbc.internal.session.Watchdog;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testing.Relay;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.io.IOException;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A network that loses a connection without closing it. The watchdog's limit is one second here. */
@Tag("slow")
class SilentTargetTest {
    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create(
            source -> source.createTable(TableSchema.builder("shop.t")
                    .column("id", ValueKind.INT32)
                    .key("id")
                    .build()),
            logger -> {});

    private String url;
    private Relay relay;

    @AfterEach
    void closeRelay() throws IOException {
        relay.close();
    }

    private Target target(TargetKind kind) throws IOException {
        String schema = kind == TargetKind.MARIADB ? TestMariaDb.shared().newDatabase() : "public";
        url = kind == TargetKind.MARIADB
                ? TestMariaDb.shared().url(schema)
                : TestServer.shared().newDatabase().url() + "?user=postgres";
        int port = URI.create(url.substring("jdbc:".length())).getPort();
        relay = new Relay(port);
        return new Target(
                url.replace(":" + port, ":" + relay.port())
                        + (kind == TargetKind.MARIADB ? "&connectTimeout=2000" : "&loginTimeout=2"),
                new Properties(),
                null,
                null,
                Map.of("shop", schema),
                Map.of(),
                false,
                new Watchdog(Duration.ofSeconds(1)));
    }

    /** Loses the connection that next sends this text. New connections work. */
    private void loseAt(String text) {
        relay.before(text, () -> {
            relay.silence();
            new Thread(() -> {
                        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(200));
                        relay.heal();
                    })
                    .start();
        });
    }

    private SinkContext context() {
        return new SinkContext(new LogId(1), "mine", cdc.directory());
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void theSinkGoesOnAfterAnOutageThoughItsOldSessionHoldsLocks(TargetKind kind) throws IOException {
        Publisher publisher = cdc.publish(new JdbcSink(target(kind)));
        cdc.source().begin().insert("shop.t", 1).commit();
        cdc.awaitCaughtUp();

        relay.before("update wakeline_checkpoints set checkpoint", relay::silence);
        cdc.source().begin().insert("shop.t", 2).commit();
        await().atMost(Replication.PATIENCE).until(() -> publisher.status().state() == PublisherStatus.State.RETRYING);
        relay.heal();

        await().atMost(Replication.PATIENCE)
                .untilAsserted(() -> assertThat(Queries.rows(url, "select id from t order by 1"))
                        .containsExactly("1", "2"));
    }

    @Test
    void aDataSourceThatHasOneConnectionKeepsItsLongTransaction() throws IOException, SQLException {
        Connection only = target(TargetKind.POSTGRES).open();
        DataSource single = Reflection.newProxy(
                DataSource.class,
                (proxy, method, arguments) -> method.getName().equals("getConnection") ? only : "single");
        UsersTransaction transaction = new UsersTransaction(new Target(
                "", new Properties(), single, null, Map.of(), Map.of(), false, new Watchdog(Duration.ofSeconds(1))));
        transaction.open(context());
        try {
            assertThat(transaction.run(() -> {
                        Sql.execute(transaction.connection(), "create table kept (id int)");
                        Thread.sleep(1500);
                        Sql.execute(transaction.connection(), "select from kept");
                    }))
                    .isEqualTo(Optional.empty());
        } finally {
            transaction.close();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void aHandlerIsCutOffOnlyIfItsConnectionIsSilent(TargetKind kind) throws IOException {
        UsersTransaction transaction = new UsersTransaction(target(kind));
        transaction.open(context());
        try {
            assertThat(transaction.run(() -> {
                        Sql.execute(
                                transaction.connection(),
                                kind == TargetKind.MARIADB ? "select sleep(3)" : "select pg_sleep(3)");
                        Thread.sleep(4000);
                        Sql.execute(transaction.connection(), "select 1");
                    }))
                    .isEqualTo(Optional.empty());

            loseAt("'lost'");
            assertThatThrownBy(() -> transaction.run(() -> Sql.execute(transaction.connection(), "select 'lost'")))
                    .isInstanceOf(RetryableException.class);
        } finally {
            transaction.close();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void checkpointsNoticeItOnTheirOwnConnectionAndOnTheCallers(TargetKind kind) throws IOException, SQLException {
        Target target = target(kind);
        JdbcCheckpoints.Row row = new JdbcCheckpoints(target).take(context());

        loseAt("set checkpoint");
        assertThatThrownBy(() -> row.store(Checkpoint.START))
                .isInstanceOf(RetryableException.class)
                .hasMessageContaining("gone silent");

        try (Connection callers = target.open()) {
            callers.setAutoCommit(false);
            row.begin(callers);
            loseAt("set checkpoint");
            assertThatThrownBy(() -> row.storeIn(callers, Checkpoint.START))
                    .isInstanceOfSatisfying(
                            SQLException.class,
                            lost -> assertThat(lost.getSQLState()).startsWith("08"));
            row.end(callers);
        }
    }
}
