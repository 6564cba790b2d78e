package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.logger.ChangeLogger;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tenants and shards in one table of a replica. */
class MergedTablesTest {
    private static final ExtractionMap TENANTS =
            ExtractionMap.of("t*.orders").into("public.merged").tag("tenant", "$schema");

    @AutoClose
    private final Replication replication = new Replication("");

    private String url = replication.replica.url() + "?user=postgres";

    MergedTablesTest() throws IOException {
        replication.map(TENANTS);
    }

    private void run(String... scripts) {
        replication.source.run(scripts);
        replication.catchUp();
    }

    private List<String> rows(String columns) {
        return Queries.rows(url, "select " + columns + " from merged order by 1, 2");
    }

    private List<String> columns() {
        return replication.replica.values(
                "select attname || ' ' || atttypid::regtype from pg_attribute where attrelid = 'merged'::regclass and attnum > 0 and not attisdropped order by attnum");
    }

    private static String tenant(String name) {
        return "create schema %s; create table %1$s.orders (id serial primary key, n int not null); insert into %1$s.orders values (1, 1), (2, 2)"
                .formatted(name);
    }

    @Test
    void theTableHasTheUnionOfItsTenantsColumnsWhileTheyAreMigratedOneByOne() {
        run(tenant("t1"), tenant("t2"));
        run(
                "alter table t1.orders alter n type bigint, add note text not null default 'x'",
                "insert into t2.orders values (3, 3)");
        assertThat(columns()).containsExactly("tenant text", "id integer", "n bigint", "note text");
        assertThat(rows("tenant, id, note")).containsExactly("t1|1|x", "t1|2|x", "t2|1|null", "t2|2|null", "t2|3|null");
        replication.replica.run("update merged set note = 'stray' where tenant = 't2' and id = 3");
        assertThat(replication.compareMapped().differences().values()).containsExactly(List.of("id=3"));

        run(
                "alter table t1.orders rename n to total",
                "update t2.orders set n = 9 where id = 1",
                "update t2.orders set n = n");
        assertThat(rows("tenant, id, n, total"))
                .containsExactly("t1|1|null|1", "t1|2|null|2", "t2|1|9|null", "t2|2|2|null", "t2|3|3|null");
        run(
                "alter table t2.orders rename n to total; alter table t2.orders add note text",
                "alter table t1.orders drop note");
        assertThat(columns()).containsExactlyInAnyOrder("tenant text", "id integer", "note text", "total bigint");
        assertThat(rows("tenant, note")).containsOnly("t1|null", "t2|null");
        run("alter table t2.orders drop note");
        assertThat(columns()).containsExactly("tenant text", "id integer", "total bigint");
        assertThat(replication.compareMapped().isEqual()).isTrue();
    }

    @Test
    void typesThatDoNotWidenStopTheInstanceUntilTheTenantsAreAlikeAgain() {
        run(tenant("t1"), tenant("t2"));
        replication.source.run("alter table t2.orders alter n type text");
        assertThatThrownBy(replication::catchUp)
                .hasMessageContainingAll("t1.orders", "t2.orders", "cannot both go into public.merged", "column n is");
        assertThat(replication.check()).singleElement().asString().contains("t1.orders", "t2.orders");
        assertThat(rows("tenant, id, n")).containsExactly("t1|1|1", "t1|2|2", "t2|1|1", "t2|2|2");

        replication.source.run("alter table t1.orders alter n type text using 'n' || n");
        try (ChangeLogger logger = ChangeLogger.builder(replication.directory)
                .source(replication.source.source().build())
                .register("*.*")
                .start()) {
            logger.awaitCaughtUp(Replication.PATIENCE);
        }
        replication.catchUp();
        assertThat(rows("tenant, id, n")).containsExactly("t1|1|n1", "t1|2|n2", "t2|1|1", "t2|2|2");
    }

    @Test
    void aColumnWhoseTypesDifferCanBeMergedAsText() {
        run(tenant("t1"), tenant("t2"));
        assertThatThrownBy(() -> run("alter table t2.orders alter n type text using 'n' || n"))
                .hasMessageContaining("asText(");
        replication.map(TENANTS.asText("n"));
        replication.catchUp();
        assertThat(rows("tenant, n")).containsExactly("t1|1", "t1|2", "t2|n1", "t2|n2");
    }

