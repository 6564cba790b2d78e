package io.wakeline.cdc.iceberg.internal.rows;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Rows that wait in a temporary file, in blocks, until their data file gets a Parquet writer. */
final class SpooledRows {
    private static final int BLOCK_BYTES = 4 << 10;

    private record Block(long offset, int length) {}

    private final Workspace workspace;
    private final List<Block> blocks = new ArrayList<>();
    private ByteWriter last = new ByteWriter();
    private long bytesInBlocks;

    SpooledRows(Workspace workspace) {
        this.workspace = workspace;
    }

    long bytes() {
        return bytesInBlocks + last.size();
    }

    void add(@Nullable Object[] row) throws IOException {
        ValueCodec.write(Arrays.asList(row), last);
        if (last.size() >= BLOCK_BYTES) {
            Block block = new Block(workspace.spool().size(), last.size());
            DurableFiles.write(workspace.spool(), block.offset(), last.array(), block.length());
            blocks.add(block);
            bytesInBlocks += block.length();
            last = new ByteWriter();
        }
    }

    /** Gives the rows in the order in which they were added. */
    void forEach(Consumer<@Nullable Object[]> action) throws IOException {
        for (Block block : blocks) {
            byte[] bytes = new byte[block.length()];
            DurableFiles.read(workspace.spool(), block.offset(), bytes, 0, bytes.length);
            decode(bytes, action);
        }
        decode(last.toByteArray(), action);
    }

    private static void decode(byte[] bytes, Consumer<@Nullable Object[]> action) {
        for (ByteReader in = new ByteReader(bytes); in.remaining() > 0; ) {
            action.accept(((List<?>) requireNonNull(ValueCodec.read(in))).toArray());
        }
    }
}
