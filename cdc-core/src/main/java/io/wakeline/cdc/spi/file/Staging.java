package io.wakeline.cdc.spi.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.internal.DirectoryLock;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.support.storage.Checksummed;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/**
 * Makes a set of files and a checkpoint take effect together.
 *
 * <pre>
 * out/.wakeline/LOG-INSTANCE/N.part        a file being written
 * out/.wakeline/LOG-INSTANCE/checkpoint    u8 version, the next N, the checkpoint, and where each part belongs
 * out/TABLE/N-POSITION-INSTANCE.EXT        a finished file; names sort in the order of delivery
 * </pre>
 *
 * Replacing {@code checkpoint} is the commit point. The parts that it lists are renamed afterwards, by the next start
 * if need be; any other part is discarded. So the reader of the files may move or delete them at will.
 */
final class Staging implements Closeable {
    private static final int VERSION = 1;

    private record Move(String part, String folder, String name) {}

    private final Path directory;
    private final Path staging;
    private final Path record;
    private final SinkContext context;
    private final Readers readers;
    private final DirectoryLock lock;
    private final List<Move> moves = new ArrayList<>();
    private final Map<String, Long> checksums = new HashMap<>();
    private long next = 1;

    Staging(Path directory, String key, SinkContext context, Readers readers) throws IOException {
        this.readers = readers;
        this.directory = directory;
        this.staging = directory.resolve(".wakeline").resolve(key);
        this.record = staging.resolve("checkpoint");
        this.context = context;
        readers.create(directory);
        readers.grantAccess(directory);
        DurableFiles.createDirectories(directory.resolve(".wakeline"));
        this.lock = DirectoryLock.tryAcquire(staging).orElseThrow(() -> {
            String busy = "Instance " + context.instance() + " is already writing to " + directory;
            return context.sole()
                    ? new RetryableException(
                            busy
                                    + ", in a process that has lost its lease but still holds the lock there. If that process is frozen, kill it.")
                    : new WakelineException(busy);
        });
    }

    static WakelineException tamperedWith(Path part) {
        return new WakelineException(
                part
                        + " was deleted or changed while it was being written, and is not published. Leave the folder .wakeline alone, and start the instance again");
    }

    /** Finishes the last commit of each lost log that this one replaces, and continues its file numbering. */
    void takeOverLostLogs(Checkpoint own) throws IOException {
        List<String> keys = DurableFiles.list(directory.resolve(".wakeline")).stream()
                .filter(other -> Files.exists(other.resolve("checkpoint")))
                .map(other -> String.valueOf(other.getFileName()))
                .toList();
        if (own.equals(Checkpoint.START)) {
            context.requireNoLostKey(keys);
        }
        for (String key : context.replacedKeys(keys)) {
            try (Staging lost = new Staging(directory, key, context, readers)) {
                lost.recover();
                next = Math.max(next, lost.next);
            }
        }
    }

    /** Finishes the last commit, discards all after it, and returns its checkpoint. */
    Checkpoint recover() throws IOException {
        Checkpoint checkpoint = Checkpoint.START;
        checksums.clear();
        moves.clear();
        if (Files.exists(record)) {
            // A process that died may have renamed the record without making that durable.
            DurableFiles.syncDirectory(staging);
            ByteReader in = Checksummed.unwrap(Files.readAllBytes(record))
                    .filter(content -> content.readByte() == VERSION)
                    .orElseThrow(() -> new WakelineException(record + " is damaged, or from a later release"));
            next = Math.max(next, in.readVarint());
            checkpoint = Checkpoint.parse(in.readText());
            moves.addAll(in.readAll(() -> new Move(in.readText(), in.readText(), in.readText())));
            // A part that is gone was published before the crash.
            publish(move -> {});
        }
        for (Path file : DurableFiles.list(staging)) {
            if (file.toString().endsWith(".part")) {
                Files.delete(file);
            }
        }
        return checkpoint;
    }

    /** Names the part for a file that starts with this entry. */
    Path add(LogEntry first, String extension) {
        String name =
                String.format(Locale.ROOT, "%010d-%s-%s.%s", next, first.position(), context.instance(), extension);
        Move move = new Move(next++ + ".part", FolderName.of(first.table()), name);
        moves.add(move);
        return staging.resolve(move.part());
    }

    /** Writes a file that appears just before the one that was added last, under its name. */
    void addBeside(FileFormat.Description description) throws IOException {
        Move last = moves.get(moves.size() - 1);
        Move move = new Move(
                description.extension() + last.part(),
                last.folder(),
                last.name().replaceFirst("[^.]*$", description.extension()));
        moves.add(moves.size() - 1, move);
        byte[] bytes = description.text().getBytes(UTF_8);
        CRC32C checksum = new CRC32C();
        checksum.update(bytes);
        DurableFiles.replace(staging.resolve(move.part()), bytes);
        finished(staging.resolve(move.part()), checksum.getValue());
    }

    /** Records a part's checksum, once its bytes are durable. */
    void finished(Path part, long crc32c) {
        checksums.put(String.valueOf(part.getFileName()), crc32c);
    }

    /** Commits every part that was added. Each must be finished. */
    void commit(Checkpoint checkpoint) throws IOException {
        for (Move move : moves) {
            requireIntact(move.part());
        }
        // Do whatever can fail before the commit point. After it, a deleted part looks like a published one.
        for (String folder : moves.stream().map(Move::folder).distinct().toList()) {
            DurableFiles.createDirectories(directory.resolve(folder));
        }
        if (!moves.isEmpty()) {
            // Or a power cut could keep the record and lose a part, which would then look as if it had been published.
            DurableFiles.syncDirectory(staging);
        }
        DurableFiles.replace(record, Checksummed.wrap(out -> {
            out.write(VERSION);
            out.writeVarint(next);
            out.writeText(checkpoint.toString());
            out.writeAll(moves, move -> {
                out.writeText(move.part());
                out.writeText(move.folder());
                out.writeText(move.name());
            });
        }));
        publish(move -> {
            throw new WakelineException(
                    "File " + move.name() + " of " + directory.resolve(move.folder()) + " was deleted from " + staging
                            + " just as it was committed. Reset the instance to before the position in that name");
        });
    }

    private void requireIntact(String name) throws IOException {
        Path part = staging.resolve(name);
        try (CheckedInputStream in = new CheckedInputStream(Files.newInputStream(part), new CRC32C())) {
            in.transferTo(OutputStream.nullOutputStream());
            if (!Objects.equals(checksums.remove(name), in.getChecksum().getValue())) {
                throw tamperedWith(part);
            }
        } catch (NoSuchFileException deleted) {
            throw tamperedWith(part);
        }
    }

    private void publish(Consumer<Move> ifGone) throws IOException {
        Set<Path> folders = new HashSet<>();
        for (Move move : moves) {
            Path part = staging.resolve(move.part());
            Path folder = directory.resolve(move.folder());
            if (Files.exists(part)) {
                if (folders.add(folder)) {
                    DurableFiles.createDirectories(folder);
                    readers.grantAccess(folder);
                }
                readers.grantAccess(part);
                Files.move(part, folder.resolve(move.name()), StandardCopyOption.ATOMIC_MOVE);
            } else {
                ifGone.accept(move);
                if (Files.isDirectory(folder)) {
                    folders.add(folder);
                }
            }
        }
        for (Path folder : folders) {
            // Or a power cut could undo a rename that the next record no longer lists.
            DurableFiles.syncDirectory(folder);
        }
        moves.clear();
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
