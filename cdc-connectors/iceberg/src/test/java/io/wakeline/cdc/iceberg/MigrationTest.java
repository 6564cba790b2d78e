package io.wakeline.cdc.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import io.wakeline.cdc.iceberg.testing.TestLake;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MigrationTest extends PostgresFixture {
    private static final String T = "public.t";

    @BeforeEach
    void createTable() {
        db.run(
                "create table t (id int primary key, a text, b text, price numeric(6,2)); insert into t select n, 'a', 'b', n from generate_series(1, 50) n");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    @Tag("slow")
    void whatIcebergCanEvolveKeepsFilesAndFieldIds(int format) {
        settings = sink -> sink.formatVersion(format);
        publish();
        Schema before = lake.table(T).schema();
        List<String> files = locations();
        follow(
                "alter table t rename a to c",
                "alter table t rename b to a",
                "alter table t alter price type numeric(9,2), add d int, drop c");

        assertThat(locations()).isEqualTo(files);
        assertThat(lake.table(T).schema().findField("a").fieldId())
                .isEqualTo(before.findField("b").fieldId());
        assertThat(lake.table(T).schema().findField("price").fieldId())
                .isEqualTo(before.findField("price").fieldId());

        follow(
                "alter table t add c text default 'x', add at timestamptz default '2026-01-01 00:00+00', add bytes bytea default 'b', add fee numeric(4,1) default 2");
        assertThat(locations().equals(files)).as("Only format 3 has defaults").isEqualTo(format == 3);
        assertThat(TestLake.rows(IcebergGenerics.read(lake.table(T)).where(Expressions.equal("c", "x"))))
                .hasSize(50);
        follow("update t set d = 1 where id = 1");
    }

    @Test
    @Tag("slow")
    void anyOtherMigrationShowsInOneSnapshot() {
        publish();
        for (String migration : List.of(
                "alter table t add tags text[] default '{x}', add ratio float8 default 'NaN'",
                "alter table t alter price type numeric",
                "alter table t alter price type numeric(9,3), alter id type bigint",
                "alter table t drop constraint t_pkey, add primary key (id, a)")) {
            int snapshots = Iterables.size(lake.table(T).snapshots());
            follow(migration);
            assertThat(lake.table(T).snapshots()).as(migration).hasSize(snapshots + 1);
        }
        follow("update t set b = null where id = 1");
        assertThat(lake.lines(T)).hasSize(50).contains("1|a|null|1.000|[x]|NaN");
    }

    @Test
    void aDefaultThatIcebergCannotHoldIsNamed() {
        publish();
        db.run("alter table t add until date default 'infinity'");
        assertThatThrownBy(this::publish)
                .hasMessageContaining("Iceberg cannot hold the value of column until (date) of public.t");
    }

    @Test
    @Tag("slow")
    void aPartitionSpecAppliesToNewFilesAndAMistakeInItIsFoundBeforehand() {
        settings = sink -> sink.partition("public.t", "day(a)").partition("public.typo", "id");
        assertThat(pipeline().check().toString())
                .contains("cannot be partitioned by day of a, since that column is text", "partitions for public.typo");
        assertThat(folder.resolve("catalog.db")).doesNotExist();
        assertThatThrownBy(this::publish).hasMessageContaining("cannot be partitioned by day of a");

        settings = sink -> {};
        publish();
        settings = sink -> sink.partition("public.*", "truncate(10, id)");
        follow("update t set a = 'new' where id in (1, 11)", "alter table t alter id type bigint");
        assertThat(lake.files(T)).hasSize(6);

        settings = sink -> sink.partition("public.*", "day(at)");
        follow("alter table t add at timestamptz", "update t set at = now() where id = 1");
        follow("update t set at = now() where id = 2");
        assertThat(lake.table(T).specs()).hasSize(3);
    }

    private List<String> locations() {
        return lake.files(T).stream().map(task -> task.file().location()).toList();
    }
}
