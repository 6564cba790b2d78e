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
 * What is particular to one of Debezium's connectors: how it is configured, and where its offsets and its transactions' ends
 * really fall. The presets in this package were written from the source of Debezium 3.6.1.
 */
public interface Preset {
    /** The connector's class. Its task has the same name, and {@code Task} after it. */
    String connectorClass();

    /** The Maven coordinates of the connector and its driver, for a user who lacks them. */
    String coordinates();

    /** The properties that reach the server at this URL, and any others that the connector needs. The id is unique to the log. */
    Map<String, String> properties(String url, String id);

    /** Empty for a type whose values the connector does not give exactly. */
    default Optional<ColumnType> typeOf(SqlType type) {
        return type.standard();
    }

    /** The table, with the {@link TableSchema#identity} that the connector sends. */
    default TableSchema refine(Connection connection, TableSchema table) throws SQLException {
        return table;
    }

    /** By their names, the columns of a table that the connector does not always send as they are. */
    default Map<String, Lack> lacks(Connection connection, TableName table) throws SQLException {
        return Map.of();
    }

    /** Whether a new column is in the stream from the moment that it is added. */
    default boolean sendsNewColumns() {
        return true;
    }

    /** What keeps the server as a whole from being captured. */
    default List<String> problems(Connection connection) throws SQLException {
        return List.of();
    }

    /** Why a table cannot be captured safely. */
    default Optional<String> refusal(Connection connection, TableSchema schema) throws SQLException {
        return Optional.empty();
    }

    /** Tells this server from another, whose offsets mean something else. */
    String identity(Connection connection) throws SQLException;

    /** Puts offsets in the order of the server's commits. */
    BigInteger place(Map<String, ?> offset);

    /** A place that the connector reaches once it has sent all that is committed to these tables by now. */
    BigInteger present(Connection connection, Set<TableName> tables) throws SQLException;

    /** Starts to watch a server that has to copy its changes before the connector can read them. */
    default Copying copying(Connection connection) throws SQLException {
        return () -> true;
    }

    /** The statements that keep writers from these tables until the transaction ends. None if a snapshot knows its exact offset. */
    default List<String> locks(Set<TableName> tables) {
        return List.of();
    }

    /** Whether those locks are needed only until the first row of a load has been read. */
    default boolean hasSnapshots() {
        return true;
    }

    /** Whether changes of a table after this offset are gone, where the connector would not notice. */
    default boolean hasLost(Connection connection, TableName table, Map<String, ?> offset) throws SQLException {
        return false;
    }

    /** The keys that the connector needs to resume, but that it writes only into the offsets of a snapshot. */
    default Set<String> snapshotKeys() {
        return Set.of();
    }

    /** Whether an error of this server's own is worth a retry. Lost connections and deadlocks are retried anyway. */
    default boolean isTransient(SQLException failure) {
        return false;
    }

    /** Where to resume, given the offset of a heartbeat between transactions. */
    default Map<String, ?> between(Map<String, ?> heartbeat) {
        return Offsets.withoutTransaction(heartbeat);
    }

    /** Where to resume after a transaction, given the offsets of its end and of its last change. */
    default Map<String, ?> after(Map<String, ?> end, Map<String, ?> lastChange) {
        return between(end);
    }

    /** Whether a change at this offset is of a transaction that was committed before the connector resumed. */
    default boolean repeats(Map<String, ?> change, Map<String, ?> committed) {
        return false;
    }

    /**
     * Asks the server about a transaction whose end the connector has not sent.
     *
     * @param latest the offset of the connector's latest record
     * @param images how many old and new rows of it have come
     * @return where to resume, if all of the transaction has come
     */
    default Optional<Map<String, ?>> settle(
            Connection connection, Map<String, ?> latest, long images, Set<TableName> tables) throws SQLException {
        return Optional.empty();
    }

    /** Whether heartbeats come from an idle server, so that silence means a dead connection. */
    default boolean beatsWhenIdle() {
        return true;
    }

    /** Removes what the connector has created at the server. Also called before each snapshot. */
    default void drop(Connection connection, String id) throws SQLException {}

    /** What a connector sends in place of a column's value. */
    enum Lack {
        /** Its cells are NULL in every change. */
        COMPUTED,
        /** The server does not capture it. */
        UNCAPTURED,
        /** An old row has NULL there, unless the update has changed it. */
        OLD_VALUE
    }

    /** A server's work on what was committed before the watch began. */
    @FunctionalInterface
    interface Copying {
        boolean isDone() throws SQLException;
    }
}
