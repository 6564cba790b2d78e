package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.jdbc.Cutover;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.spi.Inventory;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Moves a schema like that of a rental shop and a blog to another server, with default settings. */
@Tag("slow")
class MoveTest {
    private static final String SCHEMA = """
            set sql_mode = '';
            create table language (id tinyint unsigned auto_increment primary key, name char(20) not null, unique key name (name));
            create table film (
              id smallint unsigned auto_increment primary key, title varchar(128) not null, story text, made year,
              language_id tinyint unsigned not null, rate decimal(4,2) not null default 4.99, weight float default 1.5,
              rating enum('G', 'PG', 'it''s') default 'G', extras set('a', 'b'), doc json, runs time not null default '-01:00:00',
              flags bit(8) default b'101', code binary(3) default 'ab', note varchar(9) default 'a''b\\\\c', active bool not null default true,
              changed timestamp not null default current_timestamp on update current_timestamp,
              key by_title (title), key by_story (story(20), made), fulltext key words (story),
              constraint speaks foreign key (language_id) references language (id) on update cascade);
            create table posts (
              ID bigint unsigned auto_increment primary key, slug varchar(200) not null default '',
              published datetime not null default '0000-00-00 00:00:00', unique key slug (slug(191)));
            create table meta (
              post_id bigint unsigned not null default 0, n int not null auto_increment, primary key (post_id, n), key (n),
              constraint of_post foreign key (post_id) references posts (ID) on delete cascade);
            insert into language (name) values ('Welsh'), ('Gone'); delete from language where id = 2;
            insert into film (title, language_id, made, weight, doc, runs) values
              ('a', 1, 2006, 1.2345678, json_object('price', 19.90, 'big', 1e20), '838:59:59'), ('b', 1, 0, null, null, '10:00:00');
            insert into posts (slug, published) values ('dated', '2026-01-02 03:04:05'); insert into meta (post_id) values (1)""";

    private static final String MIGRATIONS = """
            alter table film modify rating enum('G', 'PG', 'it''s', 'R') default 'PG', modify title varchar(200) null;
            alter table film add stock int not null default 3, alter rate set default 1.5;
            insert into film (title, language_id, rating) values (null, 1, 'R')""";

    @TempDir
    Path directory;

    private static TestMariaDb server(String version) {
        return version.equals("MariaDB") ? TestMariaDb.shared() : TestMariaDb.sharedMySql(version);
    }

    private static Cutover cutOver(Replica replica) {
        Cutover cutover = Cutover.builder(
                        replica.directory, replica.source.source().build(), "replica", replica.sink())
                .logger(logger -> logger.register(replica.source.name() + ".*"))
                .instance(replica.instance)
                .run();
        assertThat(cutover.isReady()).as("%s", cutover).isTrue();
        return cutover;
    }

    @ParameterizedTest
    @ValueSource(strings = {"MariaDB", "8.4"})
    void theInventorySaysWhenItsUserCannotSeeTriggersAndRoutines(String kind) {
        Maria source = Maria.on(kind);
        String user = source.name();
        source.run(
                "create table t (id int primary key); create trigger t1 before insert on t for each row set new.id = 1; create procedure p1() select 1",
                "create user " + user + " identified by 'a'; grant process on *.* to " + user,
                "grant select on " + source.name() + ".* to " + user);
        Supplier<Stream<String>> items =
                () -> MySqlSource.builder(source.url().replaceFirst("\\?.*", ""))
                        .user(user)
                        .password("a")
                        .build()
                        .inventory()
                        .items()
                        .stream()
                        .map(Inventory.Item::description);
        assertThat(items.get()).anyMatch(item -> item.contains("GRANT TRIGGER, EXECUTE"));

        source.run("grant trigger, execute on " + source.name() + ".* to " + user);
        assertThat(items.get())
                .noneMatch(item -> item.contains("GRANT"))
                .anyMatch(item -> item.startsWith("trigger t1"))
                .anyMatch(item -> item.startsWith("procedure"));
    }

