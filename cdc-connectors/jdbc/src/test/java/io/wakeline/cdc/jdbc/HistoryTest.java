package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableMapping;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.CopyEngine;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tables of a replica that keep versions or deleted rows. */
class HistoryTest {
    private static final ExtractionMap PEOPLE = ExtractionMap.of("public.people");

    @AutoClose
    private final Replication replication = new Replication("");

    private String url = replication.replica.url() + "?user=postgres";

    HistoryTest() throws IOException {
        replication.registration = CaptureRegistration.of("public.*").wholeRows();
        replication.map(PEOPLE.history());
        replication.source.run(
                "create table people (id int primary key, city text, visits int); insert into people values (1, 'Oslo', 0), (2, 'Rome', 0)");
    }

    private void run(String... scripts) {
        replication.source.run(scripts);
        replication.catchUp();
    }

    /** Each ends with whether it is the present version. */
    private List<String> versions(String columns) {
        return Queries.rows(
                url,
                "select id, " + columns
                        + ", case when wakeline_to is null then 'now' else 'was' end from people order by id, wakeline_from");
    }

    @ParameterizedTest
    @EnumSource
    void eachCommittedVersionIsARowThatEndsWhereTheNextBegins(TargetKind kind) {
        url = kind.serve(replication);
        run("select 1");
        run(
                "update people set city = 'Bergen' where id = 1; update people set city = 'Bodo' where id = 1",
                "update people set city = city",
                "insert into people values (3, 'Nice', 0); delete from people where id = 3",
                "update people set id = 4 where id = 2",
                "insert into people values (2, 'Pisa', 0)");
        assertThat(versions("city"))
                .containsExactly("1|Oslo|was", "1|Bodo|now", "2|Rome|was", "2|Pisa|now", "4|Rome|now");
        assertThat(
                        Queries.rows(
                                url,
                                "select a.city, b.city from people a join people b on a.wakeline_to = b.wakeline_from order by 1"))
                .containsExactly("Oslo|Bodo", "Rome|Rome");
        assertThat(replication.compareMapped().isEqual()).isTrue();
    }

    @Test
    void onlyTheNamedColumnsOpenAVersionAlsoOnceTheyAreRenamed() {
        replication.map(PEOPLE.history("city"));
        run("select 1");
        run(
                "update people set visits = 1",
                "alter table people rename city to town",
                "update people set town = 'Bodo', visits = 2 where id = 1");
        assertThat(versions("town, visits")).containsExactly("1|Oslo|1|was", "1|Bodo|2|now", "2|Rome|1|now");
    }

    @Test
    void aNewColumnsDefaultOpensNoVersionAndItsFirstUpdateDoes() {
        run("select 1");
        run(
                "alter table people add plan text not null default 'free', add note text; update people set plan = 'gold' where id = 1");
        run("alter table people add luck int default (random() * 0)::int");
        run("alter table people add tip int; update people set tip = 1 where id = 2");
        assertThat(versions("plan, luck, tip"))
                .containsExactly("1|free|null|null|was", "1|gold|0|null|now", "2|free|0|null|was", "2|free|0|1|now");
    }

    @Test
    void noMigrationErasesAVersionsValuesAndOnlyTheMapDoes() {
        run("select 1");
        run("update people set visits = 5 where id = 1");
        run("alter table people alter visits type text using visits || 'x', alter city type varchar(20)");
        run("alter table people drop city", "update people set visits = 'many' where id = 2");
        assertThat(versions("city, visits_was_1, visits"))
                .containsExactly("1|Oslo|0|null|was", "1|Oslo|5|5x|now", "2|Rome|0|0x|was", "2|null|null|many|now");

        replication.map(PEOPLE.history().without("city"));
        replication.catchUp();
        assertThat(replication.replica.values("select attname from pg_attribute where attrelid = 'people'::regclass"))
                .contains("visits")
                .doesNotContain("city");
    }

    @Test
    void aColumnThatIsAddedAgainDoesNotGetTheValuesOfTheDroppedOne() {
        run("select 1");
        run("alter table people drop city");
        run("alter table people add city text");
        assertThat(versions("city_was_1, city")).containsExactly("1|Oslo|null|now", "2|Rome|null|now");
    }