    @Test
    void eachTenantMayHaveItsOwnEnumAndNoKey() {
        for (String name : List.of("t1", "t2")) {
            replication.source.run(
                    ("create schema %s; create type %1$s.state as enum ('new', 'paid'); create table %1$s.orders (state %1$s.state);"
                                    + "alter table %1$s.orders replica identity full; insert into %1$s.orders values ('new'), ('new')")
                            .formatted(name));
        }
        run("select 1");
        run("delete from t2.orders", "update t1.orders set state = 'paid'", "insert into t2.orders values ('new')");
        assertThat(rows("tenant, state")).containsExactly("t1|paid", "t1|paid", "t2|new");
    }

    @Test
    void tablesThatNoTagTellsApartAreRefused() {
        replication.source.run(tenant("t1"), tenant("t2"));
        for (ExtractionMap map : List.of(
                ExtractionMap.of("t*.orders").into("public.merged"),
                ExtractionMap.of("t*.orders").into("public.merged").tag("shard", "eu"))) {
            replication.map(map);
            assertThat(replication.check())
                    .singleElement()
                    .asString()
                    .contains("both go into public.merged, and no tag tells their rows apart");
        }
        assertThatThrownBy(replication::catchUp).hasMessageContaining("no tag tells their rows apart");
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    void aChangedTagReplacesTheRowsAndAnotherTagColumnTheTable(TargetKind kind) {
        url = kind.serve(replication);
        run(tenant("t1"), tenant("t2"));
        replication.map(ExtractionMap.of("t*.orders").into("public.merged").tag("tenant", "it's $schema"));
        run("delete from t1.orders where id = 1");
        assertThat(rows("tenant, id")).containsExactly("it's t1|2", "it's t2|1", "it's t2|2");

        replication.map(TENANTS.tag("shard", "eu"));
        run("delete from t2.orders where id = 1");
        assertThat(rows("tenant, shard, id")).containsExactly("t1|eu|2", "t2|eu|2");

        replication.map(ExtractionMap.of("t*.orders").into("public.merged").tag("org", "$schema"));
        run("select 1");
        assertThat(rows("org, id")).containsExactly("t1|2", "t2|2");
        assertThat(replication.compareMapped().isEqual()).isTrue();
    }

    @Test
    void aComparisonFindsOneTenantsDriftWhichItsReloadRepairsOutOfSight() {
        replication.logger = logger -> logger.chunkRows(10);
        run(tenant("t1"), tenant("t2"), "insert into t2.orders select i, i from generate_series(3, 60) i");
        replication.replica.run("update merged set n = 0 where id = 1");
        assertThat(replication.compareMapped().differences())
                .isEqualTo(Map.of(
                        TableName.parse("t1.orders"), List.of("id=1"), TableName.parse("t2.orders"), List.of("id=1")));

        Set<String> counts = new HashSet<>();
        replication.instance = replication.instance.andThen(
                instance -> instance.commitEvery(1).filter(change -> {
                    counts.add(replication.replica.value("select count(*) from merged"));
                    return true;
                }));
        replication.reload("t2.orders");
        replication.catchUp();
        assertThat(counts).containsExactly("62");
        assertThat(replication.compareMapped().differences()).containsOnlyKeys(TableName.parse("t1.orders"));
        replication.reload("public.merged");
        replication.catchUp();
        assertThat(replication.compareMapped().isEqual()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    void eachShardOwnsTheRowsWithItsTagsAndKeepsTheColumnsThatItHas(TargetKind kind) throws IOException {
        url = kind.serve(replication);
        try (Replication other = new Replication("")) {
            other.sink = replication.sink;
            replication.map(ExtractionMap.of("t1.orders").into("public.merged").tag("shard", "eu"));
            other.instance = replication.instance;
            other.source.run(tenant("t1"), "alter table t1.orders add extra int default 5");
            run(tenant("t1"));
            assertThat(other.check())
                    .singleElement()
                    .asString()
                    .contains("shard in (eu)", "Give each pipeline a tag of its own");
            assertThatThrownBy(other::catchUp).hasMessageContaining("Give each pipeline a tag of its own");

            other.map(ExtractionMap.of("t1.orders").into("public.merged").tag("shard", "us"));
            other.catchUp();
            run("truncate t1.orders; insert into t1.orders values (7, 7)", "alter table t1.orders drop n");
            assertThat(rows("shard, id, n, extra")).containsExactly("eu|7|null|null", "us|1|1|5", "us|2|2|5");
            other.source.run("alter table t1.orders drop n");
            other.catchUp();
            assertThat(Queries.rows(url, "select * from merged order by 1, 2"))
                    .containsExactly("eu|7|null", "us|1|5", "us|2|5");
            assertThat(other.compareMapped().isEqual()).isTrue();

            replication.source.run("alter table t1.orders add extra text");
            assertThatThrownBy(replication::catchUp).hasMessageContainingAll("cannot both write", "column extra is");
            replication.map(ExtractionMap.of("t1.orders").into("public.merged"));
            assertThatThrownBy(replication::catchUp).hasMessageContaining("has tagged rows of");
            assertThat(rows("shard, id")).hasSize(3);
        }
    }

    @Test
    void aDroppedTableIsMadeAgainOnlyByAReloadOfAllItsTenantsOrUnderAnotherName() {
        run(tenant("t1"), tenant("t2"));
        replication.replica.run("drop table merged");
        assertThatThrownBy(() -> run(tenant("t3"))).hasMessageContainingAll("is gone", "public.merged");
        replication.reload("public.merged");
        replication.catchUp();
        assertThat(rows("tenant, id")).hasSize(6);

        replication.replica.run("drop table merged");
        replication.map(TENANTS.into("public.other"));
        replication.catchUp();
        assertThat(replication.compareMapped().isEqual()).isTrue();
    }

    @Test
    void allShardsCanChangeAType() throws IOException {
        try (Replication other = new Replication("")) {
            other.sink = replication.sink;
            replication.map(TENANTS.tag("shard", "eu"));
            other.map(TENANTS.tag("shard", "us"));
            for (Replication shard : List.of(replication, other)) {
                shard.source.run(tenant("t1"));
                shard.catchUp();
                shard.source.run("alter table t1.orders alter n type text using 'n' || n");
            }
            assertThatThrownBy(replication::catchUp)
                    .hasMessageContaining("set replaceExistingRows on this sink for one start");
            replication.sink = () -> other.sink.get().replaceExistingRows();
            replication.catchUp();
            other.catchUp();
            assertThat(rows("shard, n")).containsExactly("eu|n1", "eu|n2", "us|n1", "us|n2");
        }
    }

    @Test
    void shardsThatStartAtOnceBothFillTheTable() throws IOException {
        try (Replication other = new Replication("")) {
            other.sink = replication.sink;
            replication.map(TENANTS.tag("shard", "eu"));
            other.map(TENANTS.tag("shard", "us"));
            replication.source.run(tenant("t1"), tenant("t2"));
            other.source.run(tenant("t1"), "alter table t1.orders add extra int");
            try (Pipeline one = replication.start();
                    Pipeline two = other.start()) {
                one.awaitCaughtUp(Replication.PATIENCE);
                two.awaitCaughtUp(Replication.PATIENCE);
            }
            assertThat(rows("tenant, shard")).containsExactly("t1|eu", "t1|eu", "t1|us", "t1|us", "t2|eu", "t2|eu");
        }
    }

    @Test
    void aDroppedPartitionTakesOnlyItsTenantsRows() {
        for (String name : List.of("t1", "t2")) {
            replication.source.run(
                    ("create schema %s; create table %1$s.orders (id int primary key) partition by range (id);"
                                    + "create table %1$s.low partition of %1$s.orders for values from (0) to (10);"
                                    + "create table %1$s.high partition of %1$s.orders for values from (10) to (20); insert into %1$s.orders values (1), (11)")
                            .formatted(name));
        }
        run("select 1");
        run("drop table t1.low");
        assertThat(rows("tenant, id")).containsExactly("t1|11", "t2|1", "t2|11");
    }

    @Test
    @Tag("slow")
    void fiveHundredTenantsAreMergedWhileTheyAreMigratedOneByOne() {
        List<String> names =
                IntStream.range(0, 500).mapToObj(number -> "t" + number).toList();
        replication.source.run(names.stream().map(MergedTablesTest::tenant).toArray(String[]::new));
        try (Pipeline pipeline = replication.start()) {
            pipeline.awaitCaughtUp(Duration.ofMinutes(3));
            for (int index = 0; index < names.size(); index++) {
                replication.source.run(
                        "alter table %s.orders add cur text default '%1$s'; alter table %1$s.orders rename n to total"
                                .formatted(names.get(index)),
                        "insert into %s.orders values (3, 3); update t499.orders set id = id where id = 1"
                                .formatted(names.get(index)));
                if (index == 250) {
                    pipeline.awaitCaughtUp(Duration.ofMinutes(3));
                    assertThat(rows("count(n), count(total)")).containsExactly("498|753");
                }
            }
            pipeline.awaitCaughtUp(Duration.ofMinutes(3));
        }
        assertThat(columns()).containsExactly("tenant text", "id integer", "total integer", "cur text");
        assertThat(rows("count(*) filter (where cur = tenant), sum(total)")).containsExactly("1500|3000");
        assertThat(replication.compareMapped().isEqual()).isTrue();
    }
}
