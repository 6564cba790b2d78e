package io.wakeline.cdc.internal;

import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Keeps a second writer, in this process or another, out of a folder. The operating system releases the lock when its
 * process dies.
 */
public final class DirectoryLock implements Closeable {
    /** Closing any descriptor of a file drops the process's POSIX lock on it, so each file is opened only once. */
    private static final Map<Path, FileChannel> CHANNELS = new HashMap<>();

    private final Path file;
    private final FileChannel channel;

    private DirectoryLock(Path file, FileChannel channel) {
        this.file = file;
        this.channel = channel;
    }

    /** Creates the folder if need be and takes its lock. Empty if someone holds it; never waits. */
    public static Optional<DirectoryLock> tryAcquire(Path directory) throws IOException {
        DurableFiles.createDirectories(directory);
        Path file = directory.toRealPath().resolve("lock");
        synchronized (CHANNELS) {
            FileChannel channel = CHANNELS.get(file);
            if (channel == null) {
                channel = DurableFiles.openForWriting(file);
                CHANNELS.put(file, channel);
            }
            DirectoryLock lock = new DirectoryLock(file, channel);
            try {
                if (channel.tryLock() != null) {
                    return Optional.of(lock);
                }
            } catch (OverlappingFileLockException heldInThisProcess) {
                return Optional.empty();
            } catch (IOException failure) {
                lock.close();
                throw failure;
            }
            lock.close();
            return Optional.empty();
        }
    }

    @Override
    public void close() throws IOException {
        synchronized (CHANNELS) {
            CHANNELS.remove(file, channel);
            channel.close();
        }
    }
}
