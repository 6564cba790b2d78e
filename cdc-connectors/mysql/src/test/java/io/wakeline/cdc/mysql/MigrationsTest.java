package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.jdbc.Cutover;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.testing.Programs;
import io.wakeline.cdc.testkit.testing.Captured;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class MigrationsTest {
    private static final String TABLES =
            "create table t (id int primary key, v varchar(9), n int, e enum('a', 'b')); insert into t values (1, 'a', 1, 'a'), (2, null, null, 'b');"
                    + " create table other (id int primary key); insert into other values (1), (2)";

    private final Maria database = new Maria();

    @TempDir
    Path directory;

    @Test
    void whatCanBeSaidExactlyNeedsNoLoad() {
        Replica replica = new Replica(database, Replica.Target.POSTGRESQL, directory).after(TABLES);
        List<String> migrations = List.of(
                "alter table t add a int not null default -7, add b varchar(5) default 'it''s' after id, add c date default '2026-01-02' first",
                "alter table t add (d decimal(5,2) default 1.5, f bool not null, g text not null, h enum('x','y') not null, i datetime)",
                "alter table t add j bool default b'1' not null, add k datetime(6) default '2024-01-01 10:00:00.123456' not null, add l float default 1.1",
                "alter table t modify v varchar(300), modify n bigint comment 'drop, primary'",
                "alter table t change v `w``x` text, rename column n to m",
                "ALTER TABLE `t` /* drop id, */ DROP COLUMN a, /*!50100 DROP b, */ ALGORITHM = COPY -- add z int",
                "alter table t modify e enum('a', 'b', 'c'), alter m set default 5",
                "create index by_m on t (m); alter table t add unique key (id, m), drop index by_m",
                "alter table t add constraint fk foreign key (id) references other (id); alter table t drop foreign key fk",
                "set sql_mode = 'ANSI_QUOTES'; alter table \"t\" add \"q\" int default 1",
                " alter table t add if not exists r int, drop if exists nothing",
                "optimize table t; alter table t engine = InnoDB, comment 'x'; create table if not exists t (x int)",
                "create trigger tr before insert on t for each row set new.m = 9; create view w as select * from t; grant select on t to root@localhost",
                "create table fresh (id int primary key); insert into fresh values (1); create table made as select id from t",
                "truncate t");
        int id = 3;
        for (String migration : migrations) {
            replica.after(
                    "insert into other values (" + id + ")",
                    migration,
                    "set sql_mode = ''; insert into t (id) values (" + id++ + ")");
            assertThat(replica.reloads()).as(migration).isEmpty();
        }
    }

    @Test
    void anythingElseLoadsThatTableAlone() {
        Replica replica = new Replica(database, Replica.Target.POSTGRESQL, directory).after(TABLES);
        List<String> migrations = List.of(
                "alter table t add a varchar(36) default (uuid())",
                "alter table t add made timestamp not null default current_timestamp",
                "alter table t modify e enum('b', 'a')",
                "alter table t add c int default 1, alter c set default 2",
                "alter table t modify n varchar(20)",
                "set sql_mode = ''; alter table t modify v varchar(9) not null default ''",
                "alter table t change v n2 varchar(20), change n v varchar(20)",
                "alter table t convert to character set latin1",
                "alter table t drop primary key, add k serial, add primary key (k)",
                "update t set v = 'same'; alter ignore table t add unique (v)",
                "alter table t drop index v, add twice int as (id * 2) stored",
                "alter table t modify id bigint",
                "create table x like t; insert into x (id) values (100); rename table t to y, x to t; drop table y",
                "drop table t; create table t (id int primary key) partition by range (id) (partition a values less than (9), partition b values less than maxvalue); insert into t values (1)",
                "alter table t drop partition a",
                "create table _t_gho like t; insert into _t_gho values (5); rename table t to _t_del, _t_gho to t",
                "create or replace table t (id int primary key, z int)",
                "set sql_log_bin = 0; alter table t add unlogged int default 3; set sql_log_bin = 1",
                "set binlog_format = statement; update t set z = 1",
                "set binlog_format = statement; create view w as select * from t; update w set z = 2",
                "set binlog_format = statement; create temporary table t (id int); truncate t; drop temporary table t",
                "set binlog_format = statement; analyze delete from t limit 1",
                "set binlog_row_image = minimal; update t set z = 3");
        int id = 3;
        for (String migration : migrations) {
            int before = replica.reloads().size();
            replica.after(
                    "insert into t (id) values (" + id++ + ")", migration, "insert into t (id) values (" + id++ + ")");
            assertThat(replica.reloads().stream().skip(before))
                    .as(migration)
                    .contains("t")
                    .isSubsetOf(migration.contains("view") ? List.of("t", "other") : List.of("t"));
        }
    }

    @Test
    void aTableThatTradesRowsWithAPartitionIsLoadedAgain() {
        Replica replica = new Replica(database, Replica.Target.MARIADB, directory)
                .after(
                        "create table t (id int primary key); create table parts (id int primary key) partition by hash (id) partitions 1; insert into parts values (1)")
                .after("alter table parts exchange partition p0 with table t");

        assertThat(replica.rows("t", "id")).containsExactly("1");
    }

    @Test
    void aStatementIsNotTakenToHaveNoTriggerByAUserWhoCannotSeeThose() {
        database.run(
                TABLES,
                "create trigger audit after insert on other for each row insert into t (id) values (new.id)",
                "create user if not exists blind@localhost; grant select, replication slave, replication client on *.* to blind@localhost");
        Captured log =
                new Captured(directory, database.source().user("blind").build(), database.name() + ".t").catchUp();
        database.run("set binlog_format = statement; insert into other values (7)");

        assertThat(log.catchUp().lines()).last().asString().startsWith("load [][7 ");
    }

    @Test
    void aStatementOnAnotherTableIsNoMatter() {
        Replica replica = new Replica(database, Replica.Target.SQLITE, directory);
        replica.registrations = List.of(CaptureRegistration.of(database.name() + ".t"));

        assertThat(replica.after(TABLES)
                        .after(
                                "set binlog_format = statement; update other set id = id + 10; update other set id = length('t') where id = 11")
                        .reloads())
                .isEmpty();
    }

    @Test
    void theSwapOfPtOnlineSchemaChangeLeavesAnEqualReplica() {
        Programs.require("percona-toolkit", "pt-online-schema-change --version");
        Replica replica = new Replica(database, Replica.Target.POSTGRESQL, directory)
                .after(TABLES, "insert into t (id) select seq from seq_3_to_20000");
        try (Pipeline running = replica.start()) {
            Programs.Run tool = Programs.start(
                    directory,
                    List.of(
                            "pt-online-schema-change",
                            "--alter",
                            "add z int default 4",
                            "--execute",
                            "--recursion-method=none",
                            "--no-version-check",
                            "h=127.0.0.1,u=root,P=" + database.server().port() + ",D=" + database.name() + ",t=t"));
            for (int id = 1; tool.process().isAlive(); id++) {
                database.run("update t set n = " + id + " where id = " + id);
            }
            tool.succeed();
            running.awaitCaughtUp(Replica.PATIENCE);
        }

        assertThat(replica.after().rows("t", "distinct z")).containsExactly("4");
        assertThat(ChangeLog.open(replica.directory).state().orElseThrow().tables())
                .hasSize(2);
    }

    @Test
    void aCutoverSetsTheCountersOfAMariaDbTarget() {
        Replica replica = new Replica(database, Replica.Target.MARIADB, directory);
        String copy = database.name() + "_copy";
        database.run(
                "create database " + copy,
                "create table " + copy + ".t (id int primary key auto_increment, n int)",
                "create database " + copy + "2; create table " + copy + "2.unrelated (id int primary key)");
        replica.after(
                "create table t (id int primary key auto_increment, n int not null default 7); insert into t values (), (), (); delete from t where id = 3");

        Cutover cutover = Cutover.builder(replica.directory, database.source().build(), "replica", replica.sink())
                .logger(logger -> logger.register(database.name() + ".*"))
                .instance(instance -> {})
                .run();

        assertThat(cutover.isReady()).as("%s", cutover).isTrue();
        assertThat(cutover.lacking())
                .map(item -> item.replaceFirst(" on .*", ""))
                .containsExactly("NOT NULL for column n", "a default for column n");
        database.run("insert into " + copy + ".t values ()");
        assertThat(replica.rows("t", "id")).containsExactly("1", "2", "4");
    }
}
