package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.internal.Micros;
import io.wakeline.cdc.logger.internal.format.Entries;
import io.wakeline.cdc.logger.internal.format.EntryFrame;
import io.wakeline.cdc.logger.internal.format.Frames;
import io.wakeline.cdc.logger.internal.format.IndexEntry;
import io.wakeline.cdc.logger.internal.format.LogEnd;
import io.wakeline.cdc.logger.internal.format.SegmentHeader;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.time.Instant;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Appends entries to one group's newest segment, on the capture thread. Offsets count the file and then the buffer.
 * All before the boundary belongs to whole transactions.
 */
final class GroupWriter implements Closeable {
    private static final int FRAME_SIZE = 32 << 10;
    private static final int WRITE_SIZE = 96 << 10;
    private static final int RESTART_INTERVAL = 1 << 20;

    private final GroupFiles files;
    private final ByteWriter buffer = new ByteWriter();
    private final IdentityHashMap<TableSchema, Integer> schemas = new IdentityHashMap<>();
    private final List<IndexEntry> restarts = new ArrayList<>();
    private SegmentHeader header;
    private @Nullable FileChannel channel;
    private long written;
    private long boundary;
    private long handedOver;
    private long nextRestart;
    private int frameStart = -1;
    private Audience audience = Audience.EVERYONE;
    private SourceTransaction source = SourceTransaction.NONE;
    private long nextIndex;
    private boolean inTransaction;

    // The group's last transaction and the log's time then; after a restart, the log's last.
    private long lastTransaction;
    private long lastTime;
    private boolean hasEntries;

    /** Resumes a segment that has this many committed bytes. */
    private GroupWriter(GroupFiles files, SegmentHeader header, long length) {
        this.files = files;
        this.header = header;
        this.written = length;
        this.boundary = length;
        this.handedOver = length;
    }

    static GroupWriter resume(GroupFiles files, LogEnd end) throws IOException {
        LogEnd.Extent extent = end.extents().get(files.group());
        try (SegmentReader reader = new SegmentReader(files, extent.segment())) {
            GroupWriter writer = new GroupWriter(files, reader.header(), extent.length());
            writer.hasEntries = extent.length() > reader.offset();
            writer.lastTransaction = end.transaction();
            writer.lastTime = end.logTime();
            return writer;
        }
    }

    static GroupWriter create(GroupFiles files, SegmentHeader first, FileWork work) throws IOException {
        DurableFiles.createDirectories(files.folder());
        GroupWriter writer = new GroupWriter(files, first, 0);
        writer.beginSegment(first, work);
        return writer;
    }

    GroupFiles files() {
        return files;
    }

    /** Whether the newest segment has any entries. */
    boolean hasEntries() {
        return hasEntries;
    }

    long lastTransaction() {
        return lastTransaction;
    }

    SegmentHeader header() {
        return header;
    }

    LogEnd.Extent extent() {
        return new LogEnd.Extent(header.segment(), boundary);
    }

    boolean inTransaction() {
        return inTransaction;
    }

    @SuppressWarnings("ReferenceEquality") // Saying the same audience or source again does no harm.
    void append(LogEntry entry, Audience readers, long logTime) throws IOException {
        long index = entry.position().index();
        if (frameStart < 0) {
            beginFrame(entry, logTime);
        }
        if (readers != audience) {
            audience = readers;
            buffer.write(Entries.AUDIENCE);
            Entries.write(readers, buffer);
        }
        if (entry instanceof Change change && change.source() != source) {
            source = change.source();
            buffer.write(Entries.SOURCE);
            Entries.write(source, buffer);
        }
        int schema = numberOf(entry.schema());
        buffer.write(Entries.tag(entry));
        buffer.writeVarint(index - nextIndex);
        buffer.writeVarint(schema);
        Entries.writeBody(entry, buffer);
        nextIndex = index + 1;
        if (buffer.size() - frameStart >= FRAME_SIZE) {
            endFrame();
        }
    }

