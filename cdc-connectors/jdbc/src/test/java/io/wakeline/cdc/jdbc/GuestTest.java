package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.postgres.testing.TestPooler;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.Sql;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A target's other users do not suffer from the sink. */
@Tag("slow")
class GuestTest {
    private Replication replication;

    @BeforeEach
    void createSource() throws IOException {
        replication = new Replication("");
        replication.source.run("create table t (id int primary key, v text); insert into t values (1, 'hunter2 x')");
    }

    @AfterEach
    void close() throws IOException {
        replication.close();
    }

    @Test
    void theSourceItselfIsRefusedUnderAnyNameUnlessTheTargetTableIsNotCaptured() {
        Supplier<JdbcSink.Builder> itself =
                () -> JdbcSink.builder(replication.source.url().replace("127.0.0.1", "localhost"))
                        .user("postgres")
                        .replaceExistingRows();
        String written = replication.source.value("select xmin from t");
        replication.sink = itself;
        assertThat(replication.check()).singleElement().asString().contains("source's own database");
        assertThatThrownBy(replication::catchUp).hasMessageContainingAll("source's own database", "public.t");
        assertThat(replication.source.value("select xmin from t")).isEqualTo(written);

        replication.sink = () -> itself.get().mapSchema("public", "copy");
        assertThat(replication.check()).singleElement().asString().contains(".exclude(\"copy.t\")");
        replication.logger = logger -> logger.exclude("copy.t");
        replication.catchUp();
        assertThat(replication.source.values("select id from copy.t")).containsExactly("1");
    }

    @Test
    void alsoInDirectMode() {
        Publisher.Builder direct = Publisher.builder(DirectSource.of(
                        replication.directory, replication.source.source().build(), "public.*"))
                .sink(JdbcSink.builder(replication.source.url())
                        .user("postgres")
                        .replaceExistingRows()
                        .build());

        assertThatThrownBy(direct::runBatch).hasMessageContaining("source's own database");
    }

    @Test
    void noSettingStaysBehindATransactionPooler(@TempDir Path folder) throws IOException {
        try (TestPooler pooler = new TestPooler(replication.replica, folder)) {
            List<String> before = pooler.settings();
            replication.sink = () -> JdbcSink.builder(pooler.database().url() + "?prepareThreshold=0")
                    .user("postgres");
            try (Pipeline pipeline = replication.start()) {
                pipeline.awaitCaughtUp(Replication.PATIENCE);
                assertThat(pooler.settings()).isEqualTo(before);
            }
            replication.assertEqual();
        }
    }

    @Test
    void aLargeTransactionIsSentAsItComesAndShowsNothingBeforeItsCommit() {
        replication.replica.run("create table big (v text)");
        TableSchema schema = TableSchema.builder(TableName.parse("public.big"))
                .columns(List.of(new Column(1, "v", ColumnType.of(ValueKind.TEXT), true, null)))
                .build();
        Row row = Row.of(schema, "x".repeat(1000));
        JdbcSink sink = replication.sink.get().build();
        try {
            sink.open(new SinkContext(new LogId(1), "replica", replication.directory));
            for (int index = 0; index < 20_000; index++) {
                sink.write(new Change(
                        Position.of(new LogId(1), 0, 1, index),
                        Instant.EPOCH,
                        Operation.INSERT,
                        Row.empty(schema),
                        row,
                        false));
            }

            assertThat(Long.parseLong(replication.replica.value("select pg_relation_size('big')")))
                    .isGreaterThan(10 << 20);
            assertThat(replication.replica.value("select count(*) from big")).isEqualTo("0");
        } finally {
            sink.close();
        }
    }

    @Test
    void theTargetsTimeLimitsDoNotApply() {
        replication.replica.run(
                "create table t (id int primary key, v text check (pg_sleep(0.6) is not null))",
                "alter database " + replication.replica.name() + " set statement_timeout = 500",
                replication.replica.version() < 17
                        ? "select 1"
                        : "alter database " + replication.replica.name() + " set transaction_timeout = 500");
        replication.sync();

        assertThat(replication.directory.resolve("instances/replica/run.log"))
                .content()
                .doesNotContain("Retrying");
    }

    @Test
    void closingBreaksAWaitForALockAndLeavesNoBackendWaiting() throws SQLException {
        replication.sync();
        String waiting =
                "select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
        try (Connection holder = replication.replica.connect()) {
            holder.setAutoCommit(false);
            Sql.execute(holder, "lock t");
            replication.source.run("insert into t values (2)");
            Pipeline pipeline = replication.start();
            await().until(() -> !replication.replica.values(waiting).isEmpty());
            pipeline.close();

            assertThat(pipeline.status().instances().get(0).state()).isEqualTo(PublisherStatus.State.STOPPED);
            await().until(() -> replication.replica.values(waiting).isEmpty());
        }
        replication.sync();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "create table t (id int primary key, v tsquery)",
                "create table t (id int primary key, v regclass)",
                "create table t (id int primary key, v text); create function f() returns trigger language plpgsql as 'begin raise ''no %'', new.v using errcode = ''42501''; end';"
                        + "create trigger f before insert on t for each row execute function f(); alter table t enable always trigger f"
            })
    void aRowsValueStaysOutOfWhatTheTargetSays(String table) {
        replication.replica.run(table);

        assertThatThrownBy(replication::catchUp)
                .hasMessageContaining("public.t at ")
                .satisfies(
                        failure -> assertThat(Throwables.getStackTrace(failure)).doesNotContain("hunter2"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:postgresql://127.0.0.1:1?password=hunter2",
                "jdbc:postgresql://127.0.0.1:1/db&password=hunter2",
                "jdbc:postgresql://127.0.0.1:1/db?user=a;password=hunter2",
                "jdbc:postgresql://127.0.0.1:1/db?password=hunter2%",
                "jdbc:postgresql:/me:hunter2@127.0.0.1:1/db",
                "jdbc:postgresql://127.0.0.1:1/db&password:hunter2",
                "jdbc:mariadb:/127.0.0.1:1/db?password=x hunter2",
                "jdbc:postgres://127.0.0.1:1/db?password=hunter2"
            })
    void aPasswordStaysOutOfWhatIsSaidOfAWrongUrl(String url) {
        assertThat(JdbcSink.builder(url).build().check())
                .singleElement()
                .asString()
                .startsWith("Cannot connect")
                .doesNotContain("hunter2");
    }
}
