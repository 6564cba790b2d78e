package io.wakeline.cdc.spi.file;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.LostName;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.zip.CRC32C;

/** A file that is being written in the staging folder. It is open only while a block is appended. */
final class StagedFile {
    private final Path path;
    private final TableSchema schema;
    private final FileFormat.Layout layout;
    private final ByteWriter scratch;
    private final CRC32C checksum = new CRC32C();
    private ByteWriter block = new ByteWriter();
    private int count;
    private long written;

    StagedFile(Path path, TableSchema schema, FileFormat format, ByteWriter scratch) throws IOException {
        this.path = path;
        this.schema = schema;
        this.scratch = scratch;
        scratch.clear();
        this.layout = format.start(schema, scratch);
        DurableFiles.openForWriting(path).close();
        appendScratch();
    }

    TableSchema schema() {
        return schema;
    }

    /** Returns the bytes that the entry takes. */
    int add(LogEntry entry) {
        int before = block.size();
        if (entry instanceof Change change) {
            layout.encode(change, block);
            count++;
        } else {
            layout.backfill((TableNotice) entry, block);
            count += Integer.signum(block.size() - before);
        }
        return block.size() - before;
    }

    /** Adds a report of a column that was renamed or dropped before this entry, and returns its size in bytes. */
    int add(LogEntry entry, LostName lost) {
        int before = block.size();
        layout.lostName(entry, lost, block);
        count++;
        return block.size() - before;
    }

    int buffered() {
        return block.size();
    }

    long size() {
        return written + block.size();
    }

    /** Writes the buffered changes as one block, and returns the bytes that they took. */
    int flush() throws IOException {
        int size = block.size();
        if (count > 0) {
            layout.block(count, block, scratch);
            appendScratch();
            // Release the buffer: reusing it would hold one per table until the commit.
            block = new ByteWriter();
            count = 0;
        }
        return size;
    }

    void finish(Staging staging) throws IOException {
        layout.finish(scratch);
        appendScratch();
        // Or a power cut after the commit could publish a file with holes.
        DurableFiles.sync(path);
        staging.finished(path, checksum.getValue());
    }

    private void appendScratch() throws IOException {
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.WRITE)) {

            DurableFiles.write(channel, written, scratch.array(), scratch.size());
        } catch (NoSuchFileException deleted) {
            throw Staging.tamperedWith(path);
        }
        checksum.update(scratch.array(), 0, scratch.size());
        written += scratch.size();
        scratch.clear();
    }
}
