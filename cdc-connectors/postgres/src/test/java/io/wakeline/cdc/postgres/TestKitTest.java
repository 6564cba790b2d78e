package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import io.wakeline.cdc.testkit.TestSource;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Holds the test kit to the server that it stands in for. */
class TestKitTest extends PostgresFixture {
    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.likePostgres();

    @Test
    void itLeavesOutTheSameCellsAsTheServer() {
        String large = "x".repeat(3000);
        db.run("create table t (id int primary key, n int, body text); alter table t alter body set storage external");
        sync();
        TestSource kit = cdc.source()
                .createTable(TableSchema.builder("public.t")
                        .column("id", ValueKind.INT32)
                        .column("n", ValueKind.INT32)
                        .column("body", ValueKind.TEXT)
                        .key("id")
                        .build());

        db.run("insert into t values (1, 0, '" + large + "'), (2, 0, 'small')");
        kit.begin()
                .insert("public.t", 1, 0, large)
                .insert("public.t", 2, 0, "small")
                .commit();
        db.run("update t set n = 1 where id = 1", "update t set n = 1 where id = 2");
        kit.begin()
                .update("public.t", 1, 1, large)
                .update("public.t", 2, 1, "small")
                .commit();
        db.run("update t set id = 3 where id = 1", "delete from t where id = 2");
        kit.begin()
                .updateKey("public.t", List.of(1), 3, 1, large)
                .delete("public.t", 2)
                .commit();
        sync();
        db.run("alter table t replica identity full", "update t set n = 2", "delete from t");
        kit.replicaIdentityFull("public.t")
                .begin()
                .update("public.t", 3, 2, large)
                .delete("public.t", 3)
                .commit();
        sync();

        assertThat(story()).contains("update t {id=1} {id=1, n=1}", "delete t {id=2}");
        cdc.awaitCaughtUp();
        try (Extraction ofKit = Extraction.builder(cdc.log()).batch()) {
            assertThat(ofKit.stream().map(change -> List.of(change.before(), change.after())))
                    .isEqualTo(changes().stream()
                            .map(change -> List.of(change.before(), change.after()))
                            .toList());
        }
    }
}
