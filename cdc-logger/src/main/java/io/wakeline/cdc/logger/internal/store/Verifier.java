package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.Verification;
import io.wakeline.cdc.logger.internal.format.Frames;
import io.wakeline.cdc.logger.internal.format.IndexEntry;
import io.wakeline.cdc.logger.internal.format.LogEnd;
import io.wakeline.cdc.logger.internal.read.GroupReader;
import io.wakeline.cdc.logger.spi.FrameCursor;
import io.wakeline.cdc.logger.spi.FramePlace;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.support.storage.Checksummed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Reads every committed byte of a log, and goes on after damage, so that it can name each file that has any. */
public final class Verifier {
    private final LogDirectory directory;
    private final BiConsumer<Long, Long> progress;
    private final List<LogDamageException> damage = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private long files;
    private long bytes;
    private long total;
    private long entries;

    public Verifier(LogDirectory directory, BiConsumer<Long, Long> progress) {
        this.directory = directory;
        this.progress = progress;
    }

    public Verification run() {
        try {
            checkCheckpoints();
            Commit commit = directory.requireCommit();
            checkSpares();
            for (int group = 0; group < commit.manifest().groups().size(); group++) {
                total += commit.files(directory, group)
                        .size(commit.manifest().groups().get(group).firstSegment(), commit.extent(group));
            }
            for (int group = 0; group < commit.manifest().groups().size(); group++) {
                checkGroup(commit, group);
            }
        } catch (LogDamageException found) {
            // Without the commit record and its manifest, nothing says which other bytes count.
            damage.add(found);
        } catch (IOException failure) {
            throw WakelineException.cannot("verify the log in " + directory.root(), failure);
        }
        return new Verification(files, bytes, entries, List.copyOf(damage), List.copyOf(notes));
    }

    private void checkCheckpoints() throws IOException {
        for (Path folder : DurableFiles.list(directory.instances())) {
            try {
                files += Files.isDirectory(folder) && LocalHold.read(folder).isPresent() ? 1 : 0;
            } catch (LogDamageException found) {
                damage.add(found);
            }
        }
    }

    /** Checks the commit records and the mark. A running logger may be writing one, so a bad file is read twice. */
    private void checkSpares() throws IOException {
        files += 4;
        for (Path file : List.of(directory.commitSlot(0), directory.commitSlot(1), directory.mark())) {
            byte[] content = CommitReader.bytesOf(file);
            if (content.length > 0
                    && Checksummed.unwrap(content).isEmpty()
                    && Arrays.equals(content, CommitReader.bytesOf(file))) {
                notes.add(file + " is torn at offset 0. The log does not need it, and the next commits rewrite it");
            }
        }
    }

    private void checkGroup(Commit commit, int group) throws IOException {
        GroupFiles groupFiles = commit.files(directory, group);
        LogEnd.Extent extent = commit.extent(group);
        for (long segment = commit.manifest().groups().get(group).firstSegment();
                segment <= extent.segment();
                segment++) {
            try (SegmentReader reader = new SegmentReader(groupFiles, segment)) {
                files++;
                checkSegment(
                        reader,
                        groupFiles,
                        segment < extent.segment() ? SegmentReader.SEALED : extent.length(),
                        commit.state());
            } catch (LogDamageException found) {
                damage.add(found);
            } catch (NoSuchFileException missing) {
                if (segment
                        >= directory
                                .requireCommit()
                                .manifest()
                                .groups()
                                .get(group)
                                .firstSegment()) {
                    damage.add(new LogDamageException(groupFiles.segment(segment), 0, "it is missing"));
                }
            }
            progress.accept(bytes, total);
        }
    }

    private void checkSegment(SegmentReader reader, GroupFiles groupFiles, long limit, LogState state)
            throws IOException {
        Path file = groupFiles.segment(reader.header().segment());
        Set<IndexEntry> restarts = new HashSet<>();
        FrameCursor frames = new FrameCursor() {
            private boolean sealed;

            @Override
            public @Nullable ByteReader next() {
                try {
                    ByteReader body = sealed ? null : reader.next(limit, restarts::add);
                    sealed = body == null || Frames.type(body) == Frames.SEAL;
                    return sealed ? null : body;
                } catch (IOException failure) {
                    throw WakelineException.cannot("read " + file, failure);
                }
            }

            @Override
            public FramePlace place() {
                return new FramePlace(reader.header().segment(), reader.offset());
            }

            @Override
            public void close() {}
        };
        Position last = state.endOf(reader.header().afterTransaction());
        GroupReader decoder = new GroupReader(frames, table -> true, audience -> true, state.endOf(0), Long.MIN_VALUE);
        while (decoder.advance(state)) {
            if (decoder.head().position().compareTo(last) <= 0) {
                throw new LogDamageException(
                        file, reader.offset(), "the frame before this offset has entries out of order");
            }
            last = decoder.head().position();
            entries++;
        }
        bytes += reader.offset();
        if (reader.offset() < (limit == SegmentReader.SEALED ? reader.size() : limit)) {
            throw new LogDamageException(file, reader.offset(), "it has bytes that no commit accounts for");
        }
        SegmentIndex.firstFault(
                        groupFiles, reader.header(), entry -> entry.offset() >= limit || restarts.contains(entry))
                .ifPresent(offset -> notes.add(groupFiles.index(reader.header().segment()) + " is wrong at offset "
                        + offset + ". That only slows seeking. Delete it, and the logger's next start rebuilds it"));
    }
}
