package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.logger.internal.store.Commit;
import io.wakeline.cdc.logger.internal.store.LocalHold;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A log's disk usage, with helpers that read the positions of its named consumers. Reading these changes nothing. */
public record LogFigures(LogState state, Map<String, Long> groupBytes, long rowStoreBytes, long freeBytes) {
    /** Reads the figures from a log's directory, whether or not its logger is running. */
    public static LogFigures read(Path root) throws IOException {
        LogDirectory directory = new LogDirectory(root);
        Commit commit = directory.requireCommit();
        return new LogFigures(
                commit.state(),
                commit.groupBytes(directory),
                sizeOf(directory.rows()),
                Files.getFileStore(root).getUsableSpace());
    }

    /** Returns each named consumer's folder, sorted by name. */
    public static List<Path> consumers(Path root) throws IOException {
        return DurableFiles.list(new LogDirectory(root).instances()).stream()
                .filter(folder -> Files.exists(folder.resolve("checkpoint")) || Files.exists(folder.resolve("status")))
                .toList();
    }

    /** Returns the last position committed by the consumer that owns this folder, or empty if it has not committed. */
    public static Optional<Position> positionOf(Path consumer) {
        return LocalHold.read(consumer).flatMap(Checkpoint::position);
    }

    /** Sums the sizes of a folder's files. The logger may replace a file concurrently. */
    private static long sizeOf(Path folder) throws IOException {
        long bytes = 0;
        for (Path file : DurableFiles.list(folder)) {
            try {
                bytes += Files.size(file);
            } catch (NoSuchFileException replaced) {
                // The file is gone, so it uses no space.
            }
        }
        return bytes;
    }
}
