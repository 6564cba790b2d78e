package io.wakeline.cdc.spi;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** A database whose committed transactions can be read. It holds settings; a {@link SourceSession} holds connections. */
public interface ChangeSource {
    /**
     * Connects, and changes nothing at the source. Called again after every {@link RetryableException}.
     *
     * @throws GapException if the source cannot go on exactly after {@link SourceContext#resumeAfter}
     */
    SourceSession open(SourceContext context);

    /**
     * What an operator should know although capture would work, with how to mend it. Changes nothing.
     *
     * @param log the log that has started at this source, if there is one
     * @throws GapException if that log could not go on
     */
    default List<String> advise(Optional<LogId> log) {
        return List.of();
    }

    /** Reads a table's present rows in the columns of this schema, for a comparison. It needs no session and changes nothing. */
    default void scan(TableSchema table, Consumer<Row> rows) {
        throw new WakelineException("This source cannot read " + table.table() + " for a comparison");
    }

    /** What a comparison reads through. By default it calls {@link #scan} for each table. */
    default SourceReader reader() {
        return this::scan;
    }

    /** Lists what the database has besides rows, for a cutover. It needs no session and changes nothing. */
    default Inventory inventory() {
        throw new WakelineException("This source cannot list its sequences, so it has no cutover");
    }

    /**
     * Whether a session may write changes and then {@linkplain ChangeWriter#rollback roll them back}. If so, direct mode
     * holds each transaction until its commit, on disk if it is large.
     */
    default boolean mayRollBack() {
        return true;
    }

    /**
     * The tables that it makes up for events of its own. They are captured with no registration, and never loaded. Its
     * surveys list them like any other.
     */
    default List<TableName> eventTables() {
        return List.of();
    }

    /** Lets several processes take turns at one stream. It connects only when it is used. */
    default SourceLease lease(LogId log) {
        throw new ConfigurationException(
                "This source cannot be shared by several processes. Give the pipeline a directory");
    }

    /**
     * The same source for sessions that are never resumed, of which any number may run at once, each under a log id of its own. What a session
     * creates must go when its connection ends, however it ends. A source that creates nothing returns itself.
     *
     * @param group names what those sessions may share, and what {@link #drop} then removes
     * @param selection equal for the sessions of a group that capture the same tables
     */
    default ChangeSource temporary(LogId group, int selection) {
        throw new ConfigurationException("This source has no temporary streams. Give each process a directory");
    }

    /** The SQL in which an undo script for this source is written. */
    default UndoDialect undoDialect() {
        throw new ConfigurationException(
                "Undo scripts can be written only for the PostgreSQL, MariaDB and MySQL sources");
    }

    /** What it keeps for each log, of this pipeline or any other. */
    default List<SourceStream> streams() {
        return List.of();
    }

    /** Removes whatever was created at the source for this log. Does nothing if nothing is there. */
    default void drop(LogId log) {}
}
