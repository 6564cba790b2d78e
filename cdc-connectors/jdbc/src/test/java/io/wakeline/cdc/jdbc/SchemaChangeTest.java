package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.spi.SourceSession;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class SchemaChangeTest {
    private static final String SET_UP = """
            create type mood as enum ('sad', 'ok');
            create table t (id int primary key, v varchar(10), n numeric(5,1), m mood);
            create table p (id int primary key, v text) partition by range (id);
            create table p1 partition of p for values from (0) to (10);
            insert into t values (1, 'a', 1, 'sad'); insert into p values (1, 'a')""";

    private static void run(String statements, Consumer<Replication> check) throws IOException {
        try (Replication replication = new Replication("")) {
            replication.source.run(SET_UP);
            replication.catchUp();
            for (String part : statements.split("; SYNC; ", -1)) {
                replication.source.run(part.split("; "));
                replication.sync();
            }
            check.accept(replication);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "alter table t rename v to w; update t set w = 'b'; alter table t drop n; insert into t values (2, 'c')",
                "alter table t alter v type varchar(30), alter n type numeric(9,1); insert into t values (2, repeat('x', 30), 12345678)",
                "alter table t add d date default '2026-01-01', add b box default '(1,1),(0,0)', add a int[] default '{1,2}'; alter table p add k int default 7",
                "alter table t add k int default 7; SYNC; create index on t (v); vacuum full t; cluster t using t_pkey; analyze",
                "create table p2 partition of p for values from (10) to (20); insert into p values (11)",
                "alter type mood add value 'glad' before 'ok'; insert into t (id, m) values (2, 'glad'); SYNC; alter type mood add value 'mad'",
                "alter table t add ms mood[]; SYNC; alter type mood add value 'a \"b\", \\'; update t set ms = array['a \"b\", \\', null, 'ok']::mood[]",
                "alter type mood rename to temper; update t set m = 'ok'; SYNC; create schema other; alter type temper set schema other; SYNC; update t set m = 'sad'",
                "alter table t add k boolean not null default true; alter table t alter k drop default; SYNC; vacuum full t",
                "alter table t add k varchar(9); update t set k = 'x'; alter table t alter k type varchar(20)",
                "alter table t alter v type varchar(20); update t set v = 'x'; alter table t alter v type varchar(30)",
            })
    void whatCanBeSaidExactlyReloadsNothing(String statements) throws IOException {
        run(statements, replication -> assertThat(replication.reloads()).isEmpty());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "alter table t alter n type numeric(5,1) using n * 2",
                "alter table t drop v; alter table t add v varchar(10)",
                "alter table t add k int default 7; vacuum full t",
                "alter type mood rename value 'sad' to 'blue'",
                "alter type mood add value 'x'; insert into t (id, m) values (2, 'x'); alter type mood rename value 'x' to 'y'",
                "alter type mood add value 'x'; insert into t (id, m) values (2, 'x'); alter type mood rename value 'x' to 'y'; alter type mood add value 'x'",
                "alter table t add k int default 7; alter table t alter k drop default; SYNC; alter table t alter k type int using k + 1; alter table t alter k set not null",
                "alter table p alter v type text using upper(v)",
                "alter type mood rename value 'sad' to 'x'; insert into t (id, m) values (2, 'x'); alter type mood rename value 'x' to 'sad'",
                "alter table t rename v to x; alter table t rename n to v; alter table t rename x to n",
                "alter table t drop n; alter table t rename v to n",
                "alter table t replica identity full; insert into t values (2); alter table t drop constraint t_pkey; update t set id = id + 1; alter table t add primary key (id)",
                "truncate p1",
                "alter table t alter n type numeric(5,1) using n * 2; alter table t drop n",
                "create table p2 (like p including all); insert into p2 values (11); alter table p attach partition p2 for values from (10) to (20)",
                "create table p2 (like p including all); insert into p2 values (11); alter table p attach partition p2 for values from (10) to (20); delete from p2; vacuum p2",
                "create table p2 partition of p for values from (10) to (20); insert into p values (11); drop table p2",
                "alter table p detach partition p1",
                "create table u (code text primary key); insert into u values ('x'); drop table t; alter table u rename to t",
                "alter table t rename to x; alter table p rename to t; alter table x rename to p",
                "alter table t drop constraint t_pkey, add primary key (v); insert into t values (1, 'b')",
            })
    void whatCannotIsLoadedAfresh(String statements) throws IOException {
        run(statements, replication -> assertThat(replication.reloads()).isNotEmpty());
    }

    @Test
    void aLabelThatIsAddedAndRenamedWhileCaptureRunsIsNoticed() throws IOException {
        run("select 1", replication -> {
            try (Pipeline pipeline = replication.start()) {
                replication.source.run("update t set v = 'b'");
                pipeline.awaitCaughtUp(Replication.PATIENCE);
                replication.source.run("alter type mood add value 'x'", "update t set m = 'x'");
                await().until(() -> replication.replica.value("select m from t").equals("x"));
                assertThat(replication.reloads()).isEmpty();
                replication.source.run("alter type mood rename value 'x' to 'y'");
                pipeline.awaitCaughtUp(Replication.PATIENCE);
            }
            replication.assertEqual();
        });
    }

    @Test
    void aPartitionThatWasWrittenBeforeItWasAttachedIsFollowedAfterItsLoad() throws IOException {
        run("select 1", replication -> {
            try (Pipeline pipeline = replication.start()) {
                replication.source.run(
                        "create table p2 (like p including all); insert into p2 values (11); alter table p attach partition p2 for values from (10) to (20)");
                pipeline.awaitCaughtUp(Replication.PATIENCE);
                replication.source.run("insert into p values (12)");
                pipeline.awaitCaughtUp(Replication.PATIENCE);
            }
            replication.assertEqual();
        });
    }

    @Test
    void aPartitionThatWasFoundEmptyMayFillWhileCaptureIsBehind() throws IOException {
        run("select 1", replication -> {
            replication.source.run(
                    "insert into p values (2)",
                    "create table p2 (like p including all)",
                    "alter table p attach partition p2 for values from (10) to (20)");
            replication.logger = logger -> logger.source(context -> {
                SourceSession session = replication.source.source().build().open(context);
                return (SourceSession) Proxy.newProxyInstance(
                        getClass().getClassLoader(),
                        new Class<?>[] {SourceSession.class},
                        (self, method, arguments) -> {
                            Object result = method.invoke(session, arguments);
                            if (method.getName().equals("follow")) {
                                replication.source.run("insert into p values (11) on conflict do nothing");
                            }
                            return result;
                        });
            });
            replication.sync();

            assertThat(replication.reloads()).hasSize(replication.source.version() < 15 ? 1 : 0);
        });
    }

    @Test
    void aLargeTableStaysStaleLoudlyUntilItIsAskedFor() throws IOException {
        run("select 1", replication -> {
            replication.logger = logger -> logger.reloadLimit(1);
            replication.source.run(
                    "alter table t add r float8 default random()",
                    "insert into t values (2)",
                    "insert into p values (2)");

            assertThatThrownBy(replication::catchUp)
                    .hasMessageContainingAll("public.t is stale", "LoggerControl.of(directory).reload(\"public.t\")");
            assertThat(replication.replica.values("select (select count(*) from t) || ' ' || (select count(*) from p)"))
                    .containsExactly("1 2");
            LoggerControl.of(replication.directory).reload("public.t");
            replication.sync();
        });
    }

    @Test
    void targetsCanKeepTheRowsOfDroppedPartitions() throws IOException {
        run("insert into p values (2)", replication -> {
            replication.logger =
                    logger -> logger.register(CaptureRegistration.of("public.p").keepingDroppedPartitions());
            replication.source.run("insert into p values (3)", "drop table p1");
            replication.catchUp();

            assertThat(replication.replica.values("select id from p order by 1"))
                    .containsExactly("1", "2", "3");
        });
    }

    @Test
    void afterALostSlotReloadAllKeepsTheLogAndItsInstances() throws IOException {
        run("select 1", replication -> {
            await().untilAsserted(() -> {
                replication.source.close();
                assertThat(replication.source.slots()).isEmpty();
            });
            replication.source.run("delete from t; insert into p values (2)");
            assertThatThrownBy(replication::catchUp).hasMessageContaining("LoggerControl.of(directory).reloadAll()");

            LoggerControl.of(replication.directory).reloadAll();
            replication.sync();
            replication.source.run("insert into t values (5)");
            replication.sync();
        });
    }
}
