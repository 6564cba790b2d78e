package io.wakeline.cdc.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Tables and changes whose rows are hard to find or to complete. */
class ShapesTest extends PostgresFixture {
    @Test
    void largeValuesThatWereNotSentAgainComeFromTheOldFiles() {
        settings = sink -> sink.tableProperty("write.parquet.row-group-size-bytes", "50000");
        db.run("""
                create table docs (id int primary key, views int, body text); alter table docs alter body set storage external;
                insert into docs select n, 0, (select string_agg(md5(n || '.' || m), '') from generate_series(1, 100) m) from generate_series(1, 200) n""");
        follow(
                "update docs set views = 1 where id % 37 = 0 or id in (1, 200)",
                "update docs set views = 2 where id < 5; update docs set id = -id where id < 3; update docs set id = 1, views = 3 where id = -2; delete from docs where id = 4",
                "insert into docs select 300, 0, body from docs where id = 9; update docs set id = 301 where id = 300; update docs set views = 5 where id = 301");

        assertThat(lake.files("public.docs"))
                .anyMatch(task -> task.file().splitOffsets().size() > 3);
        assertLines("public.docs", "select concat_ws('|', id, views, body) from docs");
    }

    @Test
    void aTableWithNoKeyKeepsItsDuplicatesThroughMigrationsAndCompaction() {
        db.run(
                "create table log (level int, line text); alter table log replica identity full; insert into log select n % 3, null from generate_series(1, 9000) n");
        follow(
                "delete from log where ctid in (select ctid from log where level = 0 limit 5); insert into log values (7, 'a'), (7, 'a')",
                "update log set line = 'b' where ctid in (select ctid from log where level = 1 limit 2500)",
                "alter table log add host text default 'h'; delete from log where ctid in (select ctid from log where level = 7 limit 1)",
                "delete from log where ctid in (select ctid from log where line = 'b' limit 3); alter table log drop line; delete from log where level = 7");
        follow("delete from log where ctid in (select ctid from log where level = 1 limit 2000)");

        assertLines("public.log", "select concat_ws('|', level, host) from log");
    }

    @Test
    void rowsMaySwapADeferrableKey() {
        db.run(
                "create table seats (id int primary key deferrable, guest text); alter table seats replica identity full; insert into seats values (1, 'a'), (2, 'b')");
        follow("update seats set id = 3 - id", "update seats set id = id + 1");
        assertThat(lake.lines("public.seats")).containsExactly("2|b", "3|a");
    }

    @Test
    void aDeleteThatHasOnlyTheKeyFindsItsRowInAnyPartition() {
        settings = sink -> sink.partition("public.sales", "Month(made), region");
        db.run(
                "create table sales (id int primary key, made date, region text); insert into sales select n, date '2026-01-01' + n, 'r/' || n % 2 from generate_series(1, 80) n");
        follow(
                "delete from sales where id in (1, 70); update sales set made = '2027-01-01', region = null where id = 2");
        assertThat(lake.files("public.sales")).hasSize(7);

        follow(
                "alter table sales rename made to sold; update sales set sold = '2026-01-05' where id = 3",
                "alter table sales drop region; delete from sales where id = 4");
        assertThat(lake.table("public.sales").spec().fields())
                .map(field -> field.transform().toString())
                .containsExactly("month");
        assertLines("public.sales", "select concat_ws('|', id, sold) from sales");
    }

    @Test
    void aDroppedPartitionOfTheSourceLeavesTheOtherRowsInTheirFile() {
        db.run("""
                create table readings (id int, day date, primary key (id, day)) partition by range (day);
                create table old partition of readings for values from (minvalue) to ('2026-01-03');
                create table new partition of readings for values from ('2026-01-03') to (maxvalue);
                insert into readings select n, date '2026-01-01' + n from generate_series(0, 49) n""");
        publish();
        String file = lake.files("public.readings").get(0).file().location();
        follow("drop table old");
        assertThat(lake.rows("public.readings")).hasSize(48);
        assertThat(lake.files("public.readings"))
                .map(task -> task.file().location())
                .containsExactly(file);
    }
}
