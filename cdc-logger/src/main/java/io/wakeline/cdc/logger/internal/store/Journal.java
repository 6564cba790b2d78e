package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.logger.internal.format.Manifest;
import io.wakeline.cdc.logger.spi.Audience;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where the capture thread puts transactions: the log, or in direct mode a queue to the one consumer. */
public interface Journal extends AutoCloseable {
    LogId log();

    Manifest manifest();

    /** Changes the manifest. Inside a transaction, only in ways that may outlive its rollback. */
    void manifest(Manifest changed);

    /** As of the last whole transaction; null until the source has committed one. */
    byte @Nullable [] sourcePosition();

    /** The position up to which the source may be acknowledged. Throws if a sync has failed. */
    byte @Nullable [] durableSourcePosition();

    /** The latest commit time so far. */
    Instant time();

    /** Returns the number of the group with this name and mask, and creates the group if it is new. */
    int group(String name, String mask);

    /** The position that the next entry must have. */
    Position nextPosition();

    void append(int group, Audience audience, LogEntry entry);

    /**
     * Marks the following entries as belonging to the source's next change (2 halves) or its next half (1). The count
     * does not depend on how a load causes the change to be delivered.
     */
    default void step(int halves) {}

    /** The running consumers that have yet to read this transaction. */
    default Set<String> readersBefore(long transaction) {
        return Set.of();
    }

    /** The log's directory, or in direct mode the consumer's folder. Temporary files go there too. */
    Path folder();

    /** Ends the transaction. One with no entries gets no number, and only moves the source's position. */
    void commit(byte @Nullable [] position);

    void rollback();

    /** Runs the listener on another thread once every transaction that has ended so far can be read. */
    void whenDurable(Runnable listener);

    /** Submits if that is cheap now. Otherwise a later call submits a larger batch. */
    void submitIfIdle();

    /** Passes every whole transaction on, without waiting. */
    void submit();

    /** Submits, and waits for whatever the journal itself has to make durable. */
    void flush();

    /**
     * Whether a consumer may hold rows that the manifest does not account for, from a chunk that it never committed.
     */
    default boolean mayHaveLeakedLoads() {
        return false;
    }

    @Override
    void close();
}
