package io.wakeline.cdc.spi.file;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.LostName;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.StateEntries;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Writes a file per table and commit. Memory and file handles stay bounded, however many tables there are. */
final class FileSink implements ChangeSink, CommitTiming {
    private static final int BLOCK_SIZE = 64 << 10;
    private static final int MAX_BUFFERED = 4 << 20;

    private final Path directory;
    private final Supplier<FileFormat> formats;
    private final FileFormat format;
    private final Readers readers;
    private final long rollSize;
    private final Duration rollInterval;
    private final Map<TableName, StagedFile> files = new HashMap<>();
    private final ByteWriter scratch = new ByteWriter();
    private @Nullable Staging staging;
    private WrittenColumns columns = new WrittenColumns(Checkpoint.START);
    private long buffered;
    private boolean rolled;

    FileSink(Path directory, Supplier<FileFormat> formats, long rollSize, Duration rollInterval, Readers readers) {
        this.directory = directory;
        this.formats = formats;
        this.format = formats.get();
        this.readers = readers;
        this.rollSize = rollSize;
        this.rollInterval = rollInterval;
    }

    @Override
    public Optional<Checkpoint> open(SinkContext context) throws IOException {
        if (staging != null) {
            throw new ConfigurationException("The sink for " + directory + " is in use. Build one for each instance");
        }
        staging = new Staging(directory, context.key(), context, readers);
        format.open(context);
        Checkpoint checkpoint = staging.recover();
        staging.takeOverLostLogs(checkpoint);
        columns = new WrittenColumns(checkpoint);
        return Optional.of(checkpoint.withState(Checkpoint.Owner.FILES, StateEntries.EMPTY));
    }

    @Override
    public void write(Change change) throws IOException {
        if (change.operation() == Operation.TRUNCATE && format.reportsLostNames()) {
            // After a truncate, no rows remain that a column rename or drop would affect.
            columns.record(change.schema());
        }
        add(change);
    }

    @Override
    public void notice(TableNotice notice) throws IOException {
        if (notice.fillsRows()) {
            add(notice);
        } else if (notice.kind() == TableNotice.Kind.SCHEMA
                && reportsColumnsOf(notice)
                && !columns.lostIn(notice.schema()).isEmpty()) {
            fileFor(notice);
        }
    }

    /** A stale table's column ids may be unreliable, and its load replaces all rows anyway. */
    private boolean reportsColumnsOf(LogEntry entry) {
        return format.reportsLostNames()
                && !(entry instanceof Change change
                        ? change.stale()
                        : !((TableNotice) entry).reason().isEmpty());
    }

    private StagedFile fileFor(LogEntry entry) throws IOException {
        StagedFile file = files.get(entry.table());
        if (file != null && !file.schema().equals(entry.schema())) {
            finish(file);
            file = null;
        }
        if (file == null) {
            file = new StagedFile(staging().add(entry, format.extension()), entry.schema(), format, scratch);
            files.put(entry.table(), file);
            Optional<FileFormat.Description> description = format.describe(entry.schema());
            if (description.isPresent()) {
                staging().addBeside(description.get());
            }
            if (reportsColumnsOf(entry)) {
                for (LostName lost : columns.lostIn(entry.schema())) {
                    buffered += file.add(entry, lost);
                }
                columns.record(entry.schema());
            }
        }
        return file;
    }

    private void add(LogEntry entry) throws IOException {
        StagedFile file = fileFor(entry);
        buffered += file.add(entry);
        if (file.size() >= rollSize) {
            finish(file);
            rolled = true;
        } else if (file.buffered() >= BLOCK_SIZE) {
            buffered -= file.flush();
        } else if (buffered >= MAX_BUFFERED) {
            for (StagedFile each : files.values()) {
                buffered -= each.flush();
            }
        }
    }

    @Override
    public void commit(Checkpoint checkpoint) throws IOException {
        for (StagedFile file : List.copyOf(files.values())) {
            finish(file);
        }
        staging().commit(columns.addTo(checkpoint));
        rolled = false;
    }

    @Override
    public void abort() throws IOException {
        forget();
        columns = new WrittenColumns(staging().recover());
    }

    @Override
    public void close() throws IOException {
        forget();
        if (staging != null) {
            staging.close();
            staging = null;
        }
    }

    @Override
    public List<String> check() {
        return DurableFiles.unwritable(directory).stream().toList();
    }

    @Override
    public List<String> check(SinkContext context, List<PlannedTable> tables) {
        List<String> problems = new ArrayList<>();
        FileFormat unopened = formats.get();
        for (PlannedTable table : tables) {
            DurableFiles.unwritable(
                            directory.resolve(FolderName.of(table.schema().table())))
                    .filter(problem -> !check().contains(problem))
                    .ifPresent(problems::add);
            try {
                unopened.start(table.schema(), new ByteWriter());
            } catch (WakelineException refused) {
                problems.add(String.valueOf(refused.getMessage()));
            }
        }
        return problems;
    }

    @Override
    public Duration flushLatency() {
        return rollInterval;
    }

    @Override
    public Need commitNeed() {
        return rolled ? Need.AFTER_TRANSACTION : Need.NONE;
    }

    private void finish(StagedFile file) throws IOException {
        buffered -= file.flush();
        file.finish(staging());
        files.remove(file.schema().table());
    }

    private void forget() {
        files.clear();
        buffered = 0;
        rolled = false;
    }

    private Staging staging() {
        return requireNonNull(staging, "The sink is not open");
    }
}
