package io.wakeline.cdc.extract;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableName;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The status of a directory's source, logger and instances at one moment. {@code source} and {@code logger} are empty
 * while the directory has no log, except that {@code source} can be present in direct mode.
 */
public record Snapshot(
        Instant taken, Optional<Source> source, Optional<Log> logger, List<Instance> instances, List<Alarm> alarms) {
    /** The state of the logger or an instance, as another process sees it. */
    public enum State {
        STARTING,
        STANDBY,
        LOADING,
        STREAMING,
        RUNNING,
        PAUSED,
        RECONNECTING,
        RETRYING,
        STOPPED,
        FAILED,
        /** Its heartbeat stopped with no final status, as when the process is killed. */
        DEAD,
        /** The consumer writes no status here: it is a named extraction, or runs on another machine. */
        UNKNOWN
    }

    /** The source, as the logger last saw it. */
    public record Source(Instant lastContact, OptionalLong retainedBytes) {}

    /**
     * The activity of the logger or an instance.
     *
     * @param counts the number of changes since it was started, by table and operation
     * @param rate the number of changes in the last second
     * @param lag how much older its oldest unprocessed change is than the newest change; empty if unknown
     * @param loads the loads of the logger or, in direct mode, of the instance: those in progress, and the first twenty
     *     that are waiting
     */
    public record Activity(
            State state,
            Optional<String> lastError,
            Map<TableName, Map<Operation, Long>> counts,
            long rate,
            Optional<Duration> lag,
            List<LoadStatus> loads) {
        /** Returns the total of {@link #counts} over all tables and operations. */
        public long changes() {
            return counts.values().stream()
                    .flatMap(table -> table.values().stream())
                    .mapToLong(Long::longValue)
                    .sum();
        }
    }

    /**
     * The logger and its log.
     *
     * @param rowStoreBytes the disk space used for tables with whole rows, in addition to the log itself
     */
    public record Log(
            Activity activity,
            long lastTransaction,
            Map<String, Long> groupBytes,
            long rowStoreBytes,
            long freeBytes,
            List<String> problems) {
        /** Returns the total size of all groups. */
        public long bytes() {
            return groupBytes.values().stream().mapToLong(Long::longValue).sum();
        }
    }

    /**
     * A named consumer.
     *
     * @param waiting the age of the oldest transaction that the consumer has not committed, measured from its commit at
     *     the source
     * @param problems descriptions of the tables that are stale for this consumer only
     * @param former present if the instance is no longer in the configuration: says what it still holds and how to drop
     *     it
     */
    public record Instance(
            String name,
            Activity activity,
            long transactionsBehind,
            Duration waiting,
            List<String> problems,
            Optional<String> former) {}
}
