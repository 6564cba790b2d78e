package io.wakeline.cdc.extract.internal.read;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.spi.LoadCause;
import java.util.Optional;

/**
 * A range of one table's entries that are incomplete for one consumer, because it lacks a load of that table.
 *
 * @param after the load must begin in a later transaction than this
 * @param since the entry that made the load necessary; empty if the load is needed wherever the consumer resumes
 * @param until the notice that starts the load, once it has been read
 */
record AwaitedLoad(
        TableName table,
        LoadCause cause,
        Handling handling,
        long after,
        Optional<Position> since,
        Optional<Position> until) {
    /**
     * How the table's changes are handled until the load begins, from least to most restrictive. The constants' names
     * are stored.
     */
    enum Handling {
        DELIVERED,
        STALE,
        PASSED_OVER
    }

    static AwaitedLoad of(TableName table, LoadCause cause, Handling handling, long after) {
        return new AwaitedLoad(table, cause, handling, after, Optional.empty(), Optional.empty());
    }

    static AwaitedLoad from(LogEntry logged, LoadCause cause, Handling handling) {
        return new AwaitedLoad(
                logged.table(),
                cause,
                handling,
                logged.transaction(),
                Optional.of(logged.position()),
                Optional.empty());
    }

    AwaitedLoad until(Optional<Position> load) {
        return new AwaitedLoad(table, cause, handling, after, since, load);
    }

    AwaitedLoad cancelled() {
        return new AwaitedLoad(table, LoadCause.CANCELLED, handling, after, since, until);
    }

    /**
     * Merges two awaited loads, since one load satisfies both. A table that the consumer has never received stays new
     * to it.
     */
    AwaitedLoad and(AwaitedLoad later) {
        return new AwaitedLoad(
                table,
                cause == LoadCause.JOINED && later.cause != LoadCause.CANCELLED ? cause : later.cause,
                Comparators.max(handling, later.handling),
                Math.max(after, later.after),
                later.since.isEmpty() ? later.since : since,
                Optional.empty());
    }

    boolean isEndedBy(Position reached) {
        return until.filter(load -> load.compareTo(reached) <= 0).isPresent();
    }
}
