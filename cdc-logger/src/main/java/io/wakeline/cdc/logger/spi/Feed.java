package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.SourceName;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A sequence of log entries in commit order, as the source produced them, which tracks how far its consumer has read.
 * It reads from a log or, in direct mode, from its own capture. Not thread-safe.
 */
public interface Feed extends AutoCloseable {
    /** Roughly the longest that one call blocks, so that callers can check their stop flags between calls. */
    Duration SLICE = Duration.ofMillis(100);

    /** Returns the next entry without consuming it, or null if none is ready. Never blocks. */
    @Nullable
    LogEntry peek();

    /** Consumes the entry that {@link #peek} returned. */
    void advance();

    /** Waits for more entries, for at most the timeout or one {@link #SLICE}. Call it when no entry is ready. */
    void await(Duration timeout);

    /** Returns whether the transaction of the last consumed entry has more entries. */
    boolean inTransaction();

    /**
     * Returns a checkpoint that covers everything before the next entry, including transactions that were filtered out.
     */
    Checkpoint checkpoint();

    /**
     * Returns a checkpoint that covers everything before the transaction being read, whose number the caller passes.
     */
    Checkpoint checkpointBefore(long transaction);

    /**
     * Returns whether the database with this fingerprint is the source and this table is captured. Backs
     * {@link SinkContext.Source#captures}.
     */
    boolean captures(List<String> fingerprint, TableName table);

    /** While no entry is ready, returns the latest commit time that the feed has passed, if it is known. */
    default Optional<Instant> timeReached() {
        return Optional.empty();
    }

    /** Returns whether the table is currently stale in the log. Backs {@link SinkContext.Source#isStale}. */
    default boolean isStale(TableName table) {
        return false;
    }

    /** Returns the source's name. Backs {@link SinkContext.Source#name}. */
    SourceName sourceName();

    /** Returns the current tables. The same list instance is returned until one of them changes. */
    List<LoggedTable> tables();

    /**
     * Starts a barrier. Asked between transactions, the returned supplier says whether everything that was committed
     * before this call has been consumed.
     */
    BooleanSupplier barrier();

    /** Returns why registered tables are not being captured. Empty unless this feed runs its own capture. */
    default List<String> problems() {
        return List.of();
    }

    /**
     * Returns the time of the last contact with the source. Empty unless this feed runs its own capture. Safe to call
     * from any thread.
     */
    default Optional<Instant> lastContact() {
        return Optional.empty();
    }

    /**
     * Returns how many bytes of its own log the source retains. Empty unless this feed runs its own capture. Safe to
     * call from any thread.
     */
    default OptionalLong retainedBytes() {
        return OptionalLong.empty();
    }

    /** Tells the feed that the consumer has committed this checkpoint. */
    default void committed(Checkpoint checkpoint) {}

    /** Returns the tables as the logger currently has them, which may be newer than {@link #tables}. */
    default List<LoggedTable> latestTables() {
        return tables();
    }

    /** Returns the loads in progress. Empty unless this feed runs its own capture. */
    default List<LoadStatus> loads() {
        return List.of();
    }

    /**
     * Requests loads of these tables for this consumer. A table is skipped if a load that reaches the consumer begins
     * after the transaction to which the table is mapped.
     */
    void requestLoad(LoadCause cause, Map<TableName, Long> tables);

    /**
     * Returns whether loads are paced by the progress that the consumer {@linkplain ConsumerHold#reading reports}. If
     * not, the feed throttles them itself.
     */
    default boolean pacesLoads() {
        return false;
    }

    /** Cancels the loads of the matching tables. Does nothing unless this feed runs its own capture. */
    default void cancelLoad(Predicate<TableName> tables) {}

    /**
     * Returns the checkpoint at a position that was consumed since the last commit or, if the feed cannot resume there,
     * the closest checkpoint before it.
     */
    Checkpoint checkpointAt(Position position);

    @Override
    void close();
}
