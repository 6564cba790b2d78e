package io.wakeline.cdc.spi;

import io.wakeline.cdc.LogId;
import java.util.Optional;

/** What a source is told when it is opened. */
public interface SourceContext {
    /** The log's identity, by which the source names whatever it creates. */
    LogId log();

    /** What the source last committed. Empty on the first start. */
    Optional<SourcePoint> resumeAfter();

    /** Registers how to break a call that blocks. It runs on another thread, if the session is slow to stop. */
    void onAbort(Runnable action);
}
