package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Extraction;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RowHistoryTest {
    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.likePostgres();

    @Test
    void itFollowsOneRowThroughAChangeOfItsKey() {
        for (String table : List.of("shop.a", "shop.b")) {
            cdc.source()
                    .createTable(TableSchema.builder(table)
                            .column("id", ValueKind.INT32)
                            .column("v", ValueKind.TEXT)
                            .key("id")
                            .build());
        }
        cdc.source()
                .begin()
                .insert("shop.a", 7, "mine")
                .insert("shop.a", 8, "other")
                .insert("shop.b", 7, "b")
                .commit();
        cdc.source()
                .begin()
                .delete("shop.a", 8)
                .updateKey("shop.a", List.of(7), 8, "moved")
                .commit();
        cdc.source()
                .begin()
                .update("shop.a", 8, "again")
                .delete("shop.a", 8)
                .insert("shop.a", 8, "other")
                .commit();
        cdc.source().begin().truncate("shop.a").commit();
        cdc.awaitCaughtUp();

        try (Extraction history =
                Extraction.builder(cdc.log()).include("shop.a").key("ID", "07").batch()) {
            assertThat(history.stream().map(change -> change.operation() + " " + change.row()))
                    .containsExactly(
                            "insert {id=7, v=mine}",
                            "update {id=8, v=moved}",
                            "update {id=8, v=again}",
                            "delete {id=8}",
                            "truncate {}");
        }
        assertThatThrownBy(() -> Extraction.builder(cdc.log()).key("v", "mine").batch())
                .hasMessage("No table that is read has v in its key. That of shop.a is: id");
        assertThatThrownBy(
                        () -> Extraction.builder(cdc.log()).key("id", "seven").batch())
                .hasMessageContaining("is INT32");
    }
}
