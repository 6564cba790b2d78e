package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.logger.LoggedGroup;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What a log takes on disk, and where its named consumers stand. Reading them changes nothing. */
public record LogFigures(Commit commit, Map<String, Long> groupBytes, long freeBytes) {
    public static LogFigures read(LogDirectory directory) throws IOException {
        Commit commit = directory.requireCommit();
        Map<String, Long> groups = new TreeMap<>();
        for (int number = 0; number < commit.catalog().groups().size(); number++) {
            LoggedGroup group = commit.catalog().groups().get(number);
            groups.merge(
                    group.name(),
                    commit.files(directory, number).size(group.firstSegment(), commit.extent(number)),
                    Long::sum);
        }
        return new LogFigures(
                commit, groups, Files.getFileStore(directory.root()).getUsableSpace());
    }

    /** Each consumer's folder, by name. */
    public static List<Path> consumers(LogDirectory directory) throws IOException {
        return DurableFiles.list(directory.instances()).stream()
                .filter(folder -> Files.exists(folder.resolve("checkpoint")) || Files.exists(folder.resolve("status")))
                .toList();
    }

    public static Optional<Position> positionOf(Path consumer) {
        return LocalHold.read(consumer).flatMap(Checkpoint::position);
    }
}
