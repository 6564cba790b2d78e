package io.wakeline.cdc.iceberg.internal.lake;

import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.iceberg.internal.index.RowKey;
import io.wakeline.cdc.iceberg.internal.rows.Storage;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * The keys of the rows that one commit deletes from the tables' files. Positions alone would not do: another program may compact those
 * files, and expire them, before the commit reaches the table.
 *
 * <pre>
 * entries of: u32 the table's id in this journal, 16 bytes of its {@link RowKey}; then u32 0
 * </pre>
 */
final class DeleteJournal implements Closeable {
    /** Takes keys, and returns false to get no more. */
    interface Visitor {
        boolean key(RowKey key) throws IOException;
    }

    private final Storage storage;
    private final ByteWriter buffer = new ByteWriter();
    private @Nullable String location;
    private @Nullable OutputStream out;

    /** With a location, it reads the journal that an earlier opening left. */
    DeleteJournal(Storage storage, @Nullable String location) {
        this.storage = storage;
        this.location = location;
    }

    /** The id is above 0. */
    void add(int tableId, RowKey key) throws IOException {
        if (out == null) {
            OutputFile file = storage.newFile("keys");
            location = file.location();
            out = file.create();
        }
        buffer.clear();
        buffer.writeInt(tableId);
        buffer.writeLong(key.high());
        buffer.writeLong(key.low());
        out.write(buffer.array(), 0, buffer.size());
    }

    /** Makes it durable, and returns its location. Returns null if it has no entry. */
    @Nullable
    String finish() throws IOException {
        if (out != null) {
            out.write(new byte[Integer.BYTES]);
            close();
        }
        return location;
    }

    /** Gives the visitor one table's keys. Returns false if it has refused one. */
    boolean read(int tableId, Visitor visitor) throws IOException {
        if (location == null) {
            return true;
        }
        try (DataInputStream in = new DataInputStream(
                new BufferedInputStream(storage.io().newInputFile(location).newStream()))) {
            for (int id = in.readInt(); id != 0; id = in.readInt()) {
                RowKey key = new RowKey(in.readLong(), in.readLong());
                if (id == tableId && !visitor.key(key)) {
                    return false;
                }
            }
        }
        return true;
    }

    boolean isLost() {
        return location != null && !storage.io().newInputFile(location).exists();
    }

    /** Starts afresh for the next commit, once all tables have this one. */
    void discard() {
        if (location != null) {
            storage.discard(location);
            location = null;
        }
    }

    @Override
    public void close() throws IOException {
        try (OutputStream open = out) {
            out = null;
        }
    }
}