    void commit(long transaction, long logTime) throws IOException {
        lastTransaction = transaction;
        lastTime = logTime;
        hasEntries = true;
        moveBoundary();
    }

    private void moveBoundary() throws IOException {
        endFrame();
        boundary = written + buffer.size();
        inTransaction = false;
    }

    void rollback() throws IOException {
        if (written > boundary) {
            channel().truncate(boundary);
            written = boundary;
        }
        buffer.truncate((int) (boundary - written));
        restarts.removeIf(restart -> restart.offset() >= boundary);
        frameStart = -1;
        // The definitions of schemas may have gone with the transaction.
        nextRestart = 0;
        inTransaction = false;
    }

    /** Writes out all whole transactions, and notes what their commit has to do. */
    void handOver(FileWork work) throws IOException {
        if (boundary > handedOver) {
            if (written < boundary) {
                endFrame();
                write();
            }
            work.written.add(files.segment(header.segment()));
            while (!restarts.isEmpty() && restarts.get(0).offset() < boundary) {
                work.indexes.add(new FileWork.IndexAppend(files, header, restarts.remove(0)));
            }
            handedOver = boundary;
        }
    }

    /** Seals this segment and begins the next, between transactions. Returns the bytes that this takes. */
    long switchSegment(Instant now, FileWork work) throws IOException {
        long before = boundary;
        Frames.end(buffer, Frames.begin(buffer, Frames.SEAL));
        moveBoundary();
        long seal = boundary - before;
        handOver(work);
        close();
        beginSegment(
                new SegmentHeader(files.log(), files.group(), header.segment() + 1, lastTransaction, lastTime, now),
                work);
        return seal + boundary;
    }

    @Override
    public void close() throws IOException {
        if (channel != null) {
            channel.close();
            channel = null;
        }
    }

    private void beginSegment(SegmentHeader next, FileWork work) throws IOException {
        header = next;
        written = 0;
        handedOver = 0;
        nextRestart = 0;
        // An earlier run may have begun this segment and never committed it.
        channel().truncate(0);
        work.folders.add(files.folder());
        next.writeFrame(buffer);
        moveBoundary();
        // Retention may read the header before the next commit.
        write();
        hasEntries = false;
    }

    private void beginFrame(LogEntry entry, long logTime) {
        long offset = written + buffer.size();
        boolean restart = offset >= nextRestart;
        audience = Audience.EVERYONE;
        source = SourceTransaction.NONE;
        nextIndex = entry.position().index();
        if (restart) {
            schemas.clear();
            restarts.add(new IndexEntry(entry.transaction(), nextIndex, logTime, offset));
            nextRestart = offset + RESTART_INTERVAL;
        }
        frameStart = new EntryFrame(restart, entry.transaction(), nextIndex, logTime, Micros.of(entry.committedAt()))
                .begin(buffer);
        inTransaction = true;
    }

    private int numberOf(TableSchema schema) {
        Integer number = schemas.get(schema);
        if (number == null) {
            int start = buffer.size();
            buffer.write(Entries.DEFINITION);
            SchemaCodec.write(schema, buffer);
            // With many tables, restarts come further apart, so that repeated schemas stay a small part of the log.
            nextRestart += 20L * (buffer.size() - start);
            number = schemas.size();
            schemas.put(schema, number);
        }
        return number;
    }

    private void endFrame() throws IOException {
        if (frameStart >= 0) {
            Frames.end(buffer, frameStart);
            frameStart = -1;
        }
        if (buffer.size() >= WRITE_SIZE) {
            write();
        }
    }

    private void write() throws IOException {
        DurableFiles.write(channel(), written, buffer.array(), buffer.size());
        written += buffer.size();
        buffer.clear();
    }

    private FileChannel channel() throws IOException {
        if (channel == null) {
            channel = DurableFiles.openForWriting(files.segment(header.segment()));
        }
        return channel;
    }
}
