package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testkit.testing.Captured;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Histories that replication is known to get wrong. */
class CasesTest {
    private final Maria database = new Maria();

    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void theReplicaEndsEqualWithNoLoad(Replica.Target target) {
        Replica replica = new Replica(database, target, directory).after("""
                        create table swaps (id int primary key, email varchar(9) unique, big longtext);
                        insert into swaps values (1, 'a', repeat('x', 100000)), (2, 'b', ''), (3, 'c', '');
                        create table keyless (a int, b text, c json, d float);
                        insert into keyless values (1, null, '{"k": 1}', 0.1), (1, null, '{"k": 1}', 0.1), (1, null, '{"k": 1}', 0.1), (2, 'x', null, null);
                        create table `Order ``Items``; --` (`select` int primary key, `a$1` text, `a#1` text, `1x` text, `名前` text, a text);
                        insert into `Order ``Items``; --` values (1, '', ' ', 'line\\nbreak\\ttab\\\\', '😀 山', '''); drop table t; --');
                        create table parts (id int, day date, primary key (id, day)) partition by range (year(day)) (partition old values less than (2026), partition now values less than (2027));
                        insert into parts values (1, '2025-06-01'), (2, '2026-06-01');
                        create table counted (id int primary key auto_increment, n int, twice int as (n * 2) stored); insert into counted (n) values (1)""").after("""
                        begin; update swaps set id = 0 where id = 1; update swaps set id = 1 where id = 2; update swaps set id = 2 where id = 0;
                        delete from swaps where id = 3; insert into swaps values (3, 'back', null); commit;
                        update swaps set id = id + 1 order by id desc; insert into swaps values (9, 'a', '') on duplicate key update email = 'z'; replace into swaps values (10, 'b', '');
                        delete from keyless where a = 1 limit 1; update keyless set b = 'one of two' where a = 1 limit 1;
                        insert into `Order ``Items``; --` select 2, `a$1`, `a#1`, `1x`, `名前`, a from `Order ``Items``; --`; alter table `Order ``Items``; --` add `;` int default 1;
                        update parts set day = '2026-02-02' where id = 1; alter table parts add partition (partition next values less than (2028)); insert into parts values (3, '2027-03-03');
                        insert into counted (n) values (2); update counted set n = 50 where id = 1""");

        assertThat(replica.reloads()).isEmpty();
    }

    @Test
    void theTransactionThatWritesFirstMayCommitLastAfterARestart() throws SQLException {
        database.run("create table t (id int primary key)");
        Captured log = database.capture(directory, "t");
        try (Connection first = database.connect()) {
            first.setAutoCommit(false);
            Sql.execute(first, "insert into t values (1)");
            log.catchUp();
            database.run("insert into t values (2)");
            log.catchUp();
            first.commit();
        }

        assertThat(log.catchUp().lines()).containsExactly("insert [][2]", "insert [][1]");
    }

    @Test
    void aUserWithoutTheRightToATableIsToldWhatToGrant() {
        database.run(
                "create table t (id int primary key, secret text); create user if not exists partial@localhost",
                "grant replication slave, replication client on *.* to partial@localhost; grant select (id) on t to partial@localhost");

        assertThatThrownBy(new Captured(
                        directory, database.source().user("partial").build(), database.name() + ".t")::catchUp)
                .hasMessageContaining("GRANT SELECT ON `" + database.name() + "`.`t`");
    }
}
