package io.wakeline.cdc.logger.internal.direct;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.internal.Micros;
import io.wakeline.cdc.logger.internal.format.Entries;
import io.wakeline.cdc.support.storage.SpillFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Consumer;

/**
 * Buffers one transaction's entries until it commits. A large transaction spills to a temporary file.
 *
 * <pre>
 * entry: varint step, u8 tag, varint index, signed commit time, varint schema number, body
 * </pre>
 */
public final class HeldTransaction implements AutoCloseable {
    private static final int BLOCK_SIZE = 1 << 20;

    private final IdentityHashMap<TableSchema, Integer> numbers = new IdentityHashMap<>();
    private final List<Row> schemas = new ArrayList<>();
    private final ByteWriter block = new ByteWriter();
    private final SpillFile spilled;
    private SourceTransaction source = SourceTransaction.NONE;

    HeldTransaction(Path folder) {
        this.spilled = new SpillFile(folder);
    }

    void add(DirectJournal.Item.Entry item) {
        LogEntry entry = item.entry();
        if (entry instanceof Change change) {
            source = change.source();
        }
        block.writeVarint(item.step());
        block.write(Entries.tag(entry));
        block.writeVarint(entry.position().index());
        block.writeSigned(Micros.of(entry.committedAt()));
        block.writeVarint(numbers.computeIfAbsent(entry.schema(), schema -> {
            schemas.add(Row.empty(schema));
            return schemas.size() - 1;
        }));
        Entries.writeBody(entry, block);
        if (block.size() >= BLOCK_SIZE) {
            spilled.add(block);
        }
    }

    /** Passes the entries to {@code out}, numbered within this position's transaction, and clears the buffer. */
    void release(Position any, Consumer<DirectJournal.Item.Entry> out) {
        for (ByteReader in = spilled.take(); in != null; in = spilled.take()) {
            decode(in, any, out);
        }
        decode(new ByteReader(block.array(), 0, block.size()), any, out);
        close();
    }

    /** Discards the entries. The buffer can then be reused for another transaction. */
    @Override
    public void close() {
        numbers.clear();
        schemas.clear();
        block.clear();
        spilled.close();
    }

    private void decode(ByteReader in, Position any, Consumer<DirectJournal.Item.Entry> out) {
        while (in.remaining() > 0) {
            out.accept(new DirectJournal.Item.Entry(
                    in.readVarint(),
                    Entries.readBody(
                            in.readByte(),
                            Position.of(any.log(), any.epoch(), any.transaction(), in.readVarint()),
                            Micros.toInstant(in.readSigned()),
                            source,
                            schemas.get(in.readSize()),
                            in)));
        }
    }
}
