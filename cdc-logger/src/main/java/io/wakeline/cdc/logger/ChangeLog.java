package io.wakeline.cdc.logger;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.internal.store.LocalChangeLog;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.FrameCursor;
import io.wakeline.cdc.logger.spi.FramePlace;
import io.wakeline.cdc.logger.spi.LoadRequest;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.SeekTarget;
import io.wakeline.cdc.spi.RetryableException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * Read access to a log: its committed state and its committed frames. Any thread of any process may use it, whether or
 * not the logger is running. It holds no resources, but the cursors and holds that it returns must be closed. To read
 * the log as changes, use an {@code Extraction}.
 */
public interface ChangeLog {
    /** Returns the log in a directory. The directory does not have to exist yet. */
    static ChangeLog open(Path directory) {
        return new LocalChangeLog(new LogDirectory(directory));
    }

    /** Returns the log's state at its last durable commit, or empty if no logger has created the log yet. */
    Optional<LogState> state();

    /**
     * Waits until {@link LogState#commit} differs from {@code seen} or the timeout expires, then returns
     * {@link #state}. Pass 0 to wait for the log to be created.
     */
    Optional<LogState> awaitCommit(long seen, Duration timeout);

    /**
     * Opens a cursor on a group, given by its index in {@link LogState#groups}. The cursor starts at or before the
     * target, at a restart frame: one that can be decoded without any earlier frame.
     */
    FrameCursor frames(int group, SeekTarget target);

    /** Opens a cursor on a group, at the {@linkplain FrameCursor#place place} that an earlier cursor reached. */
    FrameCursor frames(int group, FramePlace place);

    /**
     * Claims a consumer name, and returns the hold through which that consumer reads and stores its checkpoint.
     *
     * @throws NameInUseException if a consumer of that name is running
     */
    ConsumerHold hold(String name);

    /**
     * Waits until the log contains everything that the source had committed before this call. Returns true once it
     * does, or false immediately if no logger is running.
     *
     * @throws RetryableException if the timeout expires
     * @throws WakelineException if the logger stops during the wait, or a registered table is not being captured
     */
    boolean awaitCaughtUp(Duration timeout);

    /** Returns the log's directory. For a remote log, returns the local directory where its consumers keep files. */
    Path directory();

    /** Returns the local folder where a named consumer keeps its configuration, schemas and run log. */
    Path instanceDirectory(String name);

    /**
     * Asks the logger to load tables for one consumer. Returns as soon as the request is durable, without waiting for
     * the load. A logger that is not running handles the request after its next start.
     */
    void requestLoad(LoadRequest request);
}
