package io.wakeline.cdc.extract;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Reads changes and notices in commit order, for a program that has a loop of its own. It is what lies under an {@link
 * Extraction} and a {@link Publisher}. One thread reads; any may {@link #wake} it.
 */
public interface ChangeReader extends AutoCloseable {
    /** Starts to set up a reader of this log, local or remote. */
    static Builder builder(ChangeLog log) {
        return new Builder(Origin.of(log));
    }

    /** In direct mode it needs a name. If the source is lost inside a transaction, it throws a {@link RetryableException}. */
    static Builder builder(DirectSource source) {
        return new Builder(source.origin());
    }

    /** The next entry. Empty if there is none by the timeout, or the reader was woken. */
    Optional<LogEntry> poll(Duration timeout);

    /** Whether the transaction of the last entry may have more. If not, the next entry starts another. */
    boolean inTransaction();

    /** Has a poll that waits return, within half a second. If none waits, the next one that would returns at once. */
    void wake();

    /** How far it has read, including what it has filtered out. Empty while there is no log. */
    Optional<Position> position();

    /**
     * Once it has read all that a log has, the latest commit time in that log, whatever the table. That is how a reader of
     * a quiet table learns that time has passed. Empty while an entry is ready, and in direct mode.
     */
    Optional<Instant> timeReached();

    /**
     * Stores, durably, that all up to and including a position that it has passed is dealt with. The next reader of this
     * name starts after that. In direct mode, an earlier position inside a transaction stands for the end of the one before.
     */
    void commit(Position position);

    /** Commits nothing. */
    @Override
    void close();

    /** By default it reads every table, from the oldest change on. */
    final class Builder extends ReaderBuilder<Builder> {
        private Builder(Origin origin) {
            super(origin);
        }

        /**
         * Also reads the loads that were {@linkplain ChangeLog#requestLoad asked for} under a consumer's name, without being
         * that consumer. It holds nothing and commits nothing, so several can share the work of one name.
         */
        public Builder onBehalfOf(String consumer) {
            return addressedAs(consumer);
        }

        /** It waits for the log, if there is none yet. */
        public ChangeReader open() {
            ConfigurationException.throwIfAny(problems());
            return open(schema -> false, entry -> {});
        }

        @Override
        Builder self() {
            return this;
        }
    }
}
