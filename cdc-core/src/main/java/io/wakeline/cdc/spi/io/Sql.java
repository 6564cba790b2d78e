package io.wakeline.cdc.spi.io;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Statements, and queries whose results are small, for sources and sinks that speak JDBC. */
public final class Sql {
    /** Reads the current row. */
    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    private Sql() {}

    /** The text goes to the database as it is, with no JDBC escapes. */
    public static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
        }
    }

    /** Returns how many rows it changed. */
    public static int update(Connection connection, String sql, Object... parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            bind(statement, parameters);
            return statement.executeUpdate();
        }
    }

    /** Runs a query with its parameters, and gives what the reader makes of each row. */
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

    /** Each row's values as texts. NULL is the empty text, here and below. */
    public static List<List<String>> rows(Connection connection, String sql, Object... parameters) throws SQLException {
        return query(connection, sql, Sql::textsOf, parameters);
    }

    /** The first value of each row. */
    public static List<String> texts(Connection connection, String sql, Object... parameters) throws SQLException {
        return query(connection, sql, row -> Objects.toString(row.getString(1), ""), parameters);
    }

    /** The first value of the first row; the empty text if there is none. */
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
