package io.wakeline.cdc.extract.internal.copy;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.RowStore;
import io.wakeline.cdc.spi.RowStoreProvider;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A row store that commits together with a sink. Each of its states has a random token, which the sink stores in its checkpoint.
 * The writes are made durable in a journal first, then the sink commits, and then the store does.
 *
 * <pre>
 * journal     u64 token before, u64 token after, blocks of: u32 length, and writes: bytes key, u8 whether it is put, [bytes value]
 * key 0x00    u64 token
 * </pre>
 */
final class JournaledStore implements Closeable {
    /** The token of an empty store. */
    static final long EMPTY = 0;

    private static final byte[] TOKEN = {0};
    private static final byte[] END = {(byte) 0xff};
    private static final int BLOCK_BYTES = 1 << 18;

    private final RowStore store;
    private final FileChannel journal;
    private final ByteWriter block = new ByteWriter();
    private long token;

    /** The journal's size. It is 0 while nothing was written since the last commit. */
    private long written;

    /** Opens the store, and empties it unless it can be recovered to the state with the wanted token. */
    JournaledStore(RowStoreProvider provider, Path folder, long wanted) throws IOException {
        DurableFiles.createDirectories(folder);
        this.store = provider.open(folder);
        try {
            byte[] stored = store.get(TOKEN);
            token = stored == null ? EMPTY : ByteReader.longAt(stored, 0);
            if (token != wanted && !replay(folder.resolve("journal"), wanted)) {
                store.remove(TOKEN, END);
                token = EMPTY;
            }
            store.commit();
            this.journal = DurableFiles.openForWriting(folder.resolve("journal"));
            // Otherwise a power cut could lose the journal of a commit that the sink has completed.
            DurableFiles.syncDirectory(folder);
        } catch (IOException | RuntimeException failure) {
            store.close();
            throw failure;
        }
    }

    byte @Nullable [] get(byte[] key) {
        return store.get(key);
    }

    void scan(byte[] from, byte[] to, BiPredicate<byte[], byte[]> visitor) {
        store.scan(from, to, visitor);
    }

    /** With no value, it removes the key. A key starts with a byte from 1 to 254. */
    void put(byte[] key, byte @Nullable [] value) throws IOException {
        if (written == 0) {
            long before = token;
            token = ThreadLocalRandom.current().nextLong() | 1;
            journal.truncate(0);
            append(Bytes.concat(Longs.toByteArray(before), Longs.toByteArray(token)));
        }
        block.writeSized(key);
        block.writeBoolean(value != null);
        if (value != null) {
            block.writeSized(value);
        }
        apply(key, value);
        if (block.size() >= BLOCK_BYTES) {
            flush();
        }
    }

    /** Must be called before the sink's commit. Returns the token that the sink must store. */
    long prepare() throws IOException {
        if (written > 0) {
            flush();
            // Otherwise a power cut after the sink's commit could leave the store permanently behind the sink.
            journal.force(false);
        }
        return token;
    }

    /** Must be called after the sink's commit. */
    void commit() throws IOException {
        if (written > 0) {
            store.put(TOKEN, Longs.toByteArray(token));
            store.commit();
            journal.truncate(0);
            written = 0;
        }
    }

    @Override
    public void close() throws IOException {
        try (store) {
            journal.close();
        }
    }

    /** The sink stores a token only after its journal is complete, so a matching journal is safe to replay. */
    private boolean replay(Path file, long wanted) throws IOException {
        if (!Files.exists(file) || Files.size(file) < 2 * Long.BYTES) {
            return false;
        }
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
            if (in.readLong() != token || in.readLong() != wanted) {
                return false;
            }
            while (in.available() > 0) {
                ByteReader writes = new ByteReader(in.readNBytes(in.readInt()));
                while (writes.remaining() > 0) {
                    apply(writes.readSized(), writes.readBoolean() ? writes.readSized() : null);
                }
            }
        }
        token = wanted;
        store.put(TOKEN, Longs.toByteArray(token));
        return true;
    }

    private void apply(byte[] key, byte @Nullable [] value) {
        if (value == null) {
            store.remove(key);
        } else {
            store.put(key, value);
        }
    }

    private void flush() throws IOException {
        append(Bytes.concat(Ints.toByteArray(block.size()), block.toByteArray()));
        block.clear();
    }

    private void append(byte[] bytes) throws IOException {
        DurableFiles.write(journal, written, bytes, bytes.length);
        written += bytes.length;
    }
}
