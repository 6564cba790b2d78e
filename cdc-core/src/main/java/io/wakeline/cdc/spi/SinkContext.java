package io.wakeline.cdc.spi;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Identifies the log and the instance whose changes a sink is about to receive, and gives the sink access to its
 * publisher's services.
 *
 * @param directory the instance's own folder. It is temporary if the pipeline has a name instead of a directory
 * @param state durable storage for the sink's own state, such as the schemas that it has published
 * @param source answers questions about the source, such as whether a target is the source database itself
 * @param failures services for a sink that handles its own failures
 * @param sole whether this process has won the exclusive right to run the instance. If so, any other writer under this
 *     {@link #key} is left over from a hung process, and the sink should end whatever that writer has open at the
 *     target
 */
public record SinkContext(
        LogId log,
        String instance,
        Path directory,
        InstanceState state,
        Source source,
        Failures failures,
        boolean sole) {
    /**
     * The publisher's services for handling a failed change. Any thread may call them, except for
     * {@link #flushDeadLetters}.
     */
    public interface Failures {
        /** Used when a sink runs without a publisher. Never waits, and has no dead-letter sink. */
        Failures UNATTENDED = new Failures() {
            @Override
            public void pause(Duration time, WakelineException why) {
                // There is no publisher that could end a wait.
            }

            @Override
            public boolean deadLetter(Change change, Throwable error) {
                return false;
            }

            @Override
            public void flushDeadLetters() {
                // No dead letters were accepted.
            }
        };

        /**
         * Waits before another attempt. The status shows the reason during the wait.
         *
         * @throws RetryableException if the instance is being closed, or another process may have taken it over
         */
        void pause(Duration time, WakelineException why);

        /**
         * Queues the change for the instance's dead-letter sink, which receives it before the next commit. Returns
         * false if the instance has no dead-letter sink.
         */
        boolean deadLetter(Change change, Throwable error);

        /**
         * Makes the queued dead letters durable. A sink that adds dead letters during its own commit must call this
         * method before committing.
         */
        void flushDeadLetters();
    }

    /** Creates a context for a sink that runs without a publisher, for example during a check. */
    public SinkContext(LogId log, String instance, Path directory, Source source) {
        this(log, instance, directory, InstanceState.in(directory), source, Failures.UNATTENDED, false);
    }
    /** What a sink may ask about the source. */
    @FunctionalInterface
    public interface Source {
        /**
         * Returns whether the database with this {@linkplain Survey#fingerprint fingerprint} is the source, and the
         * table is captured from it.
         */
        boolean captures(List<String> fingerprint, TableName table);

        /**
         * Returns whether the table is currently stale in the log, for example after a drop or a rename. For a table
         * with whole rows, no notice reports this.
         */
        default boolean isStale(TableName table) {
            return false;
        }

        /**
         * Returns whether the table's rows, as the instance has them at this transaction, are obsolete: a later load
         * replaces them, or the table is gone. For a merged table, this must be true of all its source tables.
         */
        default boolean isSuperseded(TableName table, long transaction) {
            return false;
        }

        /** Returns the source's name, which is known by the time the first change arrives. */
        default SourceName name() {
            return SourceName.UNKNOWN;
        }

        /** Returns whether this log replaces the given lost log. If so, every table is truncated and then loaded. */
        default boolean replaces(LogId other) {
            return false;
        }

        /**
         * Throws a {@link io.wakeline.cdc.ConfigurationException} if the given log appears to be a lost predecessor of
         * this log.
         */
        default void requireNotLost(LogId other) {}
    }

    /** Creates a context, for example for a test, in which no target is ever identified as the source database. */
    public SinkContext(LogId log, String instance, Path directory) {
        this(log, instance, directory, (fingerprint, table) -> false);
    }
    /**
     * Returns the key under which a sink stores its checkpoint, so that several pipelines can share a target. The key
     * is safe to use as a file name.
     */
    public String key() {
        return log + "-" + instance;
    }

    /**
     * Filters the keys found in the target down to this instance's keys for lost logs that this log replaces. Data
     * written under them now belongs to this instance. Call it each time the sink is opened.
     */
    public List<String> replacedKeys(Collection<String> keys) {
        return keys.stream()
                .filter(other -> logOf(other).filter(source::replaces).isPresent())
                .toList();
    }

    /**
     * Throws if one of the keys appears to belong to a lost log that the user has not recovered from. Call it before a
     * sink first writes to a target that holds data under other keys.
     */
    public void requireNoLostKey(Collection<String> keys) {
        keys.stream()
                .flatMap(other -> logOf(other).stream())
                .filter(other -> !source.replaces(other))
                .forEach(source::requireNotLost);
    }

    /** Returns the log id in a key, if the key belongs to this instance but to another log. */
    private Optional<LogId> logOf(String other) {
        return !other.equals(key()) && other.matches("\\p{XDigit}{16}-" + Pattern.quote(instance))
                ? Optional.of(LogId.parse(other.substring(0, other.indexOf('-'))))
                : Optional.empty();
    }
}
