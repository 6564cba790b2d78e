package io.wakeline.cdc.logger.internal.format;

import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;

/**
 * The start of a frame of entries, all of one transaction and one group. A transaction takes as many as it needs.
 *
 * <pre>
 * u8 type 2 or 3, varint transaction, varint index of the first entry, signed log time, signed (log time - commit time)
 * </pre>
 *
 * @param logTime the latest commit time so far. Commit times can step back; this cannot, so it can be searched
 */
public record EntryFrame(boolean restart, long transaction, long firstIndex, long logTime, long commitTime) {
    /** Begins the frame, and returns where. */
    public int begin(ByteWriter out) {
        int start = Frames.begin(out, restart ? Frames.RESTART : Frames.ENTRIES);
        out.writeVarint(transaction);
        out.writeVarint(firstIndex);
        out.writeSigned(logTime);
        out.writeSigned(logTime - commitTime);
        return start;
    }

    public static EntryFrame read(ByteReader body) {
        boolean restart = body.readByte() == Frames.RESTART;
        long transaction = body.readVarint();
        long firstIndex = body.readVarint();
        long logTime = body.readSigned();
        return new EntryFrame(restart, transaction, firstIndex, logTime, logTime - body.readSigned());
    }
}
