package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Values that change, or are printed differently, with nothing in the stream to say so. */
@Tag("slow")
class ExactValuesTest {
    private static void replicate(String options, String setUp, String... steps) throws IOException {
        try (Replication replication = new Replication(options)) {
            replication.source.run(setUp);
            replication.sync();
            for (String step : steps) {
                replication.source.run(step.split("; "));
                replication.sync();
            }
            Comparison result = replication.compare();
            assertThat(result.differences()).isEmpty();
            assertThat(result.notCompared()).doesNotContainKey(TableName.parse("public.t"));
        }
    }

    @Test
    void aGeneratedColumnOverAnEnumFollowsItsLabels() throws IOException {
        replicate(
                "",
                "create type \"Risk's\" as enum ('low', 'it''s high'); create table t (id int primary key, a \"Risk's\", b \"Risk's\", worst \"Risk's\" generated always as (greatest(a, b)) stored, leads bool generated always as (a > b) stored);"
                        + "create table u (a \"Risk's\" primary key, high bool generated always as (a > 'low') stored); insert into t values (1, 'it''s high', 'low'); insert into u values ('low')",
                "alter type \"Risk's\" add value 'medium' after 'low'; insert into t values (2, 'medium', 'it''s high'); insert into u values ('medium')",
                "alter type \"Risk's\" rename value 'medium' to 'a bit'",
                "alter table t drop worst, drop leads",
                "alter type \"Risk's\" add value 'dire'; insert into t values (3, 'dire')");
    }

    @Test
    void aLabelThatIsAddedAndUsedWhileThePipelineRuns() throws IOException {
        try (Replication replication = new Replication("")) {
            replication.source.run(
                    "create type mood as enum ('sad'); create table t (id int primary key, m mood, low bool generated always as (m = 'sad') stored)");
            try (Pipeline pipeline = replication.start()) {
                pipeline.awaitCaughtUp(Replication.PATIENCE);
                replication.source.run("alter type mood add value 'meh'", "insert into t values (1, 'meh')");
                pipeline.awaitCaughtUp(Replication.PATIENCE);
            }
            replication.assertEqual();
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "tsvector | to_tsvector('simple', j)       | false",
                "text     | lower(j collate \"default\")   | false",
                "text     | upper(chr(k))                  | false",
                "text     | lower(j)                       | true",
                "text     | textcat(k::text, '-x')         | true",
                "int      | k * 2                          | true",
            })
    void whatGoesByTheDatabasesCollationIsNotComputedInAnother(String type, String expression, boolean computed)
            throws IOException {
        try (Replication replication = new Replication("template template0 locale 'C.UTF-8'")) {
            assumeTrue(replication.source.version() < 18, "the server sends stored columns");
            replication.replica.run("create collation like_the_source (locale = 'C.UTF-8')");
            replication.source.run("create table t (k int primary key, j text, g " + type + " generated always as ("
                    + expression + ") stored); insert into t values (233, 'ÉA')");
            replication.catchUp();

            Comparison result = replication.compare();
            assertThat(result.differences()).isEmpty();
            assertThat(result.isEqual()).isEqualTo(computed);
        }
    }

    @Test
    void aLoadLeavesAGeneratedColumnAndItsInputsAloneIfTheyHaveNotChanged() throws IOException {
        try (Replication replication = new Replication("")) {
            assumeTrue(replication.source.version() < 18, "the server sends stored columns");
            replication.source.run(
                    "create type mood as enum ('sad'); create table t (id int primary key, m mood, j text collate \"und-x-icu\", "
                            + "g text generated always as (case when m = 'sad' then upper(j) end) stored, n int); insert into t values (1, 'sad', 'é')");
            replication.sync();
            replication.replica.run("create unique index mine on t (g); create view v as select m, j from t");
            replication.source.run("alter table t alter n type text");
            replication.sync();

            assertThat(replication.reloads()).hasSize(1);
            replication.source.run("alter type mood add value 'meh'");
            replication.sync();

            replication.source.run(
                    "alter table t drop g; alter type mood rename to old; create type mood as enum ('sad'); alter table t alter m type mood using 'sad', "
                            + "add g text generated always as (case when m = 'sad' then upper(j) end) stored");
            assertThatThrownBy(replication::catchUp).hasMessageContainingAll("Column m of", "view v");

            replication.replica.run(
                    "drop view v; alter table t alter g set not null, add constraint loud check (g = upper(g)), add constraint one unique (id, g)");
            replication.sync();
            assertThat(replication.replica.value(
                            "select attnotnull from pg_attribute where attrelid = 't'::regclass and attname = 'g'"))
                    .isEqualTo("t");
            replication.replica.run("drop index mine; alter table t drop constraint loud, drop constraint one");
        }
    }

