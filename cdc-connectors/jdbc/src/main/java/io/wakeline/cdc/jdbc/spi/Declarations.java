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
 * Gives a target's columns the rest of their source's {@link Declaration}, as far as the target understands it. What cannot
 * be carried over is left out: the rows arrive all the same, and a cutover lists it. A column's {@code before} is null if it is new.
 */
public interface Declarations {
    /**
     * A column as the steps below get it: with its declaration in this database's SQL, if it can be translated.
     *
     * @param table the target's schema and the source table's name, after which the column's type and sequence are named
     */
    default Column translate(Column column, TableName table) {
        return column;
    }

    /**
     * What follows a column's type in its definition. It takes the place of the steps below where DDL commits by itself. Empty if
     * the column gets only a type.
     */
    default Optional<String> clauses(Column column, String type) {
        return Optional.empty();
    }

    /** Before a table is created: frees its name of anything that these steps have made. */
    default void makeWayFor(Connection connection, TableName table) throws SQLException {}

    /** Before these columns are dropped, or their table: saves what other tables have come to depend on. */
    default void spare(Connection connection, TableName table, Predicate<String> columns) throws SQLException {}

    /** Before a table is altered: takes away what a column no longer has, and what would be in the way of its new type. */
    default void release(Connection connection, TableName table, Column before, Column after) throws SQLException {}

    /** Gives a column the type or collation that has taken the place of its own. For a load, the table is empty by now. */
    default void convert(Connection connection, TableName table, Column before, Column after, PlannedTable planned)
            throws SQLException {}

    /**
     * Before any value is written: lets the column's type take every value of the source's. If that needs a commit, it rolls back,
     * commits only that, and throws a {@link ReplayException}.
     */
    default void admit(Connection connection, TableName table, @Nullable Column before, Column after)
            throws SQLException {}

    /** Once the rows that exist have their values: adds what is new. */
    default void apply(Connection connection, TableName table, @Nullable Column before, Column after)
            throws SQLException {}

    /** Has the table's changes identify their rows as the source's do, for whoever captures the target. */
    default void identify(Connection connection, TableName table, @Nullable TableSchema before, TableSchema after)
            throws SQLException {}

    /** Takes back a NOT NULL that it has applied, since the instance's transform has left a value out. */
    default void allowNull(Connection connection, TargetTable table, String column) throws SQLException {}
}
