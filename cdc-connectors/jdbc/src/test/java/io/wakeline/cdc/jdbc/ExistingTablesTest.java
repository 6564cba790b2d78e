package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class ExistingTablesTest {
    private static final String DDL = """
            create table parent (id int generated always as identity primary key, code text unique, total numeric(8,2), twice numeric generated always as (total * 2) stored);
            create table child (id int primary key deferrable, parent int references parent on delete cascade);
            alter table child replica identity full;
            create table audit (id serial primary key);
            create function note() returns trigger language plpgsql as 'begin insert into public.audit default values; return null; end';
            create trigger note after insert on child for each row execute function note()""";

    private Replication replication;

    @BeforeEach
    void createBoth() throws IOException {
        replication = new Replication("");
        replication.source.run(
                DDL,
                "insert into parent (code, total) values ('a', 1), ('b', 2); insert into child values (1, 1), (2, 2)");
        replication.replica.run(DDL);
    }

    @AfterEach
    void close() throws IOException {
        replication.close();
    }

    @Test
    void constraintsTriggersAndIdentityColumnsDoNotFightTheStream() {
        replication.sync();
        replication.source.run(
                "update child set id = 3 - id",
                "update parent set code = 'x' where id = 1; update parent set code = 'a' where id = 2; update parent set code = 'b' where id = 1",
                "delete from parent where id = 1; insert into child values (5, 2)");
        replication.sync();
        replication.source.run("truncate parent cascade");
        replication.sync();
    }

    @Test
    void aRoleThatCannotTurnThemOffIsRefusedByName() {
        String role = "sink_" + replication.replica.name();
        replication.replica.run("create role " + role + " login; grant all on schema public to " + role
                + "; grant all on all tables in schema public to " + role);
        replication.sink = () -> JdbcSink.builder(replication.replica.url()).user(role);

        String[] said = {
            "\"public\".\"child\" would fire constraint child_parent_fkey, trigger note",
            "\"public\".\"parent\" would fire constraint child_parent_fkey",
            "session_replication_role"
        };
        assertThat(String.join("\n", replication.check())).contains(said);
        assertThatThrownBy(replication::catchUp).hasMessageContainingAll(said);
    }

    @Test
    void rowsFromElsewhereAreReplacedOnlyIfItIsToldTo() {
        replication.replica.run("insert into audit values (99)");
        assertThat(replication.check()).singleElement().asString().contains("public.audit of the target has rows");
        replication.logger = ChangeLogger.Builder::skipInitialLoad;
        assertThat(replication.check()).isEmpty();
        replication.logger = logger -> {};
        assertThatThrownBy(replication::catchUp)
                .hasMessageContaining("public.audit of the target has rows that this instance did not put there");
        assertThat(replication.replica.values("select id from audit")).containsExactly("99");

        replication.sink = () ->
                JdbcSink.builder(replication.replica.url()).user("postgres").replaceExistingRows();
        replication.sync();
    }

    @Test
    void aCheckFindsAMissingPrivilegeAndCreatesNothing() {
        replication.replica.run("create role guest login; revoke create on schema public from public");

        assertThat(JdbcSink.builder(replication.replica.url())
                        .user("guest")
                        .build()
                        .check())
                .singleElement()
                .asString()
                .contains("needs the privilege CREATE");
        assertThat(replication.sink.get().build().check()).isEmpty();
        assertThat(replication.replica.values("select 1 from pg_class where relname like 'wakeline%'"))
                .isEmpty();
    }

    @Test
    void twoTablesNeverLandInOneAndNoValueIsRounded() {
        replication.source.run("alter table parent drop twice");
        Supplier<JdbcSink.Builder> plain = replication.sink;
        replication.sink = () -> plain.get().mapTable("public.*", "all.rows");
        assertThat(replication.check()).hasSize(2).allMatch(problem -> problem.contains("already holds public.audit"));
        assertThatThrownBy(replication::catchUp).hasMessageContaining("already holds public.audit");

        replication.sink = plain;
        replication.replica.run("alter table parent drop twice, alter total type numeric(8,1)");
        replication.catchUp();
        replication.source.run("update parent set total = 1.25");
        assertThatThrownBy(replication::catchUp)
                .hasMessageContaining("numeric(8,1) cannot hold the value of column total")
                .hasMessageNotContaining("1.25");
    }

    @Test
    void anIdentityColumnOutsideTheKeyIsLeftAloneByUpdates() {
        String table = "create table coded (code text primary key, seq int generated always as identity, v text)";
        replication.replica.run(table);
        replication.source.run(table, "insert into coded (code) values ('a')");
        replication.sync();
        replication.source.run("update coded set v = 'x'");
        replication.sync();
    }

    @Test
    void aTypeThatWouldRoundUnseenIsRefused() {
        replication.source.run("create table spans (id int primary key, a numeric[], b text, c timestamp)");
        replication.replica.run("create table spans (id int primary key, a numeric(5,1)[], b numeric(5,1), c time)");

        assertThatThrownBy(replication::catchUp)
                .hasMessageContainingAll("Column a", "Column b", "Column c", "would alter values");
    }

    @Test
    void aTableOfTheUsersIsNeverDropped() {
        replication.source.run("insert into audit values (99)");
        replication.sync();
        replication.replica.run("comment on table audit is 'mine'");
        String newKey = "alter table audit drop constraint audit_pkey, add code serial primary key";
        replication.source.run(newKey);
        assertThatThrownBy(replication::catchUp).hasMessageContaining("Change it there too and empty it");

        replication.replica.run("truncate audit; " + newKey);
        replication.sync();
        assertThat(replication.replica.value("select obj_description('audit'::regclass)"))
                .isEqualTo("mine");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "alter code type citext                   | true  | code  | 2 citext 1",
                "alter code type varchar(9)               | false | code  | 2 text 1",
                "alter code type int using ascii(code)    | false | code  | 2 text 1",
                "alter id type bigint                     | false | id    | 1 bigint 1",
                "alter twice drop expression              | false | twice | 4 numeric 0",
            })
    void aColumnOfTheUsersIsAlteredInPlaceOrLeftIfItFits(
            String change, boolean onBothSides, String column, String expected) {
        Stream.of(replication.source, replication.replica).forEach(db -> db.run("create extension citext"));
        replication.sync();
        replication.source.run("alter table parent " + change, "update parent set total = 9");
        if (onBothSides) {
            replication.replica.run("alter table parent " + change);
        }
        replication.sync();

        assertThat(replication.replica.value(
                        "select concat_ws(' ', attnum, atttypid::regtype, (select count(*) from pg_index where indrelid = attrelid and attnum = any (indkey)))"
                                + " from pg_attribute where attrelid = 'parent'::regclass and attname = '" + column
                                + "'"))
                .isEqualTo(expected);
    }

    @Test
    void aColumnThatCannotBeAlteredStopsItByNameWithItsRowsStillThere() {
        replication.source.run("insert into audit values (99)");
        replication.sync();
        replication.replica.run("create view mine as select id from audit");
        replication.source.run("alter table audit alter id drop default, alter id type text");

        assertThatThrownBy(replication::catchUp)
                .hasMessageContainingAll("Column id of \"public\".\"audit\" has to become text", "view");
        assertThat(replication.replica.values("select id from mine")).contains("99");
        replication.replica.run("drop view mine");
        replication.sync();
    }

    @Test
    void aCheckFindsATableThatTheRoleMayNotWrite() {
        String role = "reader_" + replication.replica.name();
        replication.replica.run("create role " + role + " login; grant all on schema public to " + role
                + "; grant select, insert, update on audit to " + role);
        replication.sink = () -> JdbcSink.builder(replication.replica.url()).user(role);
        replication.instance = instance -> instance.include("public.audit");

        assertThat(replication.check()).singleElement().asString().contains("permission denied for table audit");
    }

    @Test
    void aSecondWriterFencesTheFirst() {
        try (Pipeline pipeline = replication.start()) {
            pipeline.awaitCaughtUp(Replication.PATIENCE);
            JdbcSink rival = replication.sink.get().build();
            rival.open(new SinkContext(pipeline.log().state().orElseThrow().id(), "replica", replication.directory));
            rival.close();
            replication.source.run("delete from audit");

            assertThatThrownBy(() -> pipeline.awaitCaughtUp(Replication.PATIENCE))
                    .hasMessageContaining("fenced this one");
            assertThat(replication.replica.values("select id from audit")).hasSize(2);
        }
    }
}
