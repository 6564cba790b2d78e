package io.wakeline.cdc.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Throwables;
import com.google.common.collect.Iterables;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.testing.Programs;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DriftTest extends LakeFixture {
    enum Damage {
        ROLLBACK("was rolled back"),
        ROLLBACK_AND_COMPACTION("was rolled back"),
        FOREIGN_WRITE("another program has changed its Iceberg table, in snapshot"),
        EXPIRED_FOREIGN_WRITE("the snapshot that did so has expired"),
        DROP("was dropped"),
        DROP_AND_CREATE("is not at the instance's last commit"),
        DROPPED_COLUMN("dropped, renamed or retyped column note"),
        RESET("was reset to a position");

        final String finding;

        Damage(String finding) {
            this.finding = finding;
        }
    }

    @ParameterizedTest
    @EnumSource
    void isReportedAndRepairedByAReloadInOneSnapshot(Damage damage) {
        publish();
        Position loaded =
                Position.parse(lake.table(ORDERS).currentSnapshot().summary().get("wakeline.position"));
        cdc.source().insert(ORDERS, 99, "last");
        publish();
        Table table = lake.table(ORDERS);
        switch (damage) {
            case ROLLBACK, ROLLBACK_AND_COMPACTION ->
                table.manageSnapshots()
                        .rollbackTo(table.currentSnapshot().parentId())
                        .commit();
            case FOREIGN_WRITE, EXPIRED_FOREIGN_WRITE -> lake.append(ORDERS, Map.of("id", 77));
            case DROP, DROP_AND_CREATE -> lake.catalog().dropTable(TableIdentifier.parse(ORDERS));
            case DROPPED_COLUMN -> table.updateSchema().deleteColumn("note").commit();
            case RESET -> instance().after(loaded).reset();
        }
        if (damage == Damage.ROLLBACK_AND_COMPACTION) {
            lake.compact(table);
        } else if (damage == Damage.EXPIRED_FOREIGN_WRITE) {
            lake.compactAndExpire(lake.table(ORDERS));
        } else if (damage == Damage.DROP_AND_CREATE) {
            lake.catalog().createTable(TableIdentifier.parse(ORDERS), table.schema());
        }
        change(1);

        // The check sees the source's latest columns, which a sound table may lack as well.
        assertThat(check())
                .hasSize(damage == Damage.DROPPED_COLUMN ? 0 : 1)
                .allMatch(problem -> problem.contains(damage.finding));
        assertThatThrownBy(this::publish)
                .hasMessageContainingAll(
                        "The target has drifted from shop.orders", damage.finding, ".reload(\"shop.orders\")");

        int snapshots =
                damage == Damage.DROP ? 0 : Iterables.size(lake.table(ORDERS).snapshots());
        instance().reload(ORDERS);
        publish();
        assertEqual();
        assertThat(lake.table(ORDERS).snapshots()).hasSize(snapshots + 1);
        assertThat(check()).isEmpty();
    }

    @Test
    void aForeignWriteDuringACommitStopsTheInstanceAndTheOtherTablesGetTheCommit() {
        publish();
        change(1);
        HookedCatalog.once(lake, "shop", 0, commit -> {
            lake.append(ORDERS, Map.of("id", 77));
            commit.run();
        });
        assertThatThrownBy(this::publish).hasMessageContaining("drifted from shop.orders: another program has changed");
        assertThat(lake.lines(LINES)).contains("101|new");

        instance().reload(ORDERS);
        publish();
        assertEqual();
    }

    @Test
    void aTableWithOtherRowsOrAnotherWriterIsLeftAlone() {
        ((SupportsNamespaces) lake.catalog()).createNamespace(Namespace.of("shop"));
        lake.catalog()
                .createTable(
                        TableIdentifier.parse(ORDERS),
                        new Schema(Types.NestedField.optional(1, "id", Types.IntegerType.get())));
        lake.append(ORDERS, Map.of("id", 77));
        assertThat(check()).singleElement().asString().contains("has rows that Wakeline did not write");
        assertThatThrownBy(this::publish).hasMessageContaining("shop.orders has rows that Wakeline did not write");
        assertThat(lake.lines(ORDERS)).containsExactly("77");

        lake.table(ORDERS)
                .newDelete()
                .deleteFromRowFilter(Expressions.alwaysTrue())
                .commit();
        publish();
        assertEqual();
        try (Publisher second = instance().name("second").start()) {
            assertThatThrownBy(() -> catchUp(second))
                    .hasMessageContaining(
                            "is written by another instance, " + context().key());
        }
    }

    @Test
    void aColumnThatCameAndWentBetweenTwoSnapshotsLeavesNoValuesToALaterOne() {
        publish();
        TableSchema before = cdc.source().rows(ORDERS).get(0).schema();
        cdc.source().addColumn(ORDERS, "brief", ValueKind.TEXT, null);
        cdc.source().insert(ORDERS, 99, "new", "old value");
        cdc.source().alterTable(before);
        publish();
        cdc.source()
                .alterTable(before.toBuilder()
                        .columns(Stream.concat(
                                        before.columns().stream(),
                                        Stream.of(new Column(9, "later", ColumnType.of(ValueKind.TEXT), true, null)))
                                .toList())
                        .build());
        publish();
        assertThat(lake.lines(ORDERS)).contains("99|new|null");
    }

    @Test
    void aPasswordInTheCatalogsUrlStaysOutOfStackTraces() {
        IcebergSink sink = IcebergSink.builder(Map.of(
                        "type",
                        "jdbc",
                        "uri",
                        "jdbc:postgresql://127.0.0.1:" + Programs.freePort() + "/lake?password=hunter2",
                        "warehouse",
                        folder.toString()))
                .build();
        cdc.awaitCaughtUp();
        assertThatThrownBy(() -> sink.open(context()))
                .isInstanceOf(RetryableException.class)
                .satisfies(failure -> assertThat(Throwables.getStackTraceAsString(failure))
                        .contains("127.0.0.1")
                        .doesNotContain("hunter2"));
        sink.close();
    }

    @Test
    void aColumnThatAnotherProgramAddsIsNoDrift() {
        publish();
        lake.table(ORDERS)
                .updateSchema()
                .addColumn("remark", Types.StringType.get())
                .commit();
        change(1);
        cdc.source().addColumn(ORDERS, "total", ValueKind.INT32, 5);
        publish();
        assertThat(lake.lines(ORDERS)).hasSize(50).contains("1|changed|5|null");
    }

    private List<String> check() {
        return sink().check(
                        context(),
                        List.of(new PlannedTable(
                                cdc.source().rows(ORDERS).get(0).schema(), true)));
    }
}
