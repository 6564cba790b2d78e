package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.bytes.ByteReader;
import org.jspecify.annotations.Nullable;

/** Reads one group's committed frames in order. A frame is a checksummed block of entries. Not thread-safe. */
public interface FrameCursor extends AutoCloseable {
    /**
     * Returns the body of the next frame of entries, with its checksum verified. The body is valid until the next call.
     * Returns null at the end of the committed data, which is never before the last state that the log returned; call
     * again later for more.
     */
    @Nullable
    ByteReader next();

    /** Returns the location of the next frame. */
    FramePlace place();

    @Override
    void close();
}
