package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.internal.format.CommitRecord;
import io.wakeline.cdc.logger.internal.format.Manifest;
import io.wakeline.cdc.logger.internal.format.ManifestCodec;
import io.wakeline.cdc.logger.internal.format.ManifestPlace;
import io.wakeline.cdc.logger.internal.format.Mark;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the last durable commit, with or without a writer at work. Recovery and readers agree because both use it. */
final class CommitReader {
    private CommitReader() {}

    /**
     * Returns the last durable commit, or null if there is no log. Reuses the manifest of {@code known} if it is still
     * valid.
     */
    static @Nullable Commit read(LogDirectory directory, @Nullable Commit known) throws IOException {
        byte[] mark = bytesOf(directory.mark());
        while (true) {
            try {
                return read(directory, Mark.decode(mark), known);
            } catch (LogDamageException damage) {
                // A concurrent commit can look like damage, but it also changes the mark.
                byte[] markNow = bytesOf(directory.mark());
                if (Arrays.equals(mark, markNow)) {
                    throw damage;
                }
                mark = markNow;
            }
        }
    }

    private static @Nullable Commit read(LogDirectory directory, Optional<Mark> mark, @Nullable Commit known)
            throws IOException {
        long marked = mark.map(Mark::sequence).orElse(0L);
        CommitRecord newest = null;
        for (int slot = 0; slot < 2; slot++) {
            Path file = directory.commitSlot(slot);
            byte[] bytes = bytesOf(file);
            CommitRecord record = CommitRecord.decode(bytes, file).orElse(null);
            if (record != null
                    && (newest == null || record.sequence() > newest.sequence())
                    && !(mark.isPresent() && mark.get().isFailedCommit(record.sequence(), bytes))) {
                newest = record;
            }
        }
        if (newest == null && marked == 0 && isBeforeFirstCommit(directory)) {
            return null;
        }
        if (newest == null || newest.sequence() < marked) {
            throw new LogDamageException(directory.commitSlot(marked), 0, "the last commit record is missing or wrong");
        }
        if (newest.sequence() > marked) {
            // Either its sync is under way, or a crash lost the mark. It may be shown only once it is durable.
            DurableFiles.sync(directory.commitSlot(newest.sequence()));
        }
        return new Commit(newest, manifestOf(newest, directory, known));
    }

    private static Manifest manifestOf(CommitRecord record, LogDirectory directory, @Nullable Commit known)
            throws IOException {
        ManifestPlace place = record.manifest();
        Manifest from = Manifest.empty();
        long offset = 0;
        if (known != null && known.record().log().equals(record.log())) {
            if (place.equals(known.record().manifest())) {
                return known.manifest();
            } else if (place.continues(known.record().manifest())) {
                from = known.manifest();
                offset = known.record().manifest().length();
            }
        }
        Path file = directory.manifest(place.generation());
        byte[] bytes = place.length() == 0 ? bytesOf(file) : bytesOf(file, offset, place.length());
        return ManifestCodec.decode(from, bytes, record.log(), place.generation(), file, offset);
    }

    /** Bytes missing from the file read as zeros, which fail their checksum. */
    private static byte[] bytesOf(Path file, long from, long to) throws IOException {
        byte[] bytes = new byte[Math.toIntExact(to - from)];
        try (FileChannel channel = FileChannel.open(file)) {
            DurableFiles.read(channel, from, bytes, 0, bytes.length);
            return bytes;
        } catch (NoSuchFileException missing) {
            return bytes;
        }
    }

    /** Whether every file here could be left over from a first commit that never completed. */
    private static boolean isBeforeFirstCommit(LogDirectory directory) throws IOException {
        return DurableFiles.list(directory.root()).stream()
                .noneMatch(file -> String.valueOf(file.getFileName()).startsWith(LogDirectory.MANIFEST_PREFIX)
                        && !file.equals(directory.manifest(1)));
    }

    static byte[] bytesOf(Path file) throws IOException {
        try {
            return Files.readAllBytes(file);
        } catch (NoSuchFileException missing) {
            return new byte[0];
        }
    }
}
