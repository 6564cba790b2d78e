package io.wakeline.cdc.spi.file;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.ByteWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Writes a file per table and commit. Memory and file handles stay bounded, however many tables there are. */
final class FileSink implements ChangeSink {
    private static final int BLOCK_SIZE = 64 << 10;
    private static final int MAX_BUFFERED = 4 << 20;

    private final Path directory;
    private final FileFormat format;
    private final long rollSize;
    private final Duration rollInterval;
    private final Map<TableName, StagedFile> files = new HashMap<>();
    private final ByteWriter scratch = new ByteWriter();
    private @Nullable Staging staging;
    private long buffered;
    private boolean rolled;

    FileSink(Path directory, FileFormat format, long rollSize, Duration rollInterval) {
        this.directory = directory;
        this.format = format;
        this.rollSize = rollSize;
        this.rollInterval = rollInterval;
    }

    @Override
    public Optional<Checkpoint> open(SinkContext context) throws IOException {
        if (staging != null) {
            throw new ConfigurationException("The sink for " + directory + " is in use. Build one for each instance");
        }
        staging = new Staging(directory, context);
        format.open(context);
        Checkpoint checkpoint = staging.recover();
        if (checkpoint.equals(Checkpoint.START) && staging.hasNamesake()) {
            LoggerFactory.getLogger(FileSink.class)
                    .warn(
                            "{} already has files of an instance {} of another log. If that log was given up, remove them",
                            directory,
                            context.instance());
        }
        return Optional.of(checkpoint);
    }

    @Override
    public void write(Change change) throws IOException {
        StagedFile file = files.get(change.table());
        if (file != null && !file.schema().equals(change.schema())) {
            finish(file);
            file = null;
        }
        if (file == null) {
            file = new StagedFile(staging().add(change, format.extension()), change.schema(), format, scratch);
            files.put(change.table(), file);
        }
        buffered += file.add(change);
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
        staging().commit(checkpoint);
        rolled = false;
    }

    @Override
    public void abort() throws IOException {
        forget();
        staging().recover();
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
        Path nearest = Stream.iterate(directory.toAbsolutePath(), Objects::nonNull, Path::getParent)
                .filter(Files::exists)
                .findFirst()
                .orElse(directory);
        return Files.isDirectory(nearest) && Files.isWritable(nearest)
                ? List.of()
                : List.of(nearest + " is not a folder that this user may write to");
    }

    @Override
    public Duration flushLatency() {
        return rollInterval;
    }

    @Override
    public CommitNeed commitNeed() {
        return rolled ? CommitNeed.AFTER_TRANSACTION : CommitNeed.NONE;
    }

    private void finish(StagedFile file) throws IOException {
        buffered -= file.flush();
        file.finish();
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
