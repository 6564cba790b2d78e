package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.internal.format.EntryFrame;
import io.wakeline.cdc.logger.internal.format.Frames;
import io.wakeline.cdc.logger.internal.format.IndexEntry;
import io.wakeline.cdc.logger.internal.format.SegmentHeader;
import io.wakeline.cdc.logger.spi.SeekTarget;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads and checks the frames of one segment, through a channel of its own. It never reads past the limit it is given.
 */
final class SegmentReader implements Closeable {
    /** The limit for a segment that ends with its seal. */
    static final long SEALED = Long.MAX_VALUE;

    private static final int READ_AHEAD = 128 << 10;

    private final GroupFiles files;
    private final Path file;
    private final FileChannel channel;
    private final SegmentHeader header;
    private byte[] buffer = new byte[0];
    private int start;
    private int end;
    private long offset;

    SegmentReader(GroupFiles files, long segment) throws IOException {
        this.files = files;
        this.file = files.segment(segment);
        this.channel = FileChannel.open(file);
        try {
            this.header = SegmentHeader.read(frame(SEALED, 0), file);
            if (!header.log().equals(files.log()) || header.group() != files.group() || header.segment() != segment) {
                throw damage("it belongs to another log, group or segment number");
            }
        } catch (IOException | RuntimeException failure) {
            channel.close();
            throw failure;
        }
    }

    static SegmentHeader header(GroupFiles files, long segment) throws IOException {
        try (SegmentReader reader = new SegmentReader(files, segment)) {
            return reader.header;
        }
    }

    SegmentHeader header() {
        return header;
    }

    /** Where the next frame starts. */
    long offset() {
        return offset;
    }

    /** Skips ahead as far as the index allows. */
    void seek(SeekTarget target, long limit) throws IOException {
        Optional<IndexEntry> entry = SegmentIndex.find(files, header, target, limit);
        if (entry.isPresent()) {
            moveTo(entry.get().offset());
        }
    }

    void moveTo(long frame) {
        offset = frame;
        start = end;
    }

    /** The body of the next frame, valid until the next call, or null at the limit. */
    @Nullable
    ByteReader next(long limit) throws IOException {
        return offset >= limit ? null : frame(limit, READ_AHEAD);
    }

    /** Reads the next frame, and reports it to {@code restarts} if it is a restart frame. */
    @Nullable
    ByteReader next(long limit, Consumer<IndexEntry> restarts) throws IOException {
        long at = offset;
        ByteReader body = next(limit);
        if (body != null && Frames.type(body) == Frames.RESTART) {
            EntryFrame frame = EntryFrame.read(new ByteReader(body.array(), body.skip(0), body.remaining()));
            restarts.accept(new IndexEntry(frame.transaction(), frame.firstIndex(), frame.logTime(), at));
        }
        return body;
    }

    long size() throws IOException {
        return channel.size();
    }

    private ByteReader frame(long limit, int readAhead) throws IOException {
        fill(Frames.HEADER_SIZE, limit, readAhead);
        int length = Frames.bodyLength(buffer, start);
        if (length < 0) {
            throw damage("the checksum of a frame's header is wrong");
        }
        fill(Frames.HEADER_SIZE + length, limit, readAhead);
        if (!Frames.bodyIsIntact(buffer, start, length)) {
            throw damage("the checksum of a frame is wrong");
        }
        ByteReader body = new ByteReader(buffer, start + Frames.HEADER_SIZE, length);
        start += Frames.HEADER_SIZE + length;
        offset += Frames.HEADER_SIZE + length;
        return body;
    }

    private void fill(int needed, long limit, int readAhead) throws IOException {
        int have = end - start;
        if (have >= needed) {
            return;
        }
        int wanted = (int) Math.min(Math.max(needed, readAhead), limit - offset);
        boolean fits = wanted <= buffer.length && buffer.length <= 2L * Math.max(wanted, READ_AHEAD);
        byte[] target = fits ? buffer : new byte[Math.max(wanted, have)];
        System.arraycopy(buffer, start, target, 0, have);
        buffer = target;
        start = 0;
        end = have + DurableFiles.read(channel, offset + have, buffer, have, wanted - have);
        if (end < needed) {
            throw damage("committed data is cut short");
        }
    }

    private LogDamageException damage(String finding) {
        return new LogDamageException(file, offset, finding);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
