package io.wakeline.cdc.spi;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.LoggerFactory;

/**
 * Paces a source's wait for a commit that the server has already streamed but that other sessions cannot see yet, for
 * example while the server waits for a synchronous standby. The source must write nothing of that transaction during
 * the wait. For use on the session's thread only.
 */
public final class UnreadableCommit {
    private static final long LONGEST_PAUSE_NANOS = Duration.ofMillis(100).toNanos();
    private static final Duration WARNING_AFTER = Duration.ofSeconds(5);

    /** A pause lengthens the wait by at most this fraction. */
    private static final int WAIT_PER_PAUSE = 16;

    private final Instant committedAt;
    private final Stopwatch waiting = Stopwatch.createUnstarted();
    private boolean warned;

    /** Creates a wait for the transaction with this commit time. */
    public UnreadableCommit(Instant committedAt) {
        this.committedAt = committedAt;
    }

    /** Returns the commit time, for {@link SourceSession#heldBack} to report. */
    public Instant committedAt() {
        return committedAt;
    }

    /**
     * Pauses for up to 100 ms before the source checks the server again. The first call returns immediately, so that
     * the logger can commit what it already has.
     */
    public void pause() {
        if (!waiting.isRunning()) {
            waiting.start();
            return;
        }
        Duration waited = waiting.elapsed();
        if (!warned && waited.compareTo(WARNING_AFTER) > 0) {
            warned = true;
            LoggerFactory.getLogger(UnreadableCommit.class)
                    .warn(
                            "Capture is waiting for the commit of {}, which the source's other sessions cannot read yet. Check its synchronous standby",
                            committedAt);
        }
        LockSupport.parkNanos(Math.min(LONGEST_PAUSE_NANOS, waited.toNanos() / WAIT_PER_PAUSE));
    }
}
