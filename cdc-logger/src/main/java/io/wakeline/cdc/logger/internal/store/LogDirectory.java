package io.wakeline.cdc.logger.internal.store;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.DirectoryLock;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.internal.status.StageReport;
import io.wakeline.cdc.logger.spi.LoggedGroup;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** Names the files in a log's directory. */
public record LogDirectory(Path root) {
    static final String MANIFEST_PREFIX = "catalog-";

    private static final Duration LONGEST_TURN = Duration.ofMinutes(10);
    private static final Duration TURN_POLL = Duration.ofMillis(10);

    /** Takes the writer's lock, and creates the directory if need be. */
    public DirectoryLock lock() throws IOException {
        return tryLock()
                .orElseThrow(() -> new WakelineException("A logger is already running in " + root + ". Stop it first"));
    }

    /**
     * Takes the writer's lock, or returns empty if a logger holds it. Waits for a process that holds it only to serve a
     * request.
     */
    public Optional<DirectoryLock> tryLock() throws IOException {
        for (Deadline giveUp = Deadline.after(LONGEST_TURN); !giveUp.passed(); ) {
            try (DirectoryLock turn = tryTurn().orElse(null)) {
                if (turn != null) {
                    return DirectoryLock.tryAcquire(root);
                }
            }
            Threads.sleep(Deadline.after(TURN_POLL));
        }
        throw new WakelineException("Another process has been serving a request in " + root + " for "
                + LONGEST_TURN.toMinutes() + " minutes. If that process is stuck, stop it");
    }

    /**
     * Takes the lock that must be held to try the writer's lock. A process that is not a logger keeps it for as long as
     * it holds the writer's lock.
     */
    public Optional<DirectoryLock> tryTurn() throws IOException {
        DurableFiles.createDirectories(root);
        return DirectoryLock.tryAcquire(root.resolve("turn"));
    }

    /** The last durable commit. Throws if there is no log. */
    public Commit requireCommit() {
        try {
            return Optional.ofNullable(CommitReader.read(this, null))
                    .orElseThrow(() -> new WakelineException(
                            "There is no log in " + root + " yet. A logger creates it when it first starts"));
        } catch (IOException failure) {
            throw WakelineException.cannot("read the log in " + root, failure);
        }
    }

    /** Whether a logger is running, according to the status file. */
    public boolean hasRunningLogger() {
        return StageReport.read(root).filter(StageReport::isAlive).isPresent();
    }

    public Path requests() {
        return root.resolve("requests");
    }

    /** Commits take turns between two files, so that a torn write leaves the commit before it whole. */
    Path commitSlot(long sequence) {
        return root.resolve("commit-" + sequence % 2);
    }

    Path mark() {
        return root.resolve("mark");
    }

    Path manifest(long generation) {
        return root.resolve(MANIFEST_PREFIX + generation);
    }

    /** The row store's folder. */
    public Path rows() {
        return root.resolve("rows");
    }

    public Path instances() {
        return root.resolve("instances");
    }

    GroupFiles group(LogId log, int number, LoggedGroup group) {
        // With the log and the group in each name, no two masks can ever claim one file.
        Path stem = root.toAbsolutePath()
                .resolve(group.mask() + (group.mask().endsWith("/") ? "" : "-") + log + "-" + number + "-");
        return new GroupFiles(log, number, requireNonNull(stem.getParent()), String.valueOf(stem.getFileName()));
    }
}
