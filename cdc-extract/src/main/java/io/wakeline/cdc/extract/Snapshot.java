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

/** Every stage of a directory at one moment. Source and logger are empty while it has no log. */
public record Snapshot(
        Instant taken, Optional<Source> source, Optional<Log> logger, List<Instance> instances, List<Alarm> alarms) {
    /** The stages' states, as seen from outside. */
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
        /** Its heartbeat has ended without a word, as after a kill. */
        DEAD,
        /** A consumer that writes no status here: a named extraction, or one on another machine. */
        UNKNOWN
    }

    /** The source, as the logger last saw it. */
    public record Source(Instant lastContact, OptionalLong retainedBytes) {}

    /**
     * What the logger or an instance is doing.
     *
     * @param counts the changes since it was started
     * @param rate changes in the last second
     * @param lag how far the oldest change that it has yet to deal with lies behind the newest; empty if that is not known
     * @param loads the logger's or, in direct mode, the instance's: those that have begun, and the first twenty that wait
     */
    public record Activity(
            State state,
            Optional<String> lastError,
            Map<TableName, Map<Operation, Long>> counts,
            long rate,
            Optional<Duration> lag,
            List<LoadStatus> loads) {
        /** How many changes it has counted, of all tables and operations. */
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
     * @param rowStoreBytes what the tables with whole rows take on disk, besides the log's own bytes
     */
    public record Log(
            Activity activity,
            long lastTransaction,
            Map<String, Long> groupBytes,
            long rowStoreBytes,
            long freeBytes,
            List<String> problems) {
        /** The size of all groups together. */
        public long bytes() {
            return groupBytes.values().stream().mapToLong(Long::longValue).sum();
        }
    }

    /**
     * A named consumer.
     *
     * @param waiting how long ago the oldest transaction that it has yet to commit was committed at the source
     * @param problems the tables that are stale for it alone
     * @param former if the configuration no longer has it, what it holds and how to drop it
     */
    public record Instance(
            String name,
            Activity activity,
            long transactionsBehind,
            Duration waiting,
            List<String> problems,
            Optional<String> former) {}
}
