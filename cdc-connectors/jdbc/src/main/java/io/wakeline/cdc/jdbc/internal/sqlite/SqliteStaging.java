package io.wakeline.cdc.jdbc.internal.sqlite;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Staging;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Swaps a stage in on SQLite. An index cannot be renamed there, so the table's are built anew in the swap. */
record SqliteStaging(Dialect dialect) implements Staging {
    /** A table's statement up to its columns, whichever way its name is quoted. */
    private static final Pattern HEAD = Pattern.compile("(?:\"[^\"]*\"|'[^']*'|`[^`]*`|\\[[^]]*]|[^(])*+");

    @Override
    public void createLike(Connection connection, TableName table, TableName stage, List<String> key)
            throws SQLException {
        Sql.execute(
                connection,
                "create table " + dialect.quote(stage) + " "
                        + HEAD.matcher(definition(connection, table)).replaceFirst(""));
    }

    @Override
    public String definition(Connection connection, TableName table) throws SQLException {
        return Sql.text(
                connection,
                "select sql from sqlite_master where type = 'table' and lower(name) = ?",
                table.name().toLowerCase(Locale.ROOT));
    }

    @Override
    public boolean swap(
            Connection connection, TableName table, TableName stage, TableName old, Predicate<String> isAsCopied)
            throws SQLException {
        // An index or view would still use a column's old name, which SQLite would then treat as a string literal.
        if (!columns(connection, stage).containsAll(columns(connection, table))
                || !isAsCopied.test(definition(connection, table))) {
            return false;
        }
        List<String> dependents = dialect.dependents(connection, table);
        String legacy = Sql.text(connection, "pragma legacy_alter_table");
        Savepoint before = connection.setSavepoint();
        try {
            // Without this, the rename would fail on the views whose table has just been dropped.
            Sql.execute(connection, "pragma legacy_alter_table = on");
            Sql.execute(connection, "drop table " + dialect.quote(table));
            Sql.execute(connection, "alter table " + dialect.quote(stage) + " rename to " + dialect.quote(table));
            for (String statement : dependents) {
                Sql.execute(connection, statement);
            }
            connection.releaseSavepoint(before);
            return true;
        } catch (SQLException refused) {
            connection.rollback(before);
            return false;
        } finally {
            Sql.execute(connection, "pragma legacy_alter_table = " + legacy);
        }
    }

    private static List<String> columns(Connection connection, TableName table) throws SQLException {
        return Sql.texts(
                connection,
                "select name from pragma_table_xinfo(?)",
                table.name().toLowerCase(Locale.ROOT));
    }
}
