package io.wakeline.cdc.testkit;

import io.wakeline.cdc.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The {@link SourceContract} for a database with a JDBC driver. It drops and creates a table {@code contract_items}.
 */
public abstract class SqlSourceContract extends SourceContract {
    protected SqlSourceContract() {}

    /** Opens a new connection, as a user who may create a table in {@link #schema}. */
    protected abstract Connection connect() throws SQLException;

    /** Returns the name of the schema for the test table, as it is written in SQL. */
    protected abstract String schema();

    /** Does whatever else the database needs before it logs a new table's changes. */
    protected void enableCapture(String table) throws SQLException {}

    @Override
    protected TableName createTable() throws SQLException {
        try {
            run(List.of("drop table " + table()));
        } catch (SQLException noSuchTable) {
            // Not every database has "if exists". Any other cause will show in the next statement.
        }
        run(List.of("create table " + table() + " (id int not null primary key, name varchar(100))"));
        enableCapture(table());
        return TableName.parse(table());
    }

    @Override
    protected void insert(int... ids) throws SQLException {
        run(IntStream.of(ids).mapToObj(this::insertion).toList());
    }

    @Override
    protected void insertAndRollBack(int id) throws SQLException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.execute(insertion(id));
            connection.rollback();
        }
    }

    @Override
    protected void rename(int id, String name) throws SQLException {
        set("name", id, name);
    }

    @Override
    protected void delete(int id) throws SQLException {
        run(List.of("delete from " + table() + " where id = " + id));
    }

    @Override
    protected void addNote(int id, String note) throws SQLException {
        run(List.of("alter table " + table() + " add note varchar(100)"));
        set("note", id, note);
    }

    private void set(String column, int id, String text) throws SQLException {
        run(List.of("update " + table() + " set " + column + " = '" + text.replace("'", "''") + "' where id = " + id));
    }

    private String insertion(int id) {
        return "insert into " + table() + " (id, name) values (" + id + ", 'row " + id + "')";
    }

    private String table() {
        return schema() + ".contract_items";
    }

    private void run(List<String> statements) throws SQLException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            for (String sql : statements) {
                statement.execute(sql);
            }
            connection.commit();
        }
    }
}
