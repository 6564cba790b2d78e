package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.testing.Released;
import io.wakeline.cdc.testkit.testing.Captured;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The log in {@code format-1} was written by 0.1.0 (commit 8f02b42), from PostgreSQL 15. {@link #main} wrote {@code
 * format-2} on the classes of 0.2.0 (commit e051616), from PostgreSQL 17. Neither is ever written again.
 */
class ReleasedStateTest {
    private static final String TYPES = """
            create type mood as enum ('sad', 'glad');
            create table p (id int primary key) partition by range (id);
            create table p1 partition of p for values from (0) to (10);
            insert into p values (1);""";

    /** Writes the state of the classes at hand into an empty folder. */
    public static void main(String[] arguments) {
        Path directory = Path.of(arguments[0]);
        TestDatabase db = TestServer.shared().newDatabase();
        db.run(TYPES, "create table t (id int primary key, gone text, m mood); insert into t values (1, 'x', 'sad')");
        catchUp(db, directory);
        db.run("alter table t drop gone, add n int default 7", "insert into t values (2, 'glad', 8)");
        catchUp(db, directory);
        System.exit(0);
    }

    private static Captured catchUp(TestDatabase db, Path directory) {
        return new Captured(directory, db.source().build(), "public.*").catchUp();
    }

    @Test
    void theStateOfFormatTwoOpensWhole() {
        var manifest = new LogDirectory(Path.of("src/test/resources/format-2"))
                .requireCommit()
                .manifest();
        SourceState state = SourceState.decode(
                manifest.sourceState(), manifest.sourceParts().toMap());

        assertThat(state.tables().values())
                .map(table -> table.schema() + " " + table.schema().key() + " "
                        + table.schema().columns().stream().map(Column::id).toList())
                .containsExactly(
                        "public.p(id integer) [id] [1]",
                        "public.t(id integer, m public.mood, n integer) [id] [1, 3, 4]");
        assertThat(state.tables().values()).allMatch(table -> table.horizon() > 0);
        assertThat(state.tables()
                        .get(TableName.parse("public.p"))
                        .shape()
                        .partitions()
                        .values())
                .singleElement()
                .matches(partition -> !partition.bounds().isAll());
        assertThat(state.lineage().values())
                .map(TableName::toString)
                .containsExactlyInAnyOrder("public.p", "public.p", "public.t");
        assertThat(savedAndRead(state)).isEqualTo(state);
    }

    /** A slot cannot be checked in, so this goes on as after a restore from a dump. */
    @Test
    void aLogOfFormatTwoRefusesAnotherServerAndGoesOnAfterAReload(@TempDir Path directory) throws IOException {
        Released.copy("format-2", directory);
        try (TestDatabase db = TestServer.shared().newDatabase()) {
            db.run(TYPES, "create table t (id int primary key, m mood, n int); insert into t values (2, 'glad', 8)");
            assertThatThrownBy(() -> catchUp(db, directory)).isInstanceOf(GapException.class);

            LoggerControl.of(directory).reloadAll();
            catchUp(db, directory);
            db.run("insert into t values (3, 'sad', 9)");

            assertThat(catchUp(db, directory).changes())
                    .filteredOn(change -> change.table().name().equals("t"))
                    .map(change -> change.operation() + " " + change.after())
                    .containsExactly(
                            "load {id=1, gone=x, m=sad}",
                            "insert {id=2, m=glad, n=8}",
                            "truncate {}",
                            "load {id=2, m=glad, n=8}",
                            "insert {id=3, m=sad, n=9}");
        }
    }

    @Test
    void theStateOfFormatOneOpensWholeAndRaisesNoDoubt() {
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
