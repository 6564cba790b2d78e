package io.wakeline.cdc.logger.internal.load;

import com.google.common.hash.Hashing;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.support.storage.SpillFile;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The undelivered rows of a load of a table with no key. Such a table is read in one snapshot and spooled here, so that
 * the source is released. Each row's hash serves as its key: chunks are delivered in hash order, so the hash tells
 * whether a changed row has been delivered. Changes to undelivered rows are applied to the spool.
 *
 * <p>Each entry adds a row or takes one away, so their order does not matter. A range of hashes that is too large for a
 * chunk is split, a piece at a time, when its turn comes. Any thread may use it.
 */
final class RowSpool implements AutoCloseable {
    private static final int HASH_BITS = 60;
    private static final int BITS_PER_SPLIT = 5;
    private static final int BLOCK_SIZE = 16 << 10;

    /** The entries of the hashes that agree in all but their lowest bits: u8 whether it adds, row. */
    private final class Range {
        final int bits;
        final ByteWriter block = new ByteWriter();
        final SpillFile file = new SpillFile(folder);
        long entries;
        long bytes;

        Range(int bits) {
            this.bits = bits;
        }

        boolean fitsBeside(long otherEntries, long otherBytes) {
            return entries + otherEntries <= chunkRows && bytes + otherBytes <= LoadSettings.CHUNK_BYTES;
        }

        /** Hands over one block's entries, and returns whether there are more. */
        boolean drain(BiConsumer<Row, Integer> out) {
            ByteReader spilled = file.take();
            ByteReader in = spilled != null ? spilled : new ByteReader(block.array(), 0, block.size());
            while (in.remaining() > 0) {
                int sign = in.readBoolean() ? 1 : -1;
                out.accept(Row.readFrom(in, schema), sign);
            }
            if (spilled == null) {
                file.close();
            }
            return spilled != null;
        }
    }

    private final Path folder;
    private final TableSchema schema;
    private final int chunkRows;
    private final ByteWriter packed = new ByteWriter();

    /** By their first hash. All before the first have been delivered. */
    private final NavigableMap<Long, Range> ranges = new TreeMap<>();

    private @Nullable Range splitting;

    RowSpool(Path folder, TableSchema schema, int chunkRows) {
        this.folder = folder;
        this.schema = schema;
        this.chunkRows = chunkRows;
        ranges.put(0L, new Range(HASH_BITS));
    }

    TableSchema schema() {
        return schema;
    }

    /**
     * Adds a row (1) or removes one (-1). Returns false, and does nothing, if the row's hash range has been delivered.
     */
    synchronized boolean count(Row row, int sign) {
        packed.clear();
        row.writeTo(packed);
        long hash = Hashing.farmHashFingerprint64()
                        .hashBytes(packed.array(), 0, packed.size())
                        .asLong()
                >>> (Long.SIZE - HASH_BITS);
        Map.Entry<Long, Range> place = ranges.floorEntry(hash);
        if (place == null) {
            return false;
        }
        Range range = place.getValue();
        range.block.writeBoolean(sign > 0);
        range.block.write(packed);
        range.entries++;
        range.bytes += row.size() + LoadSettings.ROW_OVERHEAD;
        if (range.bits == HASH_BITS && !range.fitsBeside(0, 0)) {
            split();
            moveSome();
        } else if (range.bits < HASH_BITS && range.block.size() >= BLOCK_SIZE) {
            range.file.add(range.block);
        }
        return true;
    }

    /** Whether it has ever been too large for one chunk. */
    synchronized boolean isLarge() {
        return ranges.values().stream().anyMatch(range -> range.bits < HASH_BITS);
    }

    synchronized boolean isEmpty() {
        return ranges.isEmpty();
    }

    /** Does a small part of the splitting that must precede {@link #take}. Returns whether the spool is ready. */
    synchronized boolean prepare() {
        if (splitting == null && !ranges.isEmpty()) {
            Range first = ranges.firstEntry().getValue();
            if (first.bits > 0 && !first.fitsBeside(0, 0)) {
                split();
            }
        }
        if (splitting == null) {
            return true;
        }
        moveSome();
        return false;
    }

    /**
     * The next chunk's rows, each with how often it is there. A count below zero means that stream and snapshot
     * disagree.
     */
    synchronized Map<Row, Integer> take() {
        Map<Row, Integer> rows = new LinkedHashMap<>();
        long entries = 0;
        long bytes = 0;
        while (!ranges.isEmpty()
                && ((entries == 0 && ranges.firstEntry().getValue().bits == 0)
                        || ranges.firstEntry().getValue().fitsBeside(entries, bytes))) {
            Range range = ranges.pollFirstEntry().getValue();
            entries += range.entries;
            bytes += range.bytes;
            while (range.drain((row, sign) -> rows.merge(row, sign, Integer::sum))) {
                // Each turn reads a block.
            }
        }
        return rows;
    }

    /** Drops every row that has yet to be delivered. */
    @Override
    public synchronized void close() {
        ranges.values().forEach(range -> range.file.close());
        ranges.clear();
        if (splitting != null) {
            splitting.file.close();
            splitting = null;
        }
    }

    private void split() {
        Map.Entry<Long, Range> first = ranges.pollFirstEntry();
        int bits = first.getValue().bits - BITS_PER_SPLIT;
        for (long part = 0; part < 1 << BITS_PER_SPLIT; part++) {
            ranges.put(first.getKey() + (part << bits), new Range(bits));
        }
        splitting = first.getValue();
    }

    private void moveSome() {
        for (long moved = 0; splitting != null && moved < LoadSettings.CHUNK_BYTES; moved += BLOCK_SIZE) {
            splitting = splitting.drain(this::count) ? splitting : null;
        }
    }

    /** Whether its rows can be read under a schema. */
    boolean fits(TableSchema other) {
        List<Column> columns = schema.columns();
        return columns.size() == other.columns().size()
                && IntStream.range(0, columns.size())
                        .allMatch(index ->
                                columns.get(index).isSameAs(other.columns().get(index)));
    }
}
