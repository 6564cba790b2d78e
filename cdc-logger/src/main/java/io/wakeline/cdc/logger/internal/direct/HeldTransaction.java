package io.wakeline.cdc.logger.internal.direct;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Micros;
import io.wakeline.cdc.logger.internal.format.Entries;
import io.wakeline.cdc.spi.io.ByteReader;
import io.wakeline.cdc.spi.io.ByteWriter;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.EOFException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one transaction's entries from a consumer until its commit. A large one goes to a file that has no name, in blocks.
 *
 * <pre>
 * block: u32 length, entries     entry: u8 tag, varint index, signed commit time, varint schema number, body
 * </pre>
 */
final class HeldTransaction implements AutoCloseable {
    private static final int BLOCK_SIZE = 1 << 20;

    private final Path file;
    private final IdentityHashMap<TableSchema, Integer> numbers = new IdentityHashMap<>();
    private final List<Row> schemas = new ArrayList<>();
    private final ByteWriter block = new ByteWriter();
    private @Nullable FileChannel spilled;
    private long length;

    HeldTransaction(Path folder) {
        this.file = folder.resolve("transaction.tmp");
        block.writeInt(0);
    }

    void add(LogEntry entry) {
        block.write(Entries.tag(entry));
        block.writeVarint(entry.position().index());
        block.writeSigned(Micros.of(entry.committedAt()));
        block.writeVarint(numbers.computeIfAbsent(entry.schema(), schema -> {
            schemas.add(Row.empty(schema));
            return schemas.size() - 1;
        }));
        Entries.writeBody(entry, block);
        if (block.size() >= BLOCK_SIZE) {
            spill();
        }
    }

    /** Hands over the entries, in the transaction of this position, and forgets them. */
    void release(Position any, Consumer<LogEntry> out) {
        try {
            for (long at = 0; at < length; ) {
                int size = ByteReader.intAt(read(at, Integer.BYTES), 0);
                decode(new ByteReader(read(at + Integer.BYTES, size)), any, out);
                at += Integer.BYTES + size;
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("read " + file, failure);
        }
        decode(new ByteReader(block.array(), Integer.BYTES, block.size() - Integer.BYTES), any, out);
        close();
    }

    /** Forgets the entries. It can then take another transaction. */
    @Override
    public void close() {
        numbers.clear();
        schemas.clear();
        block.clear();
        block.writeInt(0);
        length = 0;
        try (FileChannel open = spilled) {
            spilled = null;
        } catch (IOException failure) {
            throw WakelineException.cannot("close " + file, failure);
        }
    }

    private void spill() {
        try {
            if (spilled == null) {
                DurableFiles.openForWriting(file).close();
                spilled = FileChannel.open(
                        file, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE);
            }
            block.setInt(0, block.size() - Integer.BYTES);
            DurableFiles.write(spilled, length, block.array(), block.size());
        } catch (IOException failure) {
            throw WakelineException.cannot("hold a transaction in " + file, failure);
        }
        length += block.size();
        block.clear();
        block.writeInt(0);
    }

    private byte[] read(long offset, int size) throws IOException {
        byte[] bytes = new byte[size];
        if (DurableFiles.read(requireNonNull(spilled), offset, bytes, 0, size) < size) {
            throw new EOFException();
        }
        return bytes;
    }

    private void decode(ByteReader in, Position any, Consumer<LogEntry> out) {
        while (in.remaining() > 0) {
            out.accept(Entries.readBody(
                    in.readByte(),
                    Position.of(any.log(), any.epoch(), any.transaction(), in.readVarint()),
                    Micros.toInstant(in.readSigned()),
                    schemas.get(in.readSize()),
                    in));
        }
    }
}
