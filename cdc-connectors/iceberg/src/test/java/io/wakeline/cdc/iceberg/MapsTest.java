package io.wakeline.cdc.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class MapsTest extends PostgresFixture {
    @Test
    @Tag("slow")
    void tenantsAreMergedMigratedOneByOneAndReloadedInOneSnapshot() {
        instance = publisher -> publisher
                .map(ExtractionMap.of("t*.invoices").into("report.invoices").tag("tenant", "$schema"))
                .map(ExtractionMap.of("t*.log").into("report.log").tag("tenant", "$schema"));
        for (String tenant : List.of("t1", "t2")) {
            db.run("""
                    create schema @; create table @.invoices (id int primary key, total int); insert into @.invoices select n, n from generate_series(1, 30) n;
                    create table @.log (line text); alter table @.log replica identity full; insert into @.log values ('same'), ('same')""".replace("@", tenant));
        }
        follow(
                "update t1.invoices set total = 0 where id = 1; delete from t2.invoices where id = 1; delete from t1.log where ctid = '(0,1)'",
                "alter table t1.invoices add paid boolean default true; alter table t2.log add level int default 1",
                "alter table t2.invoices alter total type bigint",
                "truncate t1.invoices; insert into t1.invoices values (5, 5, false); delete from t2.log where ctid = '(0,1)'");
        assertThat(lake.lines("report.invoices")).hasSize(30).contains("t1|5|5|false", "t2|2|2|null");
        assertThat(lake.lines("report.log")).containsExactly("t1|same|null", "t2|same|1");

        lake.append("report.invoices", Map.of("tenant", "t2", "id", 99));
        db.run("delete from t2.invoices where id = 2");
        assertThatThrownBy(this::publish).hasMessageContaining("drifted from report.invoices");
        Publisher.Builder reloading =
                Publisher.builder(ChangeLog.open(folder.resolve("log"))).name("lake");
        instance.accept(reloading);
        reloading.reload("report.invoices");
        follow("delete from t2.invoices where id = 3");
        assertThat(lake.rows("report.invoices")).hasSize(28);
    }

    @Test
    @Tag("slow")
    void filtersSoftDeletesAndHistoriesWork() {
        registration = registration.wholeRows();
        instance = publisher -> publisher
                .map(ExtractionMap.of("public.paid").where("status", "paid"))
                .map(ExtractionMap.of("public.soft").softDeletes())
                .map(ExtractionMap.of("public.versions").history());
        List<String> tables = List.of("paid", "soft", "versions");
        Function<String, String> onAll = statement ->
                tables.stream().map(table -> statement.replace("@", table)).collect(Collectors.joining(";"));
        db.run(
                onAll.apply(
                        "create table @ (id int primary key, status text, total int); insert into @ values (1, 'new', 1), (2, 'paid', 2)"));
        follow(
                onAll.apply("update @ set status = 'paid' where id = 1"),
                onAll.apply("delete from @ where id = 2"),
                onAll.apply("alter table @ alter total type text"));

        assertThat(lake.lines("public.paid")).containsExactly("1|paid|1");
        assertThat(lake.rows("public.soft"))
                .map(row -> row.get("id") + " " + (row.get("wakeline_deleted") != null))
                .containsExactlyInAnyOrder("1 false", "2 true");
        assertThat(lake.rows("public.versions"))
                .map(row -> row.get("id") + " " + row.get("status") + " " + row.get("total_was_1") + " "
                        + (row.get("wakeline_to") != null))
                .contains("1 new 1 true", "2 paid 2 true");

        lake.catalog().dropTable(TableIdentifier.parse("public.soft"));
        db.run("insert into soft values (3, 'new', '3')");
        assertThatThrownBy(this::publish)
                .hasMessageContaining("drifted from public.soft: its Iceberg table was dropped");
        Publisher.builder(ChangeLog.open(folder.resolve("log"))).name("lake").reload("public.soft");
        follow("delete from soft where id = 3");
        assertThat(lake.rows("public.soft")).hasSize(2);
    }

    @Test
    @Tag("slow")
    void afterALostDirectoryTheTablesAreTakenOverAndAHistoryKeepsItsVersions() throws IOException {
        registration = registration.wholeRows();
        instance = publisher ->
                publisher.map(ExtractionMap.of("public.versions").history()).map(ExtractionMap.of("public.plain"));
        db.run(
                "create table versions (id int primary key, n int); create table plain (id int primary key); insert into versions values (1, 1); insert into plain values (1)");
        follow("update versions set n = 2");
        DurableFiles.deleteTree(folder.resolve("log"));
        db.run("update versions set n = 3; insert into plain values (2)");
        assertThatThrownBy(this::publish).hasMessageContaining("recover");

        pipeline().recover();
        follow("insert into plain values (3)");
        assertThat(lake.rows("public.versions")).map(row -> row.get("n")).containsExactlyInAnyOrder(1, 2, 3);
    }

    @Test
    @Tag("slow")
    void aNamedPipelineGoesOnWithNoFilesOfItsOwn() {
        db.run(
                "create table t (id int primary key, note text); insert into t select n, 'first' from generate_series(1, 50) n");
        for (int start = 1; start <= 2; start++) {
            try (Pipeline pipeline = Pipeline.builder(
                            DirectSource.named("shop", db.source().build(), "public.*"))
                    .publish("lake", lake.sink().build())
                    .start()) {
                pipeline.awaitCaughtUp(PATIENCE);
                db.run("update t set note = 'changed' where id = " + start);
                pipeline.awaitCaughtUp(PATIENCE);
            }
            db.run("delete from t where id = " + (10 + start));
        }
        assertThat(lake.lines("public.t"))
                .hasSize(49)
                .contains("1|changed", "2|changed")
                .doesNotContain("11|first");
        assertThat(lake.table("public.t").snapshots()).hasSize(4);
    }
}
