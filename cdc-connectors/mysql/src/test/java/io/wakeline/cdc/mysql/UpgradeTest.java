package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.Survey;
import io.wakeline.cdc.testkit.testing.Captured;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Goes on from a position and a state in the form that the release wrote through Debezium's connector. */
class UpgradeTest {
    private final Maria database = new Maria();

    /** The release stored either the end of a transaction, or its start with a mark. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReleasedLogGoesOnFromItsFileAndOffsetWithNoLoad(boolean marked, @TempDir Path directory) {
        database.run(
                "create table t (id int primary key, v varchar(9)); flush binary logs; insert into t values (0, 'before')");
        List<String> status = status();
        database.run("insert into t values (1, 'logged')");
        TableSchema table = TableSchema.builder(database.name() + ".t")
                .columns(List.of(
                        new Column(
                                7, "id", new ColumnType(ValueKind.INT32, ColumnType.UNLIMITED, 0, "int"), false, null),
                        new Column(8, "v", new ColumnType(ValueKind.TEXT, 9, 0, "varchar"), true, null)))
                .key("id")
                .build();
        byte[] position = position(marked ? status : status(), marked);
        try (ChangeLogger released = ChangeLogger.builder(directory)
                .source(context -> new Released(table, position))
                .register(database.name() + ".t")
                .skipInitialLoad()
                .start()) {
            released.awaitCaughtUp(Replica.PATIENCE);
        }
        database.run("set global binlog_row_metadata = NO_LOG");
        try {
            database.run("update t set v = 'unnamed' where id = 1");
        } finally {
            database.run("set global binlog_row_metadata = FULL");
        }
        Captured log = database.capture(directory, "t").catchUp();
        database.run("delete from t where id = 0");

        assertThat(log.catchUp().lines()).containsExactly("update [1 logged][1 unnamed]", "delete [0 before][]");
        assertThat(log.changes())
                .allSatisfy(change -> assertThat(change.schema().columns())
                        .map(column -> column.with(Declaration.NONE))
                        .isEqualTo(table.columns()));
    }

    private List<String> status() {
        return List.of(database.rows("show master status").get(0).split("\\|", -1));
    }

    private static byte[] position(List<String> status, boolean marked) {
        ByteWriter out = new ByteWriter();
        out.write(1);
        out.writeAll(
                List.of(
                                List.of("file", "t", status.get(0)),
                                List.of("pos", "n", status.get(1)),
                                List.of("wakeline_done", "b", "true"))
                        .subList(0, marked ? 3 : 2),
                entry -> {
                    out.writeText(entry.get(0));
                    out.write(entry.get(1).charAt(0));
                    out.writeText(entry.get(2));
                });
        return out.toByteArray();
    }

    private static final class Released implements SourceSession {
        private final TableSchema table;
        private final byte[] position;
        private long barrier;

        Released(TableSchema table, byte[] position) {
            this.table = table;
            this.position = position;
        }

        @Override
        public Survey survey(Predicate<TableName> wanted) {
            return Survey.of(List.of(table));
        }

        @Override
        public void follow(Set<TableName> tables, ChangeWriter out) {
            ByteWriter state = new ByteWriter();
            state.write(101);
            state.writeText("1");
            state.writeVarint(8);
            state.writeAll(List.of(table), schema -> SchemaCodec.write(schema, state));
            state.writeAll(List.of("{}"), state::writeText);
            out.state(state.toByteArray());
            out.commit(position);
        }

        @Override
        public boolean poll(ChangeWriter out) {
            out.barrier(barrier);
            return false;
        }

        @Override
        public void barrier(long id) {
            barrier = id;
        }

        @Override
        public void acknowledge(byte[] reached) {}

        @Override
        public void close() {}
    }
}
