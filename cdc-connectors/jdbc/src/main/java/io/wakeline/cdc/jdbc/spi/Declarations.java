package io.wakeline.cdc.jdbc.spi;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.ReplayException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Applies the rest of a source column's {@link Declaration}, such as its default and NOT NULL, to the target's column.
 * Whatever the target does not support is omitted: the rows are still replicated, and a cutover lists what is missing.
 *
 * <p>{@code before} and {@code after} are the old and the new definition. {@code before} is null for a new column or
 * table.
 */
public interface Declarations {
    /**
     * Returns the column with its declaration translated to this database's SQL, if that is possible. The methods that
     * take {@code before} and {@code after} get translated columns.
     *
     * @param table the target's schema and the source table's name, used to name the column's type and sequence
     */
    default Column translate(Column column, TableName table) {
        return column;
    }

    /**
     * Returns the clauses that follow a column's type in its definition, or empty if the column gets only a type. A
     * database without transactional DDL uses this instead of the separate steps, such as {@link #apply}.
     */
    default Optional<String> clauses(Column column, String type) {
        return Optional.empty();
    }

    /**
     * Called before a table is created. Frees the table's name if an object that these methods created, such as a type,
     * has it.
     */
    default void makeWayFor(Connection connection, TableName table) throws SQLException {}

    /**
     * Called before these columns, or their table, are dropped. Preserves the objects that other tables depend on, such
     * as a shared sequence.
     */
    default void spare(Connection connection, TableName table, Predicate<String> columns) throws SQLException {}

    /**
     * Called before a table is altered. Removes the properties that the column no longer has, such as NOT NULL, and any
     * that would block its new type.
     */
    default void release(Connection connection, TableName table, Column before, Column after) throws SQLException {}

    /**
     * Gives a column its new type or collation, if the source's has changed. For a load, the table is already empty.
     */
    default void convert(Connection connection, TableName table, Column before, Column after, PlannedTable planned)
            throws SQLException {}

    /**
     * Called before any value is written. Makes the column's type accept every value of the source's type, for example
     * by adding enum labels. If that needs a commit, it must roll back, commit only that change, and throw a
     * {@link ReplayException}.
     */
    default void admit(Connection connection, TableName table, @Nullable Column before, Column after)
            throws SQLException {}

    /**
     * Called once the existing rows have their values. Adds the column's new properties, such as a default or NOT NULL.
     */
    default void apply(Connection connection, TableName table, @Nullable Column before, Column after)
            throws SQLException {}

    /** Gives the table the same replica identity as the source's, in case the target's changes are captured too. */
    default void identify(Connection connection, TableName table, @Nullable TableSchema before, TableSchema after)
            throws SQLException {}

    /** Drops a NOT NULL that {@link #apply} added, because the instance's transform has produced a NULL. */
    default void allowNull(Connection connection, TargetTable table, String column) throws SQLException {}
}
