package io.wakeline.cdc.extract.internal.undo;

import com.google.common.hash.Hashing;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.support.storage.SpillFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Adds up a signed count for each distinct row, in bounded memory. When the rows no longer fit, it spreads them over
 * temporary files by a hash of their key, and adds up each file separately.
 */
final class RowCounts implements AutoCloseable {
    private static final long MEMORY_BYTES = 8L << 20;
    private static final int BYTES_PER_ENTRY = 120;
    private static final int PARTS = 64;
    private static final int BLOCK_BYTES = 32 << 10;

    /** A few rows stay in memory whatever their size, since rows of one key cannot be spread. */
    private static final int MIN_ROWS = 4;

    private final Function<TableName, UndoneTable> tables;
    private final int depth;
    private final Map<Row, Long> counts = new LinkedHashMap<>();
    private final List<Part> parts = new ArrayList<>();
    private final Map<TableName, Integer> numbers = new HashMap<>();
    private final List<TableSchema> schemas = new ArrayList<>();
    private final ByteWriter key = new ByteWriter();
    private long bytes;

    private record Part(SpillFile file, ByteWriter block) {}

    RowCounts(Function<TableName, UndoneTable> tables, int depth) {
        this.tables = tables;
        this.depth = depth;
    }

    void add(Row row, long count) {
        if (!parts.isEmpty()) {
            spill(row, count);
            return;
        }
        int before = counts.size();
        counts.merge(row, count, (one, other) -> one + other == 0 ? null : one + other);
        bytes += (long) (counts.size() - before) * (row.size() + BYTES_PER_ENTRY);
        if (bytes > MEMORY_BYTES && counts.size() > MIN_ROWS) {
            Path folder = Path.of(System.getProperty("java.io.tmpdir"));
            Stream.generate(() -> new Part(new SpillFile(folder), new ByteWriter()))
                    .limit(PARTS)
                    .forEach(parts::add);
            counts.forEach(this::spill);
            counts.clear();
        }
    }

    /** Passes on the rows whose count is not zero, in groups that fit in memory. Rows of one key are in one group. */
    void drain(Consumer<Map<Row, Long>> groups) {
        if (parts.isEmpty()) {
            groups.accept(counts);
        }
        parts.forEach(part -> part.file().add(part.block()));
        for (Part part : parts) {
            try (RowCounts inner = new RowCounts(tables, depth + 1);
                    SpillFile file = part.file()) {
                for (ByteReader block = file.take(); block != null; block = file.take()) {
                    while (block.remaining() > 0) {
                        TableSchema schema = schemas.get(block.readSize());
                        inner.add(Row.readFrom(block, schema), block.readSigned());
                    }
                }
                inner.drain(groups);
            }
        }
    }

    @Override
    public void close() {
        parts.forEach(part -> part.file().close());
    }

    private void spill(Row row, long count) {
        TableName table = row.schema().table();
        int number = numbers.computeIfAbsent(table, name -> {
            schemas.add(row.schema());
            return schemas.size() - 1;
        });
        key.clear();
        key.writeVarint(number);
        tables.apply(table).fixedPart(row).writeTo(key);
        Part part = parts.get(Hashing.murmur3_32_fixed(depth)
                        .hashBytes(key.array(), 0, key.size())
                        .asInt()
                & (PARTS - 1));
        part.block().writeVarint(number);
        row.writeTo(part.block());
        part.block().writeSigned(count);
        if (part.block().size() >= BLOCK_BYTES) {
            part.file().add(part.block());
        }
    }
}
