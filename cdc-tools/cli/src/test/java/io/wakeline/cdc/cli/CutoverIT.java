package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.testing.Manual;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the manual's migration under pgbench. pg_dump refuses a server newer than itself, so this one is the system's own. */
@Tag("slow")
class CutoverIT extends CommandFixture {
    /** The server refuses to run as root. */
    private static final String TOOLS = """
            PATH=$(ls -d /usr/lib/postgresql/*/bin | sort -V | tail -1):$PATH
            as_user=$([ $(id -u) != 0 ] || echo unshare -U)
            """;

    private final int port = Programs.freePort();

    private Programs.Run runbook(String script) {
        return start(List.of(
                "env",
                "PGHOST=127.0.0.1",
                "PGPORT=" + port,
                "PGUSER=postgres",
                "sh",
                "-ec",
                "cd \"$0\"\n" + TOOLS
                        + script.replaceAll("(?m)(?<=^|exec )cdc ", "\"\\$1\" -XX:TieredStopAtLevel=1 -jar \"\\$2\" "),
                folder.toString(),
                Programs.JAVA,
                System.getProperty("cdc.jar")));
    }

    @Test
    void theManualsRunbookUnderTraffic() throws IOException {
        Programs.require("postgresql-postgis", "ls /usr/share/postgresql/*/extension/postgis.control");
        runbook(
                        "$as_user initdb -N -A trust -U postgres -E UTF8 --locale=C -D pg; $as_user pg_ctl -D pg -l log -w start -o '-h 127.0.0.1 -k \"\" -c wal_level=logical -c fsync=off'")
                .succeed();
        try {
            migrate();
        } finally {
            runbook("$as_user pg_ctl -D pg -m immediate stop").succeed();
        }
    }

    @Test
    void theManualsMoveFromMySqlUnderWrites() throws IOException {
        Programs.require("postgresql-client", "psql --version");
        TestMariaDb server = TestMariaDb.sharedMySql("8.4");
        String name = server.newDatabase();
        String old = server.url(name) + "&allowMultiQueries=true";
        Queries.run(old, """
                set sql_mode = '';
                create table users (id int auto_increment primary key, login varchar(60) not null unique, role enum('reader', 'author') not null default 'reader');
                create table posts (id bigint unsigned auto_increment primary key, author int not null, doc json,
                  published datetime not null default '0000-00-00 00:00:00', foreign key (author) references users (id));
                insert into users (login) values ('first')""");
        Files.writeString(
                folder.resolve("cdc.yaml"),
                block("yaml", "migration", 1)
                        .replace("old:3306", "127.0.0.1:" + server.port())
                        .replace("jdbc:postgresql://new:5432/shop", db.url())
                        .replace("shop", name)
                        .replaceFirst("user: cdc", "user: root")
                        .replace("user: cdc", "user: postgres")
                        .replaceAll("(?m)^ *password:.*", ""));
        UnaryOperator<String> here =
                step -> step.replace("\"$NEW\"", "postgresql://postgres@127.0.0.1:" + db.port() + "/" + db.name());
        Runnable write = () -> Queries.run(
                old,
                "set sql_mode = ''; insert into users (login) values (uuid()); insert into posts (author, doc) values (last_insert_id(), json_object('price', 19.90));"
                        + " update users set role = 'author' where id = 1");

        shell(block("sh", "migration", 4).lines().findFirst().orElseThrow()).succeed();
        Programs.Run pipeline = shell("exec "
                + block("sh", "migration", 4).lines().skip(1).findFirst().orElseThrow());
        await().atMost(PATIENCE).ignoreExceptions().until(() -> {
            write.run();
            return Integer.parseInt(db.value("select count(*) from posts")) > 20;
        });
        Programs.Run early = shell(block("sh", "migration", 5));
        await().atMost(PATIENCE).until(() -> {
            write.run();
            return !early.process().isAlive();
        });
        assertThat(early.status()).isOne();
        shell(block("sh", "migration", 5)).succeed();
        pipeline.process().destroy();
        pipeline.status();
        shell(here.apply(block("sh", "migration", 6))).succeed();

        long posts =
                Long.parseLong(Queries.rows(old, "select max(id) from posts").get(0));
        assertThat(db.value("select count(*) from posts where published is null and doc ->> 'price' = '19.90'"))
                .isEqualTo(Long.toString(posts));
        assertThat(db.value("insert into posts (author) values (1) returning id"))
                .isEqualTo(Long.toString(posts + 1));
        assertThat(db.value("insert into users (login) values ('new') returning role"))
                .isEqualTo("reader");
        assertThatThrownBy(() -> db.run("insert into users (login) values ('first')"))
                .hasMessageContaining("unique");
        assertThatThrownBy(() -> db.run("insert into posts (author) values (-1)"))
                .hasMessageContaining("foreign key");
    }

    private void migrate() throws IOException {
        runbook("createdb old; createdb new; pgbench -i -q --foreign-keys old").succeed();
        TestDatabase source = new TestDatabase(port, "old");
        TestDatabase target = new TestDatabase(port, "new");
        source.run(
                "alter table pgbench_history add hid bigint generated always as identity primary key",
                "create extension postgis; create table place (id serial primary key, at geometry(Point, 4326)); create index on place using gist (at)",
                "insert into place (at) values (st_point(1.5, 2)); create materialized view balance as select sum(bbalance) from pgbench_branches");
        List<String> steps = Manual.blocks("sh", "docs/migration.md").stream()
                .map(step -> step.replace("\"$OLD\"", "old").replace("\"$NEW\"", "new"))
                .toList();
        Files.writeString(
                folder.resolve("cdc.yaml"),
                Manual.blocks("yaml", "docs/migration.md")
                        .get(0)
                        .replace("jdbc:postgresql://old:5432/shop", source.url())
                        .replace("jdbc:postgresql://new:5432/shop", target.url())
                        .replace("user: cdc", "user: postgres")
                        .replaceAll("(?m)^ *password:.*", ""));

        Programs.Run traffic = runbook("exec pgbench -n -c 2 -R 100 -T 600 old");
        runbook(steps.get(0)).succeed();
        Programs.Run pipeline = runbook("exec " + steps.get(1));
        await().atMost(PATIENCE)
                .until(() -> Integer.parseInt(target.value("select count(*) from pgbench_history")) > 0
                        && target.value("select count(*) from pgbench_accounts").equals("100000"));
        Programs.Run early = runbook(steps.get(2));
        assertThat(early.status()).isOne();
        assertThat(early.out()).contains("written to during the cutover", "is not ready");

        traffic.kill();
        await().until(() -> source.values("select 1 from pg_stat_activity where application_name = 'pgbench'")
                .isEmpty());
        assertThat(runbook(steps.get(2)).succeed().out().lines().filter(line -> line.startsWith("new lacks ")))
                .singleElement()
                .asString()
                .contains("REFRESH MATERIALIZED VIEW public.balance");
        pipeline.process().destroy();
        pipeline.status();
        runbook(steps.get(3)).succeed();

        runbook("pgbench -n -t 20 new").succeed();
        assertThat(target.value("insert into place (at) values (st_point(0, 0)) returning id"))
                .isEqualTo("2");
        assertThat(target.value("select st_astext(at) from place where id = 1")).isEqualTo("POINT(1.5 2)");
        assertThat(target.value(
                        "select sum(delta) = (select sum(abalance) from pgbench_accounts) from pgbench_history"))
                .isEqualTo("t");
        assertThat(source.values("select slot_name from pg_replication_slots")).isEmpty();
    }
}
