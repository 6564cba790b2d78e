package io.wakeline.cdc.logger.internal.store;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.logger.internal.format.CommitRecord;
import io.wakeline.cdc.logger.internal.format.LogEnd;
import io.wakeline.cdc.logger.internal.format.Manifest;
import io.wakeline.cdc.logger.internal.format.ManifestCodec;
import io.wakeline.cdc.logger.internal.format.ManifestPlace;
import io.wakeline.cdc.logger.internal.format.Mark;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Makes commits durable, in two rounds of sync. For one thread at a time. */
final class CommitWriter implements Closeable {
    private final LogDirectory directory;
    private final LogId log;
    private final Map<Path, FileChannel> channels = new HashMap<>();
    private @Nullable Commit last;

    CommitWriter(LogDirectory directory, @Nullable Commit last, LogId ifNew) {
        this.directory = directory;
        this.log = last == null ? ifNew : last.record().log();
        this.last = last;
    }

    /** After a failure this must not be called again: a sync that is retried can succeed with the data lost. */
    @SuppressWarnings("ReferenceEquality") // A manifest is replaced whenever it changes.
    Commit commit(LogEnd end, Manifest manifest, FileWork work) throws IOException {
        Commit before = last;
        long sequence = before == null ? 1 : before.record().sequence() + 1;
        ManifestPlace place = before != null && before.manifest() == manifest && !work.rewritesManifest
                ? before.record().manifest()
                : writeManifest(manifest, work);
        if (channels.isEmpty()) {
            openFiles(work);
        }
        for (Path file : work.written) {
            // Without this sync, a power cut could keep the commit record and lose the data that it refers to.
            DurableFiles.sync(file);
        }
        for (Path folder : work.folders) {
            // Without this sync, a power cut could lose a new file's directory entry.
            DurableFiles.syncDirectory(folder);
        }
        writeRecord(new CommitRecord(log, sequence, place, end));
        last = new Commit(new CommitRecord(log, sequence, place, end), manifest);
        return last;
    }

    private void openFiles(FileWork work) throws IOException {
        for (Path file : List.of(directory.commitSlot(0), directory.commitSlot(1), directory.mark())) {
            channels.put(file, DurableFiles.openForWriting(file));
        }
        work.folders.add(directory.root());
    }

    /** Adds what has changed to the manifest's file, or starts the next file. */
    private ManifestPlace writeManifest(Manifest manifest, FileWork work) throws IOException {
        ManifestPlace place = last == null ? ManifestPlace.NONE : last.record().manifest();
        byte[] bytes =
                ManifestCodec.encode(last == null ? manifest : last.manifest(), manifest, log, place.generation());
        if (work.rewritesManifest || !place.hasRoomFor(bytes.length)) {
            work.obsolete.add(directory.manifest(place.generation()));
            work.folders.add(directory.root());
            bytes = ManifestCodec.encode(Manifest.empty(), manifest, log, place.generation() + 1);
            place = new ManifestPlace(place.generation() + 1, bytes.length, 0);
        }
        Path file = directory.manifest(place.generation());
        try (FileChannel channel = DurableFiles.openForWriting(file)) {
            channel.truncate(place.length());
            DurableFiles.write(channel, place.length(), bytes, bytes.length);
        }
        work.written.add(file);
        return new ManifestPlace(place.generation(), place.base(), place.length() + bytes.length);
    }

    private void writeRecord(CommitRecord record) throws IOException {
        try {
            // The commit point. Without this sync, a power cut could lose what was acknowledged and delivered.
            overwrite(directory.commitSlot(record.sequence()), record.encode()).force(false);
        } catch (IOException failure) {
            try {
                overwrite(
                        directory.mark(), new Mark(record.sequence() - 1, OptionalInt.of(record.checksum())).encode());
            } catch (IOException also) {
                failure.addSuppressed(also);
            }
            throw failure;
        }
        overwrite(directory.mark(), new Mark(record.sequence(), OptionalInt.empty()).encode());
    }

    private FileChannel overwrite(Path file, byte[] bytes) throws IOException {
        FileChannel channel = requireNonNull(channels.get(file));
        DurableFiles.write(channel, 0, bytes, bytes.length);
        return channel;
    }

    @Override
    public void close() throws IOException {
        for (FileChannel channel : channels.values()) {
            channel.close();
        }
    }
}
