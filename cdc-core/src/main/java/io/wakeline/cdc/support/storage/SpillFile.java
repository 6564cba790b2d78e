package io.wakeline.cdc.support.storage;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Blocks of bytes that do not fit in memory, each as a u32 length and its content. The file is unlinked as soon as it
 * is opened, so a crash leaves nothing behind. It is created with the first block.
 */
public final class SpillFile implements AutoCloseable {
    private final Path folder;
    private @Nullable FileChannel channel;
    private long length;
    private long read;

    /** The file will be in this folder. */
    public SpillFile(Path folder) {
        this.folder = folder;
    }

    /** Appends the block's content to the file, and clears the block. */
    public void add(ByteWriter block) {
        try {
            if (channel == null) {
                Path file = folder.resolve(UUID.randomUUID() + ".tmp");
                DurableFiles.openForWriting(file).close();
                channel = FileChannel.open(
                        file, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE);
            }
            DurableFiles.write(
                    channel,
                    length,
                    ByteBuffer.allocate(Integer.BYTES).putInt(block.size()).array(),
                    Integer.BYTES);
            DurableFiles.write(channel, length + Integer.BYTES, block.array(), block.size());
        } catch (IOException failure) {
            throw WakelineException.cannot("write a temporary file in " + folder, failure);
        }
        length += Integer.BYTES + block.size();
        block.clear();
    }

    /** Returns the next unread block, or null if there is none. */
    public @Nullable ByteReader take() {
        return read == length ? null : new ByteReader(read(ByteReader.intAt(read(Integer.BYTES), 0)));
    }

    /** Discards all blocks. This object can be used again afterwards. */
    @Override
    public void close() {
        length = 0;
        read = 0;
        try (FileChannel open = channel) {
            channel = null;
        } catch (IOException failure) {
            throw WakelineException.cannot("close a temporary file in " + folder, failure);
        }
    }

    private byte[] read(int size) {
        byte[] bytes = new byte[size];
        try {
            if (DurableFiles.read(requireNonNull(channel), read, bytes, 0, size) < size) {
                throw new EOFException();
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("read a temporary file in " + folder, failure);
        }
        read += size;
        return bytes;
    }
}
