package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.spi.ChangeWriter;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The log in {@code format-1} was written by commit 8f02b42, from PostgreSQL 15. */
class ReleasedStateTest {
    @Test
    void theSourcesStateOpensWholeAndRaisesNoDoubt() {
        byte[] stored = new LogDirectory(Path.of("src/test/resources/format-1"))
                .requireCommit()
                .manifest()
                .sourceState();
        SourceState state = SourceState.decode(stored, Map.of());

        assertThat(state.tables().values())
                .map(table -> table.schema() + " " + table.schema().key() + " "
                        + table.shape().partitions().size())
                .containsExactly(
                        "public.p(id integer) [id] 1",
                        "public.t(id integer, m public.mood, c public.pair, twice integer) [id] 0");
        assertThat(savedAndRead(state)).isEqualTo(state);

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
                Declaration.NONE,
                0,
                false,
                0);
        assertThat(now.hasDigestOf(composite)).isTrue();
    }

    private static SourceState savedAndRead(SourceState state) {
        Map<String, byte[]> parts = new HashMap<>();
        ChangeWriter out = (ChangeWriter) Proxy.newProxyInstance(
                ChangeWriter.class.getClassLoader(),
                new Class<?>[] {ChangeWriter.class},
                (self, method, arguments) -> parts.put(
                        arguments.length == 1 ? "" : (String) arguments[0], (byte[]) arguments[arguments.length - 1]));
        KnownTables known = new KnownTables(null, state);
        known.markUnsaved();
        known.save(out);
        return SourceState.decode(parts.remove(""), parts);
    }
}
