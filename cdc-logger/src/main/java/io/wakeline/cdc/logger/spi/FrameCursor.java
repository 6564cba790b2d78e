package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.bytes.ByteReader;
import org.jspecify.annotations.Nullable;

/** Reads one group's committed frames in order. For one thread. */
public interface FrameCursor extends AutoCloseable {
    /**
     * The body of the next frame of entries, with its checksum verified. It is valid until the next call. Null at the
     * end of what is committed, which is never before the last state that the log returned; call again later for more.
     */
    @Nullable
    ByteReader next();

    /** Where the next frame lies. */
    FramePlace place();

    @Override
    void close();
}