    @ParameterizedTest
    @CsvSource({"MariaDB, PostgreSQL", "8.4, PostgreSQL", "MariaDB, MariaDB", "8.4, 8.4"})
    void theNewTablesTakeOverWithTheirDeclarationsAndKeys(String from, String to) {
        Maria source = new Maria(server(from));
        boolean postgres = to.equals("PostgreSQL");
        Replica replica = postgres
                ? new Replica(source, Replica.Target.POSTGRESQL, directory)
                : new Replica(source, new Maria(server(to)).url(), directory);
        replica.after(SCHEMA).after(MIGRATIONS);
        assertThat(replica.reloads()).isEmpty();

        List<String> statements = cutOver(replica).statements();
        assertThat(statements).filteredOn(sql -> sql.contains("UNIQUE")).hasSize(2);
        assertThat(statements).filteredOn(sql -> sql.contains("FOREIGN")).hasSize(2);
        Queries.run(replica.url, statements.toArray(String[]::new));
        Cutover again = cutOver(replica);
        assertThat(again.statements()).isEmpty();
        assertThat(again.lacking())
                .map(item -> item.replaceFirst(" on .*", ""))
                .containsExactlyInAnyOrderElementsOf(
                        postgres
                                ? List.of(
                                        "index words", "a default for column published", "ON UPDATE for column changed")
                                : List.of("ON UPDATE for column changed"));

        String copy = source.name() + "_copy.";
        Queries.run(
                replica.url,
                "insert into " + copy + "language (name) values ('New')",
                "insert into " + copy + "film (language_id) values (3)",
                "insert into " + copy + "posts (slug, published) values ('new', '2026-01-01')",
                "delete from " + copy + "posts where slug = 'dated'");
        assertThat(replica.rows(
                        "film where id = 4 and changed is not null",
                        "rate, rating, runs, flags + 0, note, active, stock, "
                                + (postgres ? "encode(code, 'hex')" : "hex(code)")))
                .containsExactly("1.50|PG|-01:00:00|5|a'b\\c|1|3|616200");
        assertThat(replica.rows("posts", "*")).singleElement().asString().startsWith("2|new|");
        assertThat(replica.rows("meta", "n")).isEmpty();
        for (String refused : List.of(
                "language (name) values (null)",
                "language (name) values ('Welsh')",
                "film (language_id) values (9)",
                "film (language_id, rating) values (1, 'X')")) {
            assertThatThrownBy(() -> Queries.run(replica.url, "insert into " + copy + refused), refused)
                    .hasCauseInstanceOf(SQLException.class);
        }
        if (postgres) {
            assertThat(replica.rows("film where id = 1", "doc ->> 'price', pg_typeof(runs)"))
                    .containsExactly("19.90|interval");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void aColumnMayBecomeAnEnumOrJsonAndCeaseToBeOne(Replica.Target target) {
        Replica replica = new Replica(new Maria(), target, directory)
                .after(
                        "create table t (id int auto_increment primary key, a varchar(9) not null default 'x', b json default '{}', c enum('x', 'y') default 'x', d varchar(9) default 'none');"
                                + " insert into t values (1, 'y', '[1]', 'y', '7')")
                .after(
                        "alter table t modify id bigint unsigned auto_increment, modify a enum('x', 'y') not null default 'x', modify b text, modify c enum('z', 'y'), modify d int default 1",
                        "insert into t values (2, 'x', 'no json', 'z', 2)")
                .after(
                        "alter table t modify c enum('z', 'y', '😀'), modify a text",
                        "insert into t values (3, 'free', null, '😀', 3)");
        assertThat(replica.rows("t", "id, a, c, d")).containsExactly("1|y|y|7", "2|x|z|2", "3|free|😀|3");
        cutOver(replica);
    }

    @Test
    void aZeroDateStopsUntilAMapMakesItNull() {
        Replica replica = new Replica(new Maria(), Replica.Target.POSTGRESQL, directory)
                .after(
                        "set sql_mode = ''; create table t (id int primary key, at datetime not null default 0, day date); insert into t values (1, now(), null)");
        assertThatThrownBy(() -> replica.after("set sql_mode = ''; insert into t values (2, 0, 0)"))
                .hasMessageContainingAll("column at", ".zeroDatesAsNull()");

        replica.instance = instance -> instance.map(ExtractionMap.of("*.*").zeroDatesAsNull());
        assertThat(replica.after().rows("t where at is null and day is null", "id"))
                .containsExactly("2");
        assertThatThrownBy(() -> replica.after("set sql_mode = ''; update t set day = '2020-00-00'"))
                .hasMessageContainingAll("column day", "as text");
    }

    @Test
    void aTableOfTheUsersTakesUuidsCharsAndFlagsAndStaysAsItIs() {
        Replica replica = new Replica(new Maria(), Replica.Target.POSTGRESQL, directory);
        String copy = replica.source.name() + "_copy";
        Queries.run(
                replica.url,
                "create schema " + copy + "; set search_path = " + copy
                        + "; create table t (id uuid primary key, name char(20), active boolean, doc jsonb, runs time); create table bag (id uuid)");
        replica.after(
                        "create table t (id binary(16) primary key, name char(20) not null, active bool default 1, doc json, runs time); create table bag (id binary(16))",
                        "insert into t select unhex(lpad(seq, 32, '0')), 'Welsh', 1, '{\"b\":1e2,\"a\":[]}', '10:00' from seq_1_to_30; insert into bag select id from t")
                .after(
                        "update t set active = 0; delete from t where id > unhex(lpad(1, 32, '0')); delete from bag limit 9");
        assertThat(replica.rows("t", "id, name::text, active"))
                .containsExactly("00000000-0000-0000-0000-000000000001|Welsh|f");
        Queries.run(replica.url, "insert into " + copy + ".t (id) values (gen_random_uuid())");
        assertThatThrownBy(() -> replica.after("update t set runs = '25:00'"))
                .hasMessageContainingAll("column runs", "the type interval");
    }

    @Test
    void theAdviceForANulHelps() {
        Replica replica = new Replica(new Maria(), Replica.Target.POSTGRESQL, directory)
                .after("create table t (id int primary key, note varchar(9))");
        assertThatThrownBy(() -> replica.after("insert into t values (1, 'a\\0\\\\b')"))
                .hasMessageContainingAll("column note", "NUL", "bytea")
                .hasMessageNotContaining("asText");
        Queries.run(
                replica.url,
                "alter table " + replica.source.name()
                        + "_copy.t alter note type bytea using convert_to(note, 'UTF8')");
        assertThat(replica.after().rows("t", "encode(note, 'hex')")).containsExactly("61005c62");
    }

    @ParameterizedTest
    @ValueSource(strings = {"8.0", "8.4", "9.6"})
    void theSameTablesInMySqlGetEqualRowsOrAStop(String version) {
        Maria source = new Maria(server(version));
        Replica replica = new Replica(source, source.url().replace("jdbc:mariadb:", "jdbc:mysql:"), directory);
        String copy = source.name() + "_copy";
        source.run(
                "create table t (doc json, n int, flags bit(8), wide bit(64), made year, f float, d double(6,2), c char(5))",
                "create database " + copy + "; create table " + copy + ".t like t");
        replica.after(
                        "insert into t values ('{\"a\": 1, \"b\": [0.5, 1e100]}', 1, 5, 18446744073709551615, 0, 1.2345678, 1.14, 'a'), ('\"a\"', 1, 0, 49, 2024, 0, 0, '')")
                .after("update t set n = 2");
        assertThat(source.rows("select n, wide + 0 from " + copy + ".t order by 2"))
                .containsExactly("2|49", "2|18446744073709551615");
        assertThatThrownBy(() -> replica.after("update t set doc = json_object('price', 19.90)"))
                .hasMessageContainingAll("column doc", "longtext");
    }

    @Test
    void aCascadeComparesAsTheSourceDoesWhateverTheTargetsCollation() {
        String tables =
                "create table parent (code varchar(9) collate %1$s primary key); create table child (id int primary key, code varchar(9) collate %1$s,"
                        + " foreign key (code) references parent (code) on delete cascade)";
        Replica turkish = new Replica(new Maria(), Replica.Target.POSTGRESQL, directory.resolve("turkish"));
        String copy = turkish.source.name() + "_copy";
        Queries.run(
                turkish.url,
                "create schema " + copy + "; create table " + copy
                        + ".child (id int primary key, code text collate \"tr-x-icu\")");
        turkish.after(
                        tables.formatted("utf8mb4_general_ci"),
                        "insert into parent values ('id'), ('x'); insert into child values (1, 'ID'), (2, 'x')")
                .after("delete from parent where code = 'id'");
        assertThat(turkish.rows("child", "id")).containsExactly("2");
        assertThat(turkish.reloads()).isEmpty();

        Replica lenient = new Replica(new Maria(), Replica.Target.MARIADB, directory.resolve("lenient"));
        copy = lenient.source.name() + "_copy";
        lenient.source.run("create database " + copy + "; create table " + copy
                + ".child (id int primary key, code varchar(9) collate utf8mb4_general_ci)");
        lenient.after(
                        tables.formatted("utf8mb4_nopad_bin"),
                        "insert into parent values ('a'), ('A'); insert into child values (1, 'a'), (2, 'A')")
                .after("delete from parent where code = 'a'");
        assertThat(lenient.rows("child", "id")).containsExactly("2");
    }
}
