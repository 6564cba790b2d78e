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

    /** Where to resume, given the offset of a heartbeat between transactions. */
    default Map<String, ?> between(Map<String, ?> heartbeat) {
        return Offsets.withoutTransaction(heartbeat);
    }

    /** Where to resume after a transaction, given the offsets of its end and of its last change. */
    default Map<String, ?> after(Map<String, ?> end, Map<String, ?> lastChange) {
        return between(end);
    }

    /** Whether a transaction that begins at this offset is one that was committed before the connector resumed. */
    default boolean repeats(Map<String, ?> begin, Map<String, ?> committed) {
        return false;
    }

    /**
     * Asks the server about a transaction whose end the connector has not sent.
     *
     * @param latest the offset of the connector's latest record
     * @return where to resume, if all of the transaction has come
     */
    default Optional<Map<String, ?>> settle(Connection connection, Map<String, ?> latest, Set<TableName> tables)
            throws SQLException {
        return Optional.empty();
    }

    /** Whether heartbeats come from an idle server, so that silence means a dead connection. */
    default boolean beatsWhenIdle() {
        return true;
    }

    /** Removes what the connector has created at the server. Also called before each snapshot. */
    default void drop(Connection connection, String id) throws SQLException {}
}
