package io.wakeline.cdc.jdbc;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.reflect.Reflection;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.jdbc.internal.sqlite.SqliteDialect;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.lang.reflect.InvocationTargetException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.postgresql.ds.PGSimpleDataSource;

class TransientErrorsTest {
    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create(
            source -> source.createTable(TableSchema.builder("shop.t")
                    .column("id", ValueKind.INT32)
                    .key("id")
                    .build()),
            logger -> {});

    private void insert(int id) {
        cdc.source().begin().insert("shop.t", id).commit();
    }

    private static void awaitState(Publisher publisher, PublisherStatus.State state) {
        await().atMost(Replication.PATIENCE).until(() -> publisher.status().state() == state);
    }

    private String sqlite() {
        return "jdbc:sqlite:" + cdc.directory().resolve("copy.db") + "?busy_timeout=50";
    }

    @Test
    void aLockedSqliteFileIsRetriedAtTheStartAndLater() throws SQLException {
        try (Connection other = DriverManager.getConnection(sqlite())) {
            Sql.execute(other, "create table mine (x)");
            Sql.execute(other, "begin exclusive");
            insert(1);
            Publisher publisher = cdc.publish(JdbcSink.builder(sqlite()).build());
            awaitState(publisher, PublisherStatus.State.RETRYING);
            Sql.execute(other, "commit");
            cdc.awaitCaughtUp();

            Sql.execute(other, "pragma busy_timeout = 10000");
            Sql.execute(other, "begin exclusive");
            insert(2);
            awaitState(publisher, PublisherStatus.State.RETRYING);
            Sql.execute(other, "commit");
            cdc.awaitCaughtUp();
            assertThat(Sql.texts(other, "select id from t")).containsExactly("1", "2");
        }
    }

    @Test
    @Tag("slow")
    void aReadOnlyMariaDbIsRetried() {
        String database = TestMariaDb.shared().newDatabase();
        String url = TestMariaDb.shared().url(database);
        Queries.run(
                url,
                "create user " + database + "@localhost",
                "grant all on " + database + ".* to " + database + "@localhost");
        Publisher publisher = cdc.publish(JdbcSink.builder(url.replace("root", database))
                .mapSchema("shop", database)
                .build());
        insert(1);
        cdc.awaitCaughtUp();

        Queries.run(url, "set global read_only = 1");
        try {
            insert(2);
            awaitState(publisher, PublisherStatus.State.RETRYING);
        } finally {
            Queries.run(url, "set global read_only = 0");
        }
        cdc.awaitCaughtUp();
        assertThat(Queries.rows(url, "select id from t")).containsExactly("1", "2");
    }

    @Test
    void aHandlerThatFindsPostgresReadOnlyUsesUpNoRetry() {
        try (TestDatabase own = TestServer.shared().newDatabase()) {
            own.run("create table seen (id int)");
            PGSimpleDataSource dataSource = new PGSimpleDataSource();
            dataSource.setUrl(own.url() + "?user=postgres");
            AtomicBoolean readOnly = new AtomicBoolean(true);
            Publisher publisher = cdc.publish(JdbcHandlers.builder(dataSource)
                    .retries(0, Duration.ZERO)
                    .on("shop.t", Row.class, (event, connection) -> {
                        Sql.execute(connection, readOnly.get() ? "set transaction read only" : "select 1");
                        Sql.execute(connection, "insert into seen values (1)");
                    })
                    .build());
            insert(1);
            awaitState(publisher, PublisherStatus.State.RETRYING);
            readOnly.set(false);
            cdc.awaitCaughtUp();
            assertThat(own.values("select id from seen")).isNotEmpty();
        }
    }

    @Test
    void aProxysInternalErrorAtLoginIsRetried() throws Exception {
        try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            JdbcSink sink = JdbcSink.builder(
                            "jdbc:postgresql://127.0.0.1:" + proxy.getLocalPort() + "/db?sslmode=disable")
                    .user("cdc")
                    .build();
            CompletableFuture<Void> opening =
                    CompletableFuture.runAsync(() -> sink.open(new SinkContext(new LogId(1), "copy", cdc.directory())));
            try (Socket client = proxy.accept()) {
                DataInputStream in = new DataInputStream(client.getInputStream());
                in.skipNBytes(in.readInt() - Integer.BYTES);
                byte[] error = "SERROR\0CXX000\0Mno compute node\0\0".getBytes(US_ASCII);
                DataOutputStream out = new DataOutputStream(client.getOutputStream());
                out.write('E');
                out.writeInt(Integer.BYTES + error.length);
                out.write(error);

                assertThatThrownBy(opening::join)
                        .cause()
                        .isInstanceOf(RetryableException.class)
                        .hasMessageContaining("no compute node");
            }
        }
    }

    @Test
    void aRoleThatDoesNotExistIsNotRetried() {
        try (TestDatabase own = TestServer.shared().newDatabase()) {
            assertThatThrownBy(() -> JdbcSink.builder(own.url())
                            .user("nobody")
                            .build()
                            .open(new SinkContext(new LogId(1), "copy", cdc.directory())))
                    .isNotInstanceOf(RetryableException.class)
                    .hasMessageContaining("nobody");
        }
    }

    @Test
    @Tag("slow")
    void aReplayThatKeepsComingBackStopsTheInstance() {
        Dialect sqlite = new SqliteDialect();
        Dialect stubborn = Reflection.newProxy(Dialect.class, (self, method, arguments) -> {
            if (method.getName().equals("bind")) {
                throw new ReplayException("Once more.");
            }
            try {
                return method.invoke(sqlite, arguments);
            } catch (InvocationTargetException thrown) {
                throw thrown.getCause();
            }
        });
        insert(1);
        Publisher publisher =
                cdc.publish(JdbcSink.builder(sqlite()).dialect(stubborn).build());

        assertThatThrownBy(() -> publisher.awaitCaughtUp(Replication.PATIENCE))
                .hasMessageContainingAll("started over 5 times", "Once more.");
    }
}
