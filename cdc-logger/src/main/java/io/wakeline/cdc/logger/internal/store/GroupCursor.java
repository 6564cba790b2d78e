package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.logger.HistoryDeletedException;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.internal.format.Frames;
import io.wakeline.cdc.logger.internal.format.LogEnd;
import io.wakeline.cdc.logger.internal.format.SegmentHeader;
import io.wakeline.cdc.logger.spi.FrameCursor;
import io.wakeline.cdc.logger.spi.FramePlace;
import io.wakeline.cdc.logger.spi.LoggedGroup;
import io.wakeline.cdc.logger.spi.SeekTarget;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;

/** Follows one group through its segments. They are numbered consecutively, so a missing one is never skipped. */
final class GroupCursor implements FrameCursor {
    private final LocalChangeLog log;
    private final GroupFiles files;
    private SegmentReader reader;

    GroupCursor(LocalChangeLog log, GroupFiles files, SeekTarget target) throws IOException {
        this.log = log;
        this.files = files;
        Commit commit = log.lastSeen();
        long low = commit.manifest().groups().get(files.group()).firstSegment();
        long high = commit.extent(files.group()).segment();
        while (low < high) {
            long middle = (low + high + 1) >>> 1;
            if (startsInTime(middle, target)) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        reader = open(low);
        try {
            reader.seek(target, limit());
        } catch (IOException failure) {
            reader.close();
            throw failure;
        }
    }

    GroupCursor(LocalChangeLog log, GroupFiles files, FramePlace place) throws IOException {
        this.log = log;
        this.files = files;
        if (place.segment() > log.lastSeen().extent(files.group()).segment()) {
            throw new GapException("The log has no segment " + place.segment() + " yet");
        }
        reader = open(place.segment());
        reader.moveTo(place.offset());
    }

    @Override
    public FramePlace place() {
        return new FramePlace(reader.header().segment(), reader.offset());
    }

    @Override
    public @Nullable ByteReader next() {
        try {
            while (true) {
                ByteReader body = reader.next(limit());
                if (body == null || Frames.type(body) != Frames.SEAL) {
                    return body;
                }
                reader.close();
                reader = open(reader.header().segment() + 1);
            }
        } catch (IOException failure) {
            throw WakelineException.cannot(
                    "read " + files.segment(reader.header().segment()), failure);
        }
    }

    @Override
    public void close() {
        try {
            reader.close();
        } catch (IOException failure) {
            throw WakelineException.cannot("close a segment in " + files.folder(), failure);
        }
    }

    /**
     * Whether the segment starts at or before the target. An unreadable one is judged by the next segment; a reader
     * that needs it fails when it gets there.
     */
    private boolean startsInTime(long segment, SeekTarget target) throws IOException {
        try {
            SegmentHeader header = SegmentReader.header(files, segment);
            return header.afterTransaction() < target.transaction() || header.logTime() < target.time();
        } catch (NoSuchFileException | LogDamageException unreadable) {
            return segment < log.lastSeen().extent(files.group()).segment() && startsInTime(segment + 1, target);
        }
    }

    private long limit() {
        LogEnd.Extent extent = log.lastSeen().extent(files.group());
        return reader.header().segment() < extent.segment() ? SegmentReader.SEALED : extent.length();
    }

    private SegmentReader open(long segment) throws IOException {
        try {
            return new SegmentReader(files, segment);
        } catch (NoSuchFileException missing) {
            LoggedGroup group = log.state().orElseThrow(() -> missing).groups().get(files.group());
            throw segment < group.firstSegment()
                    ? new HistoryDeletedException(group)
                    : new GapException("Segment " + files.segment(segment)
                            + " is missing, and retention did not delete " + "it. Put it back");
        }
    }
}
