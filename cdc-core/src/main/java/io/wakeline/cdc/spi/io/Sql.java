package io.wakeline.cdc.spi.io;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** JDBC helpers for sources and sinks: runs statements, and queries whose results fit in memory. */
public final class Sql {
    /** Reads the current row. */
    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    private Sql() {}

    /** Executes a statement exactly as written, without JDBC escape processing. */
    public static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
        }
    }

    /** Executes a statement with these parameters, and returns the number of rows changed. */
    public static int update(Connection connection, String sql, Object... parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            bind(statement, parameters);
            return statement.executeUpdate();
        }
    }

    /** Runs a query with these parameters, and maps each row with the reader. */
    public static <T> List<T> query(Connection connection, String sql, RowReader<T> reader, Object... parameters)
            throws SQLException {
        List<T> results = new ArrayList<>();
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            bind(statement, parameters);
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    results.add(reader.read(rows));
                }
            }
        }
        return results;
    }

    /** Runs a query and returns each row's values as strings. NULL becomes the empty string. */
    public static List<List<String>> rows(Connection connection, String sql, Object... parameters) throws SQLException {
        return query(connection, sql, Sql::textsOf, parameters);
    }

    /** Runs a query and returns the first value of each row. NULL becomes the empty string. */
    public static List<String> texts(Connection connection, String sql, Object... parameters) throws SQLException {
        return query(connection, sql, row -> Objects.toString(row.getString(1), ""), parameters);
    }

    /** Runs a query and returns the first value of the first row, or the empty string for NULL or no rows. */
    public static String text(Connection connection, String sql, Object... parameters) throws SQLException {
        return texts(connection, sql, parameters).stream().findFirst().orElse("");
    }

    private static List<String> textsOf(ResultSet row) throws SQLException {
        List<String> texts = new ArrayList<>();
        for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
            texts.add(Objects.toString(row.getString(column), ""));
        }
        return texts;
    }

    private static void bind(PreparedStatement statement, Object[] parameters) throws SQLException {
        for (int index = 0; index < parameters.length; index++) {
            statement.setObject(index + 1, parameters[index]);
        }
    }
}
