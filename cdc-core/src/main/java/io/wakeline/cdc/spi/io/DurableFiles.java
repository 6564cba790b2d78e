package io.wakeline.cdc.spi.io;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * All the ways in which Wakeline creates and syncs files. Files and folders are created readable by their owner only.
 * All code that depends on the operating system is in this class.
 */
public final class DurableFiles {
    /** The JDK copies each write through a direct buffer of its size, and keeps that buffer. */
    private static final int CHUNK = 1 << 18;

    private DurableFiles() {}

    /**
     * Opens a file for writing, and creates it if it is missing. Its name is not durable until its folder is synced.
     */
    public static FileChannel openForWriting(Path file) throws IOException {
        return FileChannel.open(file, Set.of(CREATE, WRITE), ownerOnly(file, "rw-------"));
    }

    /**
     * Returns an error message if the path looks like a URL or has an unexpanded {@code ~}. Either would otherwise be
     * taken literally as a folder name.
     */
    public static Optional<String> problem(Path path) {
        return StreamSupport.stream(path.spliterator(), false)
                .map(Path::toString)
                .filter(part -> part.matches("[A-Za-z][A-Za-z0-9+.-]+:|(s3[an]?|gs|abfss?|wasbs?|hdfs|file):.*|~\\w*"))
                .findFirst()
                .map(
                        part -> "A path that has '" + part
                                + "' in it does not name a folder of this machine. Write one such as /var/data, and mount remote storage there");
    }

    /** Returns an error message if the current user cannot write to the folder or create it. */
    public static Optional<String> unwritable(Path directory) {
        Path nearest = Stream.iterate(directory.toAbsolutePath(), Objects::nonNull, Path::getParent)
                .filter(path -> Files.exists(path, LinkOption.NOFOLLOW_LINKS))
                .findFirst()
                .orElse(directory);
        return Files.isDirectory(nearest) && Files.isWritable(nearest)
                ? Optional.empty()
                : Optional.of(nearest + " is not a folder that this user may write to");
    }

    /** Creates a folder and its missing parents, durably. */
    public static void createDirectories(Path directory) throws IOException {
        Path absolute = directory.toAbsolutePath();
        Path parent = absolute.getParent();
        if (parent == null) {
            return;
        }
        if (!Files.isDirectory(absolute)) {
            if (!Files.isDirectory(parent)) {
                createDirectories(parent);
            }
            try {
                Files.createDirectory(absolute, ownerOnly(absolute, "rwx------"));
            } catch (FileAlreadyExistsException raced) {
                if (!Files.isDirectory(absolute)) {
                    throw new IOException(absolute + " is a file, where a folder is needed", raced);
                }
            }
        } else if (!Files.isWritable(parent) || !Files.isReadable(parent)) {
            return;
        }
        // Also for a folder that exists: whoever created it may have died before this sync.
        syncDirectory(parent);
    }

    /** Makes the names in a folder durable: files created, renamed or deleted. */
    public static void syncDirectory(Path directory) throws IOException {
        try (FileChannel channel = FileChannel.open(directory, READ)) {
            channel.force(true);
        }
    }

    /** Makes a file's bytes and length durable, whoever wrote them. */
    public static void sync(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file, READ)) {
            channel.force(false);
        }
    }

    /**
     * Replaces a file's content atomically and durably. A concurrent reader, or one after a power cut, sees either the
     * old content or the new.
     */
    public static void replace(Path file, byte[] content) throws IOException {
        Path draft = file.resolveSibling(file.getFileName() + ".tmp");
        try (FileChannel channel = openForWriting(draft)) {
            channel.truncate(0);
            write(channel, 0, content, content.length);
            // Or a power cut could leave the new name on an empty file.
            channel.force(false);
        }
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        // Or a power cut could bring the old content back.
        syncDirectory(requireNonNull(file.toAbsolutePath().getParent()));
    }

    /** Writes the first {@code length} bytes at an offset of the file. */
    public static void write(FileChannel channel, long offset, byte[] bytes, int length) throws IOException {
        for (int done = 0; done < length; ) {
            done += channel.write(ByteBuffer.wrap(bytes, done, Math.min(CHUNK, length - done)), offset + done);
        }
    }

    /**
     * Reads from an offset of the file into a range of the array. Returns the number of bytes read, which is less than
     * {@code length} only at the end of the file.
     */
    public static int read(FileChannel channel, long offset, byte[] bytes, int start, int length) throws IOException {
        int done = 0;
        while (done < length) {
            int read =
                    channel.read(ByteBuffer.wrap(bytes, start + done, Math.min(CHUNK, length - done)), offset + done);
            if (read < 0) {
                break;
            }
            done += read;
        }
        return done;
    }

    /** Returns a folder's entries sorted by name, or an empty list if the folder does not exist. */
    public static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.sorted().toList();
        } catch (NoSuchFileException missing) {
            return List.of();
        }
    }

    /** Deletes a folder and everything in it, without following symbolic links. */
    public static void deleteTree(Path directory) throws IOException {
        try (Stream<Path> all = Files.walk(directory)) {
            for (Path file : all.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }

    private static FileAttribute<?>[] ownerOnly(Path path, String permissions) {
        return path.getFileSystem().supportedFileAttributeViews().contains("posix")
                ? new FileAttribute<?>[] {
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
                }
                : new FileAttribute<?>[0];
    }
}
