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
 * Reads changes and notices in commit order, for a program that runs its own loop. {@link Extraction} and
 * {@link Publisher} are built on this reader.
 *
 * <p>Read from one thread only. Any thread may call {@link #wake}.
 */
public interface ChangeReader extends AutoCloseable {
    /** Returns a builder for a reader of a local or remote log. */
    static Builder builder(ChangeLog log) {
        return new Builder(Origin.of(log));
    }

    /**
     * Returns a builder for a reader in direct mode, which must be given a name. If the connection to the source is
     * lost inside a transaction, the reader throws a {@link RetryableException}.
     */
    static Builder builder(DirectSource source) {
        return new Builder(source.origin());
    }

    /** Returns the next entry, or empty if none arrives within the timeout or {@link #wake} was called. */
    Optional<LogEntry> poll(Duration timeout);

    /**
     * Returns whether more entries of the last entry's transaction may follow. If not, the next entry starts a new
     * transaction.
     */
    boolean inTransaction();

    /**
     * Makes a waiting {@link #poll} return, within half a second. If no poll is waiting, the next poll that would wait
     * returns immediately. Any thread may call this.
     */
    void wake();

    /** Returns the position read so far, including entries that were filtered out. Empty until the log exists. */
    Optional<Position> position();

    /**
     * Returns the log's latest commit time, across all tables, once this reader has reached the end of the log. This
     * tells the reader of an idle table that time has passed. Empty while an entry is ready, and in direct mode.
     */
    Optional<Instant> timeReached();

    /**
     * Durably records that everything up to and including this position has been processed. The reader must have a
     * name, and must already have read that far. The next reader with this name starts after the position.
     *
     * <p>In direct mode, an earlier position that is inside a transaction counts as the end of the previous
     * transaction.
     */
    void commit(Position position);

    /** Closes the reader without committing. */
    @Override
    void close();

    /** Builds a {@link ChangeReader}. By default it reads every table, starting at the oldest change. */
    final class Builder extends ReaderBuilder<Builder> {
        private Builder(Origin origin) {
            super(origin);
        }

        /**
         * Also reads the loads that were {@linkplain ChangeLog#requestLoad requested} under a consumer's name, without
         * becoming that consumer. The reader does not hold back retention or commit under that name, so several readers
         * can share one consumer's work.
         */
        public Builder onBehalfOf(String consumer) {
            return addressedAs(consumer);
        }

        /** Opens the reader. If the log does not exist yet, polls wait for it. */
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
