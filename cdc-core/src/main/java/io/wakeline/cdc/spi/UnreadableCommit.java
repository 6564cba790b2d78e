package io.wakeline.cdc.spi;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.LoggerFactory;

/**
 * Paces a source's wait for a commit that the server has sent and that its other sessions cannot read yet, as while it
 * waits for a synchronous standby. The source writes nothing of that transaction meanwhile. For the session's thread.
 */
public final class UnreadableCommit {
    private static final long LONGEST_PAUSE_NANOS = Duration.ofMillis(100).toNanos();
    private static final Duration WARNING_AFTER = Duration.ofSeconds(5);

    /** A pause lengthens the wait by at most this fraction. */
    private static final int WAIT_PER_PAUSE = 16;

    private final Instant committedAt;
    private final Stopwatch waiting = Stopwatch.createUnstarted();
    private boolean warned;

    /** For the transaction with this commit time. */
    public UnreadableCommit(Instant committedAt) {
        this.committedAt = committedAt;
    }

    /** What {@link SourceSession#heldBack} returns. */
    public Instant committedAt() {
        return committedAt;
    }

    /** Waits before the server is asked again. The first call returns at once, so that the logger commits what it has. */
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
