package io.wakeline.cdc.logger.internal.store;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Names;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.logger.internal.requests.Request;
import io.wakeline.cdc.logger.internal.requests.RequestSender;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.FrameCursor;
import io.wakeline.cdc.logger.spi.FramePlace;
import io.wakeline.cdc.logger.spi.LoadRequest;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.SeekTarget;
import io.wakeline.cdc.spi.Deadline;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A log on this machine. It takes no lock on the log and never repairs it. */
public final class LocalChangeLog implements ChangeLog {
    private static final long SHORTEST_POLL = Duration.ofMillis(1).toNanos();
    private static final long LONGEST_POLL = Duration.ofMillis(100).toNanos();

    private final LogDirectory directory;
    private volatile @Nullable Path realRoot;
    private volatile @Nullable Commit lastSeen;
    private volatile long lastSeenAt = System.nanoTime();

    public LocalChangeLog(LogDirectory directory) {
        this.directory = directory;
    }

    @Override
    public synchronized Optional<LogState> state() {
        try {
            LiveLog live = live();
            Commit before = lastSeen;
            Commit commit = live != null ? live.commit() : CommitReader.read(directory, before);
            if (commit == null) {
                return Optional.empty();
            }
            if (before == null || before.record().sequence() != commit.record().sequence()) {
                lastSeenAt = System.nanoTime();
            }
            lastSeen = commit;
            return Optional.of(commit.state());
        } catch (IOException failure) {
            throw WakelineException.cannot("read the log in " + directory.root(), failure);
        }
    }

    @Override
    public Optional<LogState> awaitCommit(long seen, Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        while (true) {
            Optional<LogState> state = state();
            if (state.map(LogState::commit).orElse(0L) != seen || deadline.passed()) {
                return state;
            }
            LiveLog live = live();
            if (live != null) {
                live.awaitCommit(seen, deadline);
            } else {
                // The longer the log has been idle, the less often it is polled.
                long pause = Math.max(SHORTEST_POLL, Math.min(LONGEST_POLL, (System.nanoTime() - lastSeenAt) / 10));
                Threads.sleep(Deadline.after(Duration.ofNanos(pause)).orEarlier(deadline));
            }
        }
    }

    @Override
    public FrameCursor frames(int group, SeekTarget target) {
        return open(group, files -> new GroupCursor(this, files, target));
    }

    @Override
    public FrameCursor frames(int group, FramePlace place) {
        return open(group, files -> new GroupCursor(this, files, place));
    }

    private interface CursorOpener {
        FrameCursor open(GroupFiles files) throws IOException;
    }

    private FrameCursor open(int group, CursorOpener opener) {
        if (state().isEmpty()) {
            throw new WakelineException("There is no log in " + directory.root());
        }
        GroupFiles files = lastSeen().files(directory, group);
        try {
            return opener.open(files);
        } catch (IOException failure) {
            throw WakelineException.cannot("read the segments in " + files.folder(), failure);
        }
    }

    @Override
    public ConsumerHold hold(String name) {
        return LocalHold.acquire(directory, instanceDirectory(name));
    }

    @Override
    public boolean awaitCaughtUp(Duration timeout) {
        return LoggerControl.of(directory.root()).withTimeout(timeout).awaitCaughtUp();
    }

    @Override
    public Path directory() {
        return directory.root();
    }

    @Override
    public Path instanceDirectory(String name) {
        ConfigurationException.throwIfAny(
                Names.problem("a consumer", name).stream().toList());
        return directory.instances().resolve(name);
    }

    @Override
    public void requestLoad(LoadRequest request) {
        ConfigurationException.throwIfAny(
                Names.problem("a consumer", request.consumer()).stream().toList());
        RequestSender.post(directory, new Request.LoadFor(request));
    }

    @Override
    public String toString() {
        return directory.root().toString();
    }

    Commit lastSeen() {
        return requireNonNull(lastSeen);
    }

    private @Nullable LiveLog live() {
        Path known = realRoot;
        if (known == null) {
            try {
                known = directory.root().toRealPath();
                realRoot = known;
            } catch (IOException notYet) {
                return null;
            }
        }
        return LiveLog.find(known);
    }
}
