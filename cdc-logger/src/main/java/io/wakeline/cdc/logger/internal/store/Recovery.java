package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.logger.internal.format.LogEnd;
import io.wakeline.cdc.logger.spi.SeekTarget;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;

/** Brings the files back to the last durable commit, under the writer's lock. It can be cut short at any point. */
final class Recovery {
    private static final SeekTarget END = new SeekTarget(Long.MAX_VALUE, 0, 0);

    private Recovery() {}

    /** Checks the end of each group, where the writer will go on. Changes no file. */
    static void check(LogDirectory directory, Commit commit) throws IOException {
        for (int group = 0; group < commit.manifest().groups().size(); group++) {
            GroupFiles files = commit.files(directory, group);
            LogEnd.Extent extent = commit.extent(group);
            try (SegmentReader reader = new SegmentReader(files, extent.segment())) {
                reader.seek(END, extent.length());
                while (reader.next(extent.length()) != null) {
                    // Reading a frame checks it.
                }
            } catch (NoSuchFileException missing) {
                throw new GapException("Segment " + files.segment(extent.segment()) + " is missing. Put it back, or "
                        + "restore the directory from a backup");
            }
        }
    }

    /**
     * Removes all that the commit does not name, and rebuilds missing indexes. A power cut that undoes this does no
     * harm, so nothing is synced.
     */
    static void trim(LogDirectory directory, Commit commit) throws IOException {
        for (int group = 0; group < commit.manifest().groups().size(); group++) {
            GroupFiles files = commit.files(directory, group);
            LogEnd.Extent extent = commit.extent(group);
            try (FileChannel channel = DurableFiles.openForWriting(files.segment(extent.segment()))) {
                channel.truncate(extent.length());
            }
            long first = commit.manifest().groups().get(group).firstSegment();
            Set<Path> present = new LinkedHashSet<>(DurableFiles.list(files.folder()));
            for (Path file : present) {
                long segment = files.numberOf(file).orElse(first);
                if (segment < first || segment > extent.segment()) {
                    Files.delete(file);
                } else if (file.equals(files.segment(segment)) && !present.contains(files.index(segment))) {
                    SegmentIndex.rebuild(files, segment);
                }
            }
        }
        for (Path file : DurableFiles.list(directory.root())) {
            if (String.valueOf(file.getFileName()).matches(LogDirectory.MANIFEST_PREFIX + "\\d+")
                    && !file.equals(
                            directory.manifest(commit.record().manifest().generation()))) {
                Files.delete(file);
            }
        }
    }
}
