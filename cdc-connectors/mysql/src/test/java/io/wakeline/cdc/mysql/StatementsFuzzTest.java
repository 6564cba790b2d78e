package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.testing.Fuzzer;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatementsFuzzTest {
    private static final long STRICT = 1 << 22;
    private static final List<Long> MODES = List.of(STRICT, 0L, STRICT | 1 << 2, STRICT | 1 << 20);
    private static final TableSpec TABLE =
            table("id int", "v varchar(9)", "n decimal(5,2)", "e enum('a','b')", "d datetime(3)", "x text");

    @Test
    @Tag("slow")
    void anyStatementIsFollowedOrMakesItsTablesStale(@TempDir Path folder) throws Exception {
        Fuzzer.run(
                Target.class,
                folder,
                60_000,
                Fuzzer.texts(
                        "alter table t add a int not null default -7, add b varchar(9) default '" + Fuzzer.VALUE
                                + "' after id",
                        "alter table t add (f decimal(5,2) default 1.5, g bool not null, h enum('x',x'61') not null, i set('a') default '')",
                        "alter table t add j tinyint unsigned default b'1', add k datetime(6) default '2024-01-01 10:00:00.123456' first",
                        "alter table t add l float default 1.1, add m date default '2026-01-02', add o double default '1e3'",
                        "alter table db.t modify v varchar(300) character set utf8mb4 collate utf8mb4_bin comment 'it''s\\n', rename column n to m",
                        "ALTER ONLINE TABLE `t` /* a */ DROP COLUMN x, /*!50100 DROP IF EXISTS b, */ /*M!100100 ALGORITHM = COPY */ -- c",
                        "alter table t change e `w``x` enum('a','b','c'), alter n set default 5, add unique key (id, v), engine = InnoDB",
                        "alter table t add constraint c foreign key (id) references p (id) on delete cascade, drop foreign key k # c",
                        "set statement a=1 for alter ignore table t exchange partition p with table u, rename to \"w\", charset = latin1",
                        "create or replace table t (id int); create table if not exists t like u",
                        "rename table t wait 1 to u, db.u to t",
                        "drop table if exists t, u",
                        "drop index `PRIMARY` on t",
                        "truncate table t",
                        "update t set v = '" + Fuzzer.VALUE + "'"),
                " add ",
                " modify ",
                " change ",
                " drop ",
                " default ",
                " not null",
                " after ",
                " enum",
                " set",
                " decimal",
                " year",
                " bit",
                " json",
                " timestamp",
                " auto_increment",
                "e999999999",
                "999999999",
                "()",
                "''",
                "``");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "add a enum not null",
                "add a int default 1.5e999999999",
                "add a decimal default '1e-999999999'",
                "add a decimal(9,999999999) default 1",
                "add a int(5,2) default 1"
            })
    void aColumnThatNoServerAcceptsIsNotFollowed(String clause) {
        assertThat(new Followed(TABLE, new Query("db", "alter table t " + clause, STRICT, false, true), Flavor.MARIADB)
                        .isExact())
                .isFalse();
    }

    private static TableSpec table(String... columns) {
        TableName name = new TableName("db", "t");
        List<ColumnSpec> specs = Stream.of(columns)
                .map(column -> new Tokens(Query.printed(column)))
                .map(tokens ->
                        ColumnSpec.of(tokens.name(), TypeParser.read(tokens).in("utf8mb4"), true, ""))
                .toList();
        return new TableSpec(name, specs, List.of("id"), List.of(), "utf8mb4", 0).succeeding(TableSpec.none(name));
    }

    /** The input's length chooses the server and its {@code sql_mode}. */
    public static final class Target {
        private Target() {}

        public static void fuzzerTestOneInput(byte[] input) {
            Query query =
                    new Query("db", new String(input, UTF_8), MODES.get(input.length % MODES.size()), false, true);
            Flavor flavor = input.length / MODES.size() % 2 == 0 ? Flavor.MARIADB : Flavor.MYSQL;
            Followed followed;
            try {
                followed = new Followed(TABLE, query, flavor);
            } catch (WakelineException refusal) {
                // As for a default that is too large for its column, which no server accepts.
                Fuzzer.requireNoValue(refusal);
                return;
            }
            if (followed.isExact()) {
                followed.backfill.forEach(
                        cell -> assertThat(cell.hasValue() ? cell.asText() : "").hasSizeLessThan(10_000));
            }
            // A mutation may have made a name of the value.
            if (!Statements.namesIn(new Tokens(query.of(flavor))).toString().contains(Fuzzer.VALUE)) {
                assertThat(followed.doubts.toString()).doesNotContain(Fuzzer.VALUE);
            }
        }
    }
}
