package io.wakeline.cdc.avro;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AvroFileSinkTest {
    private static final LogId LOG = new LogId(1);
    private static final TableSchema TABLE = table(new TableName("public", "t"));

    @TempDir
    Path out;

    private SinkContext context() {
        return new SinkContext(LOG, "lake", out.resolve(".instance"));
    }

    private static TableSchema table(TableName name) {
        return TableSchema.builder(name).column("id", ValueKind.INT32).build();
    }

    private static Change insert(TableSchema table, int id) {
        return new Change(
                Position.of(LOG, 1, id, 0),
                Instant.EPOCH,
                Operation.INSERT,
                Row.empty(table),
                Row.of(table, id),
                false);
    }

    private static Checkpoint after(int id) {
        return Checkpoint.at(Position.endOf(LOG, 1, id));
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> all = Files.walk(out)) {
            return all.filter(file -> file.toString().endsWith(".avro"))
                    .sorted()
                    .toList();
        }
    }

    private List<Object> ids() throws IOException {
        List<Object> ids = new ArrayList<>();
        for (Path file : files()) {
            try (var records =
                    new DataFileStream<GenericRecord>(Files.newInputStream(file), new GenericDatumReader<>())) {
                records.forEach(record -> ids.add(record.get("id")));
            }
        }
        return ids;
    }

    @Test
    void filesAppearAtTheCommitAndAnUncommittedRunLeavesNothing() throws IOException {
        ChangeSink sink = AvroFileSink.builder(out).rollSize(200_000).build();
        assertThat(sink.open(context())).contains(Checkpoint.START);
        for (int id = 1; id <= 10_000; id++) {
            sink.write(insert(TABLE, id));
        }
        assertThat(files()).isEmpty();
        sink.commit(after(10_000));
        sink.write(insert(TABLE, 10_001));
        sink.close();

        assertThat(sink.open(context())).contains(after(10_000));
        sink.write(insert(TABLE, 10_001));
        sink.commit(after(10_001));
        sink.close();

        assertThat(files()).hasSizeGreaterThan(3);
        assertThat(ids()).isEqualTo(IntStream.rangeClosed(1, 10_001).boxed().toList());
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(files().get(0))))
                .isEqualTo("rw-------");
    }

    @Test
    void aCommitThatWasCutShortIsFinishedByTheNextStart() throws IOException {
        ChangeSink sink = AvroFileSink.builder(out).build();
        sink.open(context());
        sink.write(insert(TABLE, 1));
        Path obstacle = Files.createDirectories(out.resolve("public.t/0000000001-"
                + insert(TABLE, 1).position() + "-" + context().instance() + ".avro"));
        assertThatThrownBy(() -> sink.commit(after(1))).isInstanceOf(IOException.class);
        sink.close();
        Files.delete(obstacle);

        assertThat(sink.open(context())).contains(after(1));
        sink.close();
        assertThat(ids()).containsExactly(1);
    }

    @Test
    void noTableNameLeadsOutOfItsOwnFolder() throws IOException {
        List<TableName> names = List.of(
                new TableName("..", "/../../x"),
                new TableName("", "."),
                new TableName("_a", "b"),
                new TableName("名".repeat(60), "a"),
                new TableName("名".repeat(60), "b"),
                new TableName("a.b", "c"),
                new TableName("a", "b.c"));
        ChangeSink sink = AvroFileSink.builder(out).build();
        sink.open(context());
        for (TableName name : names) {
            sink.write(insert(table(name), 1));
        }
        sink.commit(after(1));
        sink.close();

        assertThat(files())
                .map(Path::getParent)
                .hasSameSizeAs(names)
                .doesNotHaveDuplicates()
                .allMatch(folder -> folder.getParent().equals(out)
                        && folder.getFileName().toString().matches("[^._].*"));
    }
}