    @Test
    void deletedRowsKeepTheirValuesThroughAnotherType() {
        replication.map(PEOPLE.softDeletes());
        run("select 1");
        run("delete from people where id = 1");
        run("alter table people alter city type int using 5");
        run("update people set visits = 1");
        assertThat(Queries.rows(url, "select id, city_was_1, city from people order by id"))
                .containsExactly("1|Oslo|null", "2|null|5");
    }

    @Test
    void aColumnThatWasSetAsideJustBeforeACrashIsNotSetAsideAgain() {
        url = TargetKind.MARIADB.serve(replication);
        run("select 1");
        AtomicBoolean crashed = new AtomicBoolean();
        replication.instance = replication.instance.andThen(instance -> instance.transform(change -> {
            if (change.operation() == Operation.LOAD && !crashed.getAndSet(true)) {
                throw new RetryableException("The test crashes the instance on purpose.");
            }
            return change;
        }));
        run("alter table people alter city type int using 5");
        assertThat(versions("city_was_1, city")).containsExactly("1|Oslo|5|now", "2|Rome|5|now");
        assertThat(crashed).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    void aReloadRepairsThePresentVersionsAndMissesNoneThatCameBeforeIt(TargetKind kind) {
        url = kind.serve(replication);
        run("select 1");
        run("update people set city = 'Bergen' where id = 1");
        Queries.run(url, "update people set city = 'Lost' where id = 2");
        assertThat(replication.compareMapped().differences().values()).containsExactly(List.of("id=2"));

        replication.source.run(
                "update people set city = 'Bodo' where id = 1", "update people set city = 'Alta' where id = 1");
        replication.reload("public.people");
        replication.catchUp();
        assertThat(versions("city"))
                .containsExactly("1|Oslo|was", "1|Bergen|was", "1|Bodo|was", "1|Alta|now", "2|Rome|now");

        Queries.run(url, "delete from people where id = 2");
        assertThatThrownBy(() -> run("update people set city = 'Pisa' where id = 2", "delete from people where id = 1"))
                .hasMessageContaining("drifted");
        replication.reload("public.people");
        replication.catchUp();
        assertThat(versions("city"))
                .containsExactly("1|Oslo|was", "1|Bergen|was", "1|Bodo|was", "1|Alta|was", "2|Rome|was", "2|Pisa|now");
    }

    @Test
    void aChangedConditionEndsTheVersionsThatNoLongerMatch() {
        replication.map(PEOPLE.history().where("city", "Oslo", "Rome"));
        run("insert into people values (3, 'Nice', 0)");
        replication.map(PEOPLE.history().where("city", "Oslo", "Nice"));
        run("select 1");
        assertThat(versions("city")).containsExactly("1|Oslo|now", "2|Rome|was", "3|Nice|now");
    }

    @Test
    void afterItsFolderIsLostEveryRowGetsANewVersionAndNoneIsErased() throws IOException {
        run("select 1");
        DurableFiles.deleteTree(ChangeLog.open(replication.directory)
                .instanceDirectory("replica")
                .resolve("rows"));
        assertThatThrownBy(() -> run("delete from people where id = 2"))
                .hasMessageContainingAll("no longer has the rows of public.people", "reload(");
        replication.reload("public.people");
        replication.catchUp();
        assertThat(versions("city")).containsExactly("1|Oslo|was", "1|Oslo|now", "2|Rome|was");
    }

    @Test
    void aRecoveryKeepsTheHistoryWithItsDroppedColumns() throws IOException {
        run("select 1");
        run("alter table people drop city", "update people set visits = 1 where id = 1");
        DurableFiles.deleteTree(replication.directory);
        replication.pipeline().recover();
        run("delete from people where id = 2");
        assertThat(versions("city, visits"))
                .startsWith("1|Oslo|0|was", "1|null|1|was", "1|null|1|now", "2|Rome|0|was")
                .noneMatch(row -> row.matches("2.*now"));
    }

    @Test
    void neitherAnotherKeyNorAMapWithoutHistoryErasesIt() {
        run("select 1");
        replication.map(PEOPLE);
        assertThatThrownBy(replication::catchUp).hasMessageContaining("A new load would erase what it has kept");
        replication.map(PEOPLE.history());
        assertThatThrownBy(() -> run("alter table people drop constraint people_pkey, add primary key (city)"))
                .hasMessageContaining("A new load would erase what it has kept");
        assertThat(versions("city")).hasSize(2);

        replication.map(PEOPLE.history().into("public.people2"));
        replication.catchUp();
        assertThat(replication.compareMapped().isEqual()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void aDeletedRowStaysUntilItsKeyIsInsertedAgain(TargetKind kind) {
        url = kind.serve(replication);
        replication.map(PEOPLE);
        run("insert into people values (0, 'Gone', 0)");
        replication.map(PEOPLE.softDeletes());
        run("delete from people where id = 0");
        run(
                "truncate people",
                "insert into people values (2, 'Pisa', 1), (3, 'Nice', 1)",
                "update people set id = 4 where id = 3");
        replication.reload("public.people");
        run("alter table people drop visits");
        assertThat(
                        Queries.rows(
                                url,
                                "select id, city, case when wakeline_deleted is null then 'here' else 'deleted' end from people where id > 0 order by id"))
                .containsExactly("1|Oslo|deleted", "2|Pisa|here", "3|Nice|deleted", "4|Nice|here");
        assertThat(replication.compareMapped().isEqual()).isTrue();
    }

    @Test
    void itNeedsWholeRowsAKeyAndACopy() {
        replication.source.run("create table visits (n int); alter table visits replica identity full");
        replication.map(ExtractionMap.of("public.visits").history("m"));
        assertThat(replication.check())
                .anyMatch(problem -> problem.contains("needs a primary key"))
                .anyMatch(problem -> problem.contains("names column m"));

        replication.map(ExtractionMap.of("public.peple").history(), ExtractionMap.of("public.p*"));
        assertThat(replication.check()).singleElement().asString().contains("keeps old rows, but matches no table");

        replication.map(PEOPLE.softDeletes());
        replication.registration = CaptureRegistration.of("public.*");
        assertThat(replication.check())
                .singleElement()
                .asString()
                .contains("keeps the deleted rows of public.people, which needs whole rows");
        assertThatThrownBy(replication::catchUp).hasMessageContaining("which needs whole rows");
        assertThatThrownBy(() -> Extraction.builder(ChangeLog.open(replication.directory))
                        .map(PEOPLE.history())
                        .batch())
                .hasMessageContaining("only a sink that keeps a copy of tables can have");
    }

    @Test
    void versionsSortAndNeverOverlapThoughCommitTimesAreEqualOrStepBack() throws IOException {
        TableSchema logged = TableSchema.builder("public.people")
                .column("id", ValueKind.INT32)
                .column("n", ValueKind.INT32)
                .key("id")
                .wholeRows()
                .build();
        TableMapping mapping = PEOPLE.history().bind(logged, logged);
        url = TargetKind.SQLITE.serve(replication);
        CopyEngine engine = replication.sink.get().build();
        Instant noon = Instant.parse("2026-01-05T12:00:00Z");
        List<Instant> times = List.of(noon, noon, noon.minusSeconds(60), noon.plusMillis(500), noon.plusMillis(550));
        for (int index = 0; index < times.size(); index++) {
            Position position = Position.of(new LogId(1), 0, index + 1, 0);
            engine.open(new SinkContext(position.log(), "replica", replication.directory));
            Row before = index == 0 ? Row.empty(logged) : Row.of(logged, 1, index - 1);
            mapping.apply(
                    new Change(
                            position,
                            times.get(index),
                            index == 0 ? Operation.INSERT : Operation.UPDATE,
                            before,
                            Row.of(logged, 1, index),
                            false),
                    change -> engine.write((Change) change));
            engine.commit(Checkpoint.at(position.endOfTransaction()));
            engine.close();
        }
        assertThat(
                        Queries.rows(
                                url,
                                "select n, substr(wakeline_from, 18), substr(wakeline_to, 18) from people order by wakeline_from"))
                .containsExactly(
                        "0|00.000000Z|00.000001Z",
                        "1|00.000001Z|00.000002Z",
                        "2|00.000002Z|00.500000Z",
                        "3|00.500000Z|00.550000Z",
                        "4|00.550000Z|null");
    }
}
