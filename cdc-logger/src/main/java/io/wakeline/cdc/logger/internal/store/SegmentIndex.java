package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.internal.format.IndexEntry;
import io.wakeline.cdc.logger.internal.format.SegmentHeader;
import io.wakeline.cdc.logger.spi.SeekTarget;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * A segment's sparse index. It is never synced, and only saves time: a record that is missing or damaged makes a
 * reader start earlier.
 */
final class SegmentIndex {
    private SegmentIndex() {}

    static void append(GroupFiles files, SegmentHeader segment, IndexEntry entry) throws IOException {
        try (FileChannel channel = DurableFiles.openForWriting(files.index(segment.segment()))) {
            long wholeRecords = channel.size() / IndexEntry.SIZE * IndexEntry.SIZE;
            DurableFiles.write(channel, wholeRecords, entry.encode(segment), IndexEntry.SIZE);
        }
    }

    /** Writes the index of a segment that has none, as far as the segment can be read. */
    static void rebuild(GroupFiles files, long segment) throws IOException {
        List<IndexEntry> restarts = new ArrayList<>();
        try (SegmentReader reader = new SegmentReader(files, segment)) {
            long size = reader.size();
            while (reader.next(size, restarts::add) != null) {
                // Collects the restart frames.
            }
            for (IndexEntry entry : restarts) {
                append(files, reader.header(), entry);
            }
        } catch (LogDamageException forReadersToReport) {
            // Readers report the damage when they reach it.
        }
    }

    /** The offset of the first record that is damaged or incorrect, if there is one. */
    static OptionalLong firstFault(GroupFiles files, SegmentHeader segment, Predicate<IndexEntry> isTrue)
            throws IOException {
        byte[] bytes = CommitReader.bytesOf(files.index(segment.segment()));
        return IntStream.iterate(0, at -> at + IndexEntry.SIZE <= bytes.length, at -> at + IndexEntry.SIZE)
                .filter(at -> IndexEntry.decode(Arrays.copyOfRange(bytes, at, at + IndexEntry.SIZE), segment)
                        .filter(isTrue)
                        .isEmpty())
                .asLongStream()
                .findFirst();
    }

    /** The last restart frame that lies before the limit and not past the target, if the index knows one. */
    static Optional<IndexEntry> find(GroupFiles files, SegmentHeader segment, SeekTarget target, long limit)
            throws IOException {
        try (FileChannel channel = FileChannel.open(files.index(segment.segment()))) {
            IndexEntry best = null;
            long low = 0;
            long high = channel.size() / IndexEntry.SIZE;
            while (low < high) {
                long middle = (low + high) >>> 1;
                byte[] bytes = new byte[IndexEntry.SIZE];
                DurableFiles.read(channel, middle * IndexEntry.SIZE, bytes, 0, bytes.length);
                IndexEntry entry = IndexEntry.decode(bytes, segment).orElse(null);
                if (entry != null
                        && entry.offset() < limit
                        && target.mayStartAt(entry.transaction(), entry.index(), entry.logTime())) {
                    best = entry;
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            return Optional.ofNullable(best);
        } catch (NoSuchFileException none) {
            return Optional.empty();
        }
    }
}
