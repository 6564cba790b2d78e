package io.wakeline.cdc.extract;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Entries in commit order, as the source gave them, and how far they have been taken. For one thread. */
interface Feed extends AutoCloseable {
    /** About the longest that one call waits, so that callers can look at their flags in between. */
    Duration SLICE = Duration.ofMillis(100);

    /** The next entry, or null if none is ready. Never waits. */
    @Nullable
    LogEntry peek();

    /** Passes the entry that {@link #peek} returned. */
    void advance();

    /** Once no entry is ready, waits for more, until the deadline or for one slice. */
    void await(Deadline deadline);

    /** Whether the transaction of the last entry taken has more entries. */
    boolean inTransaction();

    /** All before the next entry, which includes the transactions that were filtered out. */
    Checkpoint checkpoint();

    /** All before the transaction that is being taken, which has this number. */
    Checkpoint checkpointBefore(long transaction);

    /** What {@link SinkContext.Source#captures} answers. */
    boolean captures(List<String> identity, TableName table);

    /** The tables as they are now. It is the same list for as long as none of them changes. */
    List<LoggedTable> tables();

    /** Tells, between transactions, whether all that is committed by now has been taken. */
    BooleanSupplier barrier();

    /** Why registered tables are not being captured, if that is this feed's own business. */
    default List<String> problems() {
        return List.of();
    }

    /** Says that the consumer has committed. */
    default void committed(Checkpoint checkpoint) {}

    void requestLoad(Set<TableName> tables);

    @Override
    void close();
}
