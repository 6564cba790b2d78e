package io.wakeline.cdc.debezium;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Adapts one Debezium connector to Wakeline: how the connector is configured, how its offsets are ordered, and where
 * its transactions really end. The presets in this package were written from the source code of Debezium 3.6.1.
 */
public interface Preset {
    /** Returns the connector's class name. Its task class must have the same name followed by {@code Task}. */
    String connectorClass();

    /**
     * Returns the Maven coordinates of the connector and its JDBC driver, for the error shown when they are missing.
     */
    String coordinates();

    /**
     * Returns the connector properties that connect to the server at this URL, and any others that the connector needs.
     * {@code id} is unique to the log.
     */
    Map<String, String> properties(String url, String id);

    /**
     * Maps a JDBC type to a column type. Returns empty if the connector does not deliver the type's values exactly. The
     * default is {@link SqlType#standard}.
     */
    default Optional<ColumnType> typeOf(SqlType type) {
        return type.standard();
    }

    /**
     * Returns the schema with its {@link TableSchema#identity} set to the columns that the connector sends in old rows.
     * By default, the schema is returned unchanged.
     */
    default TableSchema refine(Connection connection, TableSchema table) throws SQLException {
        return table;
    }

    /** Returns, by name, the table's columns whose true values the connector does not always send. None by default. */
    default Map<String, Lack> lacks(Connection connection, TableName table) throws SQLException {
        return Map.of();
    }

    /** Returns whether a new column appears in the stream as soon as it is added. True by default. */
    default boolean sendsNewColumns() {
        return true;
    }

    /** Returns the problems that prevent capturing any table from this server. */
    default List<String> problems(Connection connection) throws SQLException {
        return List.of();
    }

    /** Returns why a table cannot be captured safely, or empty if it can. */
    default Optional<String> refusal(Connection connection, TableSchema schema) throws SQLException {
        return Optional.empty();
    }

    /** Returns a value that identifies this server, so that stored offsets are never used with a different one. */
    String identity(Connection connection) throws SQLException;

    /** Maps an offset to a number, its place, that sorts in the server's commit order. */
    BigInteger place(Map<String, ?> offset);

    /**
     * Returns a {@link #place} that the connector reaches once it has sent everything committed to these tables so far.
     */
    BigInteger present(Connection connection, Set<TableName> tables) throws SQLException;

    /**
     * Returns a check of whether the server has copied everything committed so far to where the connector reads it,
     * such as change tables. The default is for servers that need no copying, and is always done.
     */
    default Copying copying(Connection connection) throws SQLException {
        return () -> true;
    }

    /**
     * Returns the SQL statements that block writes to these tables until the transaction ends. Return none, the
     * default, if a snapshot knows its exact offset.
     */
    default List<String> locks(Set<TableName> tables) {
        return List.of();
    }

    /**
     * Returns whether a load reads from a consistent snapshot, so that the {@link #locks} can be released after its
     * first row. If false, they are held until all rows are read. True by default.
     */
    default boolean hasSnapshots() {
        return true;
    }

    /**
     * Returns whether the server has discarded changes of this table after this offset, in cases that the connector
     * would not detect. False by default.
     */
    default boolean hasLost(Connection connection, TableName table, Map<String, ?> offset) throws SQLException {
        return false;
    }

    /**
     * Returns the offset keys that the connector needs in order to resume, but writes only into a snapshot's offsets.
     */
    default Set<String> snapshotKeys() {
        return Set.of();
    }

    /** Returns whether a vendor-specific error is worth retrying. Lost connections and deadlocks are always retried. */
    default boolean isTransient(SQLException failure) {
        return false;
    }

    /** Returns the offset to resume from, given the offset of a heartbeat between transactions. */
    default Map<String, ?> between(Map<String, ?> heartbeat) {
        return Offsets.withoutTransaction(heartbeat);
    }

    /** Returns the offset to resume from after a transaction, given the offsets of its end and of its last change. */
    default Map<String, ?> after(Map<String, ?> end, Map<String, ?> lastChange) {
        return between(end);
    }

    /**
     * Returns whether the change at offset {@code change} is a duplicate: its transaction is already covered by the
     * offset {@code committed}. False by default.
     */
    default boolean repeats(Map<String, ?> change, Map<String, ?> committed) {
        return false;
    }

    /**
     * Asks the server whether a transaction is complete, when the connector has not sent its end.
     *
     * @param latest the offset of the connector's latest record
     * @param images how many row images (old and new rows) of the transaction have arrived
     * @return the offset to resume from if the whole transaction has arrived, or otherwise empty
     */
    default Optional<Map<String, ?>> settle(
            Connection connection, Map<String, ?> latest, long images, Set<TableName> tables) throws SQLException {
        return Optional.empty();
    }

    /**
     * Returns whether the connector sends heartbeats while the server is idle, so that silence means a dead connection.
     * True by default.
     */
    default boolean beatsWhenIdle() {
        return true;
    }

    /** Removes the objects that the connector has created on the server. Also called before each snapshot. */
    default void drop(Connection connection, String id) throws SQLException {}

    /** The ways in which a connector can fail to send a column's value. */
    enum Lack {
        /** The column is computed, and is NULL in every change. */
        COMPUTED,
        /** The server does not capture the column. */
        UNCAPTURED,
        /** The column is NULL in an old row, unless the update changed it. */
        OLD_VALUE
    }

    /** Tracks the server's copying of the changes that were committed before {@link #copying} was called. */
    @FunctionalInterface
    interface Copying {
        /** Returns whether all of those changes have been copied. */
        boolean isDone() throws SQLException;
    }
}
