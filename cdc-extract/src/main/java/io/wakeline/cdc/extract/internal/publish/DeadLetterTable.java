package io.wakeline.cdc.extract.internal.publish;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.JsonEncoder;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.support.Secrets;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Writes dead letters to any sink, as inserts into a table with only text columns, which every target supports. */
public final class DeadLetterTable implements DeadLetterSink {
    private static final TableSchema LETTERS = TableSchema.builder("wakeline.dead_letters")
            .column("instance", ValueKind.TEXT)
            .column("position", ValueKind.TEXT)
            .column("source_table", ValueKind.TEXT)
            .column("operation", ValueKind.TEXT)
            .column("error", ValueKind.TEXT)
            .column("change", ValueKind.TEXT)
            .eventsOnly()
            .build();

    private final ChangeSink sink;
    private boolean open;

    public DeadLetterTable(ChangeSink sink) {
        this.sink = sink;
    }

    @Override
    public void deliver(List<Letter> letters, SinkContext instance) throws IOException {
        if (!open) {
            open = true;
            Path folder = instance.directory().resolve("dead-letters");
            DurableFiles.createDirectories(folder);
            sink.open(new SinkContext(
                    instance.log(),
                    instance.instance() + ".dead-letters",
                    folder,
                    new SinkState(instance.state(), "dead-letters/"),
                    instance.source(),
                    SinkContext.Failures.UNATTENDED,
                    instance.sole()));
        }
        JsonEncoder json = new JsonEncoder();
        for (Letter letter : letters) {
            Change change = letter.change();
            Row row = Row.of(
                    LETTERS,
                    instance.instance(),
                    change.position().toString(),
                    change.table().toString(),
                    change.operation().toString(),
                    Secrets.redact(letter.error().toString()).replaceAll("[\\p{Cntrl}&&[^\n\t]]", " "),
                    new String(json.encode(change), UTF_8));
            sink.write(new Change(
                    change.position(),
                    change.committedAt(),
                    Operation.INSERT,
                    Row.empty(LETTERS),
                    row,
                    false,
                    change.source()));
        }
        sink.commit(Checkpoint.at(letters.get(letters.size() - 1).change().position()));
    }

    @Override
    public void close() throws IOException {
        if (open) {
            open = false;
            sink.close();
        }
    }

    @Override
    public List<String> check() {
        return sink.check();
    }

    @Override
    public void cancel() {
        sink.cancel();
    }
}