    @Test
    void constraintsStayWithAColumnWhoseNameAnotherTakes() throws IOException {
        try (Replication replication = new Replication("")) {
            String table = "create table t (id int primary key, a int not null, b int unique)";
            replication.replica.run(table);
            replication.source.run(table, "insert into t values (1, 2, 3)");
            replication.sync();
            replication.source.run(
                    "alter table t rename b to c; alter table t rename a to b; alter table t add a float");
            replication.sync();

            assertThat(
                            replication.replica.values(
                                    "select attname from pg_attribute where attrelid = 't'::regclass and attnum > 1 and attnotnull"))
                    .containsExactly("b");

            replication.source.run("alter table t add wide int8; update t set wide = id");
            replication.sync();
            replication.source.run(
                    "alter table t rename id to narrow; alter table t rename wide to id; alter table t drop constraint t_pkey, add primary key (id)");
            replication.sync();
        }
    }

    @Test
    void aGeneratedColumnOverTextHasItsCollation() throws IOException {
        replicate(
                "",
                "create table t (id int primary key, a text collate \"und-x-icu\", first bool generated always as (a < 'B') stored, loud text generated always as (upper(a)) stored); insert into t values (1, 'aé')",
                "alter table t add b text collate \"und-x-icu\" default 'ü'",
                "alter table t add louder text generated always as (upper(b)) stored");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "''                                     | a citext, g bool generated always as (a = 'X') stored",
                "''                                     | a int, g oid generated always as (tableoid) stored",
                "encoding 'LATIN1' template template0   | a text, g int generated always as (octet_length(a)) stored",
                "encoding 'LATIN1' template template0   | a jsonb, g int generated always as (octet_length(a ->> 'x')) stored",
            })
    void aGeneratedColumnThatCouldDifferIsLeftOutAndCompareSaysSo(String options, String columns) throws IOException {
        try (Replication replication = new Replication(options)) {
            assumeTrue(replication.source.version() < 18, "the server sends stored columns");
            replication.source.run("create extension citext; create table t (id int primary key, " + columns + ")");
            replication.catchUp();

            assertThat(replication.compare().notCompared().values())
                    .singleElement()
                    .asString()
                    .contains("lacks its column g");
        }
    }

    @Test
    void aGeneratedColumnIsNotComputedFromColumnsThatAMapHasSwapped() throws IOException {
        try (Replication replication = new Replication("")) {
            assumeTrue(replication.source.version() < 18, "the server sends stored columns");
            replication.source.run(
                    "create table t (a int primary key, b int, g int generated always as (a - b) stored); insert into t values (5, 1)");
            replication.instance = instance ->
                    instance.map(ExtractionMap.of("public.t").rename("a", "b").rename("b", "a"));
            replication.catchUp();

            assertThat(replication.replica.values("select to_jsonb(t) from t")).containsExactly("{\"a\": 1, \"b\": 5}");
        }
    }

    @Test
    void aCompositesAttributeThatCameAndWent() throws IOException {
        replicate(
                "",
                "create type pair as (a int, b int); create table t (id int primary key, v pair[])",
                "alter type pair add attribute c int; insert into t values (1, array[(1, 2, 3)::pair]); alter type pair drop attribute c");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "alter table s.u rename to w",
                "alter schema s rename to moved",
                "alter type s.mood rename to temper",
                "create table s.late (id int primary key); insert into t values (2, 's.late'); alter table s.late rename to later",
                "create view s.x as select 1; insert into t values (2, 's.x'); alter view s.x rename to y; create view s.x as select 2",
                "create type s.\"X\" as enum (); insert into t values (2, null, array['s.\"X\"'::regtype]); drop type s.\"X\"; create type s.\"X\" as enum ()",
                "create view s.brief as select 1; insert into t values (2, 's.brief'); drop view s.brief"
            })
    void aValueThatNamesAnObjectFollowsItsName(String change) throws IOException {
        replicate(
                "",
                "create schema s; create table s.u (id int primary key); create type s.mood as enum (); create table t (id int primary key, v regclass, w regtype[]); insert into t values (1, 's.u', '{s.mood}')",
                change);
    }

    @Test
    void inEachTableThatHasIt() throws IOException {
        replicate(
                "",
                "create schema s; create table t (id int primary key, v regclass); create table u (like t including all)",
                "create view s.x as select 1; insert into t values (1, 's.x'); insert into u values (1, 's.x'); alter view s.x rename to y");
    }

    @Test
    void soDoesOneThatNamesTheSchemaPublic() throws IOException {
        replicate(
                "",
                "create schema s; create table s.t (id int primary key, v regnamespace); insert into s.t values (1, 'public')",
                "alter schema public rename to old");
    }

    @Test
    void newObjectsAndNewValuesLoadNothing() throws IOException {
        try (Replication replication = new Replication("")) {
            replication.source.run("create schema s; create table t (id int primary key, v regclass)");
            replication.sync();
            replication.source.run(
                    "create view s.fresh as select 1", "insert into t values (1, 's.fresh'), (2, 'pg_class')");
            replication.sync();

            assertThat(replication.reloads()).isEmpty();
        }
    }

    @Test
    void aRowOfATableWithNoKeyThatWasRetypedUpdatedAndNarrowed() throws IOException {
        replicate(
                "",
                "create table t (a int, b int); alter table t replica identity full; insert into t values (1, 1)",
                "alter table t alter b type int using b * 100; update t set a = 2; alter table t drop b");
    }

    @Test
    void twoRowsSwapAValueThatOnlyAPartitionOfTheTargetKeepsUnique() throws IOException {
        try (Replication replication = new Replication("")) {
            String tables =
                    "create table t (id int primary key, v text) partition by list (id); create table rest partition of t default; create unique index on rest (v)";
            replication.replica.run(tables);
            replication.source.run(tables, "insert into t values (1, 'a'), (2, 'b')");
            replication.sync();
            replication.source.run(
                    "update t set v = null where id = 1; update t set v = 'a' where id = 2; update t set v = 'b' where id = 1");
            replication.sync();

            assertThat(replication.directory.resolve("instances/replica/run.log"))
                    .content()
                    .doesNotContain("Retrying");
        }
    }

    @Test
    void moneyKeepsItsAmountInAnyCurrency() throws IOException {
        Programs.require(
                "locales, and the LOCPATH that Maven sets", "test -f /usr/share/i18n/locales/ja_JP -a -n \"$LOCPATH\"");
        Path locales = Files.createDirectories(Path.of(System.getenv("LOCPATH")));
        for (String locale : List.of("ja_JP", "ar_KW")) {
            Programs.start(
                            locales,
                            List.of(
                                    "localedef",
                                    "-i",
                                    locale,
                                    "-f",
                                    "UTF-8",
                                    locales.resolve(locale + ".UTF-8").toString()))
                    .succeed();
        }
        for (String[] trial : new String[][] {
            {"ja_JP.UTF-8", "C", "-1234567"},
            {"ar_KW.UTF-8", "C", "1234.567"},
            {"ja_JP.UTF-8", "ja_JP.UTF-8", "1000"},
            {"C", "ja_JP.UTF-8", "10.50"}
        }) {
            try (Replication replication = new Replication("")) {
                replication.source.run(
                        "alter database " + replication.source.name() + " set lc_monetary = '" + trial[0] + "'");
                replication.replica.run(
                        "alter database " + replication.replica.name() + " set lc_monetary = '" + trial[1] + "'");
                String table = "create table t (id int primary key, one money, many money[])";
                String values = ", " + trial[2] + ", array[(" + trial[2] + ")::money, null])";
                if (trial[0].equals(trial[1])) {
                    replication.replica.run(table);
                }
                replication.source.run(table, "insert into t values (1" + values);
                replication.catchUp();
                replication.source.run("insert into t values (2" + values);
                replication.catchUp();

                String amounts = trial[0].equals("C")
                        ? "select replace(one || many, '$', '') from t"
                        : "select one::numeric::text || many::numeric[]::text from t";
                assertThat(replication.replica.values(amounts))
                        .hasSize(2)
                        .containsOnly(trial[2] + "{" + trial[2] + ",NULL}");
                assertThat(replication.compare().isEqual()).isTrue();
            }
        }
    }
}
