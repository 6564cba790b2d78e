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

/**
 * A database whose committed transactions can be read. A {@code ChangeSource} holds only settings; connections belong
 * to the {@link SourceSession} that it opens.
 */
public interface ChangeSource {
    /**
     * Connects to the source without changing anything there. Called again after every {@link RetryableException}.
     *
     * @throws GapException if the source cannot resume exactly after {@link SourceContext#resumeAfter}
     */
    SourceSession open(SourceContext context);

    /**
     * Returns warnings for the operator that do not prevent capture, each with its fix. Changes nothing.
     *
     * @param log the log that has already started capturing this source, if any
     * @throws GapException if that log could not resume
     */
    default List<String> advise(Optional<LogId> log) {
        return List.of();
    }

    /**
     * Reads a table's current rows, with the columns of the given schema, to compare them with a copy. Needs no session
     * and changes nothing. Throws by default.
     */
    default void scan(TableSchema table, Consumer<Row> rows) {
        throw new WakelineException("This source cannot read " + table.table() + " for a comparison");
    }

    /** Returns the reader that a comparison uses. The default reader calls {@link #scan} for each table. */
    default SourceReader reader() {
        return this::scan;
    }

    /**
     * Lists the database's sequences, indexes and other schema objects, for a cutover. Needs no session and changes
     * nothing. Throws by default.
     */
    default Inventory inventory() {
        throw new WakelineException("This source cannot list its sequences, so it does not support a cutover");
    }

    /**
     * Returns whether a session may write changes and then {@linkplain ChangeWriter#rollback roll them back}. If so
     * (the default), direct mode buffers each transaction until it commits, on disk if it is large.
     */
    default boolean mayRollBack() {
        return true;
    }

    /**
     * Returns the virtual tables through which this source reports its own events. They are captured without a
     * registration and are never loaded. The source's surveys list them like any other table.
     */
    default List<TableName> eventTables() {
        return List.of();
    }

    /**
     * Returns the lease by which several processes take turns reading this log's stream. The lease connects only when
     * it is used. Throws by default.
     */
    default SourceLease lease(LogId log) {
        throw new ConfigurationException(
                "This source cannot be shared by several processes. Give the pipeline a directory");
    }

    /**
     * Returns a variant of this source for temporary sessions. These are never resumed, and any number may run at once,
     * each under its own log id. Whatever a session creates at the source must be removed when its connection ends,
     * however it ends. A source that creates nothing returns itself. Throws by default.
     *
     * @param group identifies the objects that these sessions may share, and that {@link #drop} removes
     * @param selection a number that is equal for those sessions of a group that capture the same tables
     */
    default ChangeSource temporary(LogId group, int selection) {
        throw new ConfigurationException("This source has no temporary streams. Give each process a directory");
    }

    /** The SQL in which an undo script for this source is written. */
    default UndoDialect undoDialect() {
        throw new ConfigurationException(
                "Undo scripts can be written only for the PostgreSQL, MariaDB and MySQL sources");
    }

    /**
     * Lists the streams, such as replication slots, that the source keeps for the logs of this or any other pipeline.
     */
    default List<SourceStream> streams() {
        return List.of();
    }

    /** Removes whatever was created at the source for this log. Does nothing if nothing is there. */
    default void drop(LogId log) {}
}
