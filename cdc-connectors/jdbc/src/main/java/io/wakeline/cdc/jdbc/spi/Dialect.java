package io.wakeline.cdc.jdbc.spi;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.Inventory;
import io.wakeline.cdc.spi.Survey;
import io.wakeline.cdc.spi.ValueRefusedException;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The SQL and type rules of one kind of target database. Pass a custom dialect to the sink's builder, or register it with
 * {@link ServiceLoader}. The driver need not support savepoints or network timeouts, except for a {@link #generated} column
 * and for {@code JdbcHandlers}.
 */
public interface Dialect {
    /** Whether this dialect handles the database whose {@code getDatabaseProductName()} is given. */
    boolean accepts(String product);

    /**
     * Sets up the session before its first transaction: strict checking of values, and foreign keys and triggers turned
     * off as far as possible. Returns the statements that undo this before the connection goes back to a pool.
     */
    List<String> prepare(Connection connection) throws SQLException;

    /**
     * Sets up each transaction before its first statement. Settings that last only for the transaction are safe behind
     * a transaction pooler.
     */
    default void begin(Connection connection) throws SQLException {}

    /**
     * Marks the connection as belonging to this writer, so that {@link #evict} can find it. Called at the start of each
     * transaction.
     */
    default void enlist(Connection connection, String writer) throws SQLException {}

    /** Removes the mark that {@link #enlist} set, if that mark outlasts the transaction. */
    default void delist(Connection connection, String writer) throws SQLException {}

    /** Terminates every other connection that {@link #enlist} has marked for this writer, which releases its locks. */
    default void evict(Connection connection, String writer) throws SQLException {}

    /**
     * Returns the {@linkplain Survey#fingerprint fingerprint} that this database would have as a source. The sink uses
     * it to detect a target that is the source itself.
     */
    default List<String> fingerprint(Connection connection) throws SQLException {
        return List.of();
    }

    /** Interrupts the call in progress on the connection. Called from another thread. */
    default void cancel(Connection connection) throws SQLException {
        connection.abort(Runnable::run);
    }

    /**
     * Throws if the role may not run this {@code CREATE TABLE}, and must create nothing. Called only if DDL cannot be
     * rolled back.
     */
    default void tryOut(Connection connection, String createTable) throws SQLException {}

    /** Whether DDL can be rolled back. If not, the sink runs DDL on a second connection, between transactions. */
    boolean hasTransactionalDdl();

    /** Whether a transaction can alter a table whose rows it has changed. If not, the sink commits first. */
    default boolean altersWrittenTables() {
        return hasTransactionalDdl();
    }

    /** Quotes an identifier, which may contain any characters. The default uses double quotes. */
    default String quote(String identifier) {
        return '"' + identifier.replace("\"", "\"\"") + '"';
    }

    /** Quotes a table's name. Two names that mean the same table in this database must give the same result. */
    default String quote(TableName table) {
        return quote(table.schema()) + "." + quote(table.name());
    }

    /** Whether two names that differ only in letter case are the same column, even in quotes. */
    default boolean ignoresColumnCase() {
        return false;
    }

    /** Creates a schema, unless it exists. */
    void createSchema(Connection connection, String schema) throws SQLException;

    /** Describes a table of the target, or returns empty if it does not exist. */
    Optional<TargetTable> describe(Connection connection, TableName table) throws SQLException;

    /** Returns the closest SQL type that holds every value of the source's type without loss. */
    String typeOf(Connection connection, ColumnType type, boolean inKey) throws SQLException;

    /**
     * Returns the SQL type for a column of this table. Override it if the database limits the size of a key or a row.
     */
    default String typeOf(Connection connection, Column column, TableSchema table) throws SQLException {
        return typeOf(
                connection,
                column.type(),
                table.key().contains(column.name()) || table.identity().contains(column.name()));
    }

    /**
     * Returns the clause that follows the type of a generated column with the source's expression, or empty if this
     * database cannot understand such expressions.
     */
    default Optional<String> generated(String expression) {
        return Optional.empty();
    }

    /**
     * Returns a type that also compares and sorts values as the source's column does, if there is one. It may create
     * that type.
     */
    default Optional<String> orderedTypeOf(Connection connection, Column column) throws SQLException {
        return Optional.empty();
    }

    /**
     * Whether the target's column {@code name} already compares and sorts as the source's does. See
     * {@link #orderedTypeOf}.
     */
    default boolean ordersAs(Connection connection, TableName table, String name, Column column) throws SQLException {
        return true;
    }

    /** Whether a generated column is certain to compute the same values as at the source, given its input columns. */
    default boolean computesExactly(Connection connection, TableName table, Column generated, TableSchema schema)
            throws SQLException {
        return true;
    }

    /**
     * Gives a generated column the expression of {@code column}, or makes it an ordinary column if there is no
     * expression. Returns false if the database cannot do that.
     */
    default boolean regenerate(Connection connection, TableName table, Column column) throws SQLException {
        return false;
    }

    /** Returns the clause after {@code ALTER TABLE name} that changes a column's type, or empty if there is none. */
    Optional<String> widen(String quotedColumn, String type);

    /** Changes a column's type, keeping its values, position and constraints. Returns false if the database cannot. */
    default boolean retype(Connection connection, TableName table, String column, String type) throws SQLException {
        Optional<String> clause = widen(quote(column), type);
        if (clause.isPresent()) {
            Sql.execute(connection, "alter table " + quote(table) + " " + clause.get());
        }
        return clause.isPresent();
    }

    /**
     * Like {@link #retype}, but before a load: the values need not be kept, and there may be no cast from the old type
     * to the new one.
     */
    default boolean retypeForLoad(Connection connection, TableName table, String column, String type)
            throws SQLException {
        return retype(connection, table, column, type);
    }

    /**
     * Returns the statements that restore a table's indexes and triggers. The sink runs them after recreating a table,
     * which it does if {@link #retype} is not supported.
     */
    default List<String> dependents(Connection connection, TableName table) throws SQLException {
        return List.of();
    }

    /**
     * Returns the statements that restore the indexes and constraints on a generated column. The sink has to drop such
     * a column while it changes the types of its inputs.
     */
    default List<String> dependents(Connection connection, TableName table, String column) throws SQLException {
        return List.of();
    }

    /**
     * Whether this database would silently alter values of the source's type in a column of the target's type, in a way
     * that the sink's general checks miss. If so, the sink refuses the column.
     */
    default boolean alters(ColumnType source, ColumnType target) {
        return false;
    }

    /**
     * Returns a check of whether the target's column holds the source's values exactly, for types whose
     * {@link ValueKind} does not say enough. If the result is empty, the sink checks numbers, texts and times against
     * the target's kind, precision and scale. It then refuses a column of kind {@code OTHER}, unless the column has the
     * source's type or the type that {@link #typeOf} returns.
     */
    default Optional<Fit> fit(Connection connection, TargetTable table, Column source, TargetColumn target)
            throws SQLException {
        return Optional.empty();
    }

    /**
     * Wraps a column or parameter in an expression that compares as text, character by character. {@code lower()} of
     * the result must convert ASCII letters as in English, whatever the locale.
     */
    default String exactText(String operand) {
        return operand;
    }

    /**
     * Returns the statement that creates an index or foreign key, or empty if the database has no such kind of key. The
     * key already has the target's table and column names.
     */
    default Optional<String> creation(Inventory.Key key, TargetTable table) {
        return Optional.empty();
    }

    /**
     * Returns the constraint that a failure names. The result must include nothing else from the message, which may
     * quote a row.
     */
    default Optional<String> constraintOf(SQLException failure) {
        return Optional.empty();
    }

    /**
     * Whether a user's trigger or function raised the failure. If so, it may have any SQLSTATE, and its message may
     * quote a row.
     */
    default boolean isRaisedByRoutine(SQLException failure) {
        return false;
    }

    /**
     * Returns the entry in an index's column list for a column that is searched by this expression. The expression may
     * be just the column's name.
     */
    default String indexed(TargetColumn column, String expression) {
        return expression;
    }

    /** Drops an index of a table, if it exists. */
    default void dropIndex(Connection connection, TableName table, String index) throws SQLException {
        Sql.execute(connection, "drop index if exists " + quote(new TableName(table.schema(), index)));
    }

    /**
     * Returns how this database hides a long load from readers. By default the staging table is a plain copy of the
     * table's columns, and its rows are copied into the table when the load ends.
     */
    default Staging staging() {
        return (connection, table, stage, key) -> {
            Sql.execute(
                    connection, "create table " + quote(stage) + " as select * from " + quote(table) + " where 1 = 0");
            if (!key.isEmpty()) {
                Sql.execute(
                        connection,
                        "create index " + quote(stage.name() + "_key") + " on " + quote(stage)
                                + key.stream().map(this::quote).collect(Collectors.joining(", ", " (", ")")));
            }
        };
    }

    /**
     * Returns an expression that sorts in the same order as the source's values of this kind. The operand is a column,
     * or a parameter of the column's type. If the result is empty, the sink cannot select a partition's range in the
     * target.
     */
    default Optional<String> sortable(String operand, ValueKind kind, ColumnType target) {
        boolean sorts = switch (kind) {
            case INT16, INT32, INT64 ->
                Set.of(ValueKind.INT16, ValueKind.INT32, ValueKind.INT64, ValueKind.DECIMAL)
                        .contains(target.kind());
            case TIMESTAMP, INSTANT -> target.kind() == ValueKind.TIMESTAMP || target.kind() == ValueKind.INSTANT;
            case DECIMAL, DATE, TIME -> target.kind() == kind;
            default -> false;
        };
        return sorts ? Optional.of(operand) : Optional.empty();
    }

    /** Returns the SQL that goes between an insert's column list and its values. */
    default String insertOptions() {
        return "";
    }

    /** Returns a condition with one parameter, which is true if the column has exactly that value, or both are NULL. */
    String sameValue(TargetColumn column);

    /** Returns the expression that a comparison selects to read a column that should hold values of this kind. */
    default String selected(String column, ValueKind kind) {
        return quote(column);
    }

    /** Returns a {@code WHERE} clause, with its keyword, that affects only one of the rows that match a condition. */
    String oneRow(TargetTable table, String condition);

    /**
     * Returns a cell's value as text that this database can parse.
     *
     * @throws ValueRefusedException if the database cannot hold the value
     */
    String text(Cell cell);

    /** Binds a cell to a statement's parameter. The cell is never NULL or absent. */
    default void bind(PreparedStatement statement, int index, Cell cell) throws SQLException {
        switch (cell.isSpecial() ? ValueKind.OTHER : cell.kind()) {
            case BOOLEAN -> statement.setBoolean(index, cell.asBoolean());
            case INT16, INT32, INT64 -> statement.setLong(index, cell.asLong());
            case FLOAT32, FLOAT64 -> statement.setDouble(index, Double.parseDouble(text(cell)));
            case BYTES -> statement.setBytes(index, cell.asBytes());
            default -> statement.setString(index, text(cell));
        }
    }

    /**
     * Returns a writer that is faster than one statement per row, if there is one. A dialect that returns one must also
     * support savepoints.
     */
    default Optional<BulkWriter> bulkWriter(Connection connection) throws SQLException {
        return Optional.empty();
    }

    /** How many {@linkplain TargetTable#locks locks} one transaction may hold. The sink commits before it would need more. */
    default long maxLocks() {
        return Long.MAX_VALUE;
    }

    /**
     * Deletes many rows of a table with no key in one statement. Returns how many copies of each row were deleted, or
     * empty if the database has no such statement.
     *
     * @param columns the columns in which a row must have the {@linkplain #sameValue same values}
     * @param selective those of {@code columns} that can be compared with {@code =}, and that together tell most of the
     *     rows apart
     * @param copies for each row, the most copies to delete
     */
    default Optional<Map<Row, Integer>> deleteCopies(
            Connection connection,
            TargetTable table,
            List<TargetColumn> columns,
            List<TargetColumn> selective,
            Map<Row, Integer> copies)
            throws SQLException {
        return Optional.empty();
    }

    /**
     * Lists the database's objects other than rows, such as indexes and sequences, as a source for this kind of
     * database would. Returns empty if that is not supported.
     */
    default Optional<Inventory> inventory(Connection connection) throws SQLException {
        return Optional.empty();
    }

    /** Sets the value of a sequence that {@link #inventory} listed. */
    default void setSequence(Connection connection, Inventory.Sequence sequence, Inventory.Value value)
            throws SQLException {
        throw new SQLFeatureNotSupportedException("The dialect cannot set a sequence");
    }

    /** If a change is too large to send to this database, returns a message that says what to do. Otherwise empty. */
    default Optional<String> excessOf(Change change) {
        return Optional.empty();
    }

    /** Returns the approximate limit on the bytes of changes in one batch of statements. */
    default long maxBatchBytes() {
        return Long.MAX_VALUE;
    }

    /**
     * Returns how defaults, NOT NULL and the like are applied to the target. By default a column gets only its type.
     */
    default Declarations declarations() {
        return new Declarations() {};
    }

    /** Whether a failure was caused by a missing privilege. */
    default boolean isForbidden(SQLException failure) {
        return false;
    }

    /** Returns the statements that grant the role the privileges that it lacks for replicating these tables. */
    default List<String> missingGrants(Connection connection, List<TableName> tables) throws SQLException {
        return List.of();
    }

    /**
     * Whether a failure is transient, so that the sink should reconnect and retry. By default that holds for the
     * SQLSTATE classes 08 (connection failure) and 40 (transaction rollback).
     */
    default boolean isTransient(SQLException failure) {
        return Objects.toString(failure.getSQLState(), "").matches("08...|40...");
    }
}
