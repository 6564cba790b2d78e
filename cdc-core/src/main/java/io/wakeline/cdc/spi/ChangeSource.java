package io.wakeline.cdc.spi;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogId;

/** A database whose committed transactions can be read. It holds settings; a {@link SourceSession} holds connections. */
public interface ChangeSource {
    /**
     * Connects, and changes nothing at the source. Called again after every {@link RetryableException}.
     *
     * @throws GapException if the source cannot go on exactly after {@link SourceContext#resumeAfter}
     */
    SourceSession open(SourceContext context);

    /** Removes whatever was created at the source for this log. Does nothing if nothing is there. */
    default void drop(LogId log) {}
}
