package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The log in {@code format-1} was written by commit 8f02b42, from PostgreSQL 15. */
class ReleasedStateTest {
    @Test
    void theSourcesStateOpensWholeAndRaisesNoDoubt() {
        byte[] stored = new LogDirectory(Path.of("src/test/resources/format-1"))
                .requireCommit()
                .catalog()
                .sourceState();
        SourceState state = SourceState.decode(stored);

        assertThat(state.tables().values())
                .map(table -> table.schema() + " " + table.schema().key() + " "
                        + table.shape().partitions().size())
                .containsExactly(
                        "public.p(id integer) [id] 1",
                        "public.t(id integer, m public.mood, c public.pair, twice integer) [id] 0");
        assertThat(SourceState.decode(state.encode())).isEqualTo(state);

        Attribute composite = state.tables()
                .get(TableName.parse("public.t"))
                .shape()
                .column("c")
                .orElseThrow();
        Attribute now = new Attribute(
                3,
                "c",
                0,
                0,
                composite.type(),
                composite.typeDigest() + "#2",
                true,
                null,
                true,
                Column.Ordering.NONE,
                0,
                false,
                0);
        assertThat(now.hasDigestOf(composite)).isTrue();
    }
}
