package io.wakeline.cdc.debezium;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Queries whose results are small. */
final class Sql {
    private Sql() {}

    /** Each row's values as texts; NULL is the empty text. */
    static List<List<String>> rows(Connection connection, String query, String... parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(query)) {
            for (int index = 0; index < parameters.length; index++) {
                statement.setString(index + 1, parameters[index]);
            }
            List<List<String>> rows = new ArrayList<>();
            try (ResultSet result = statement.executeQuery()) {
                while (result.next()) {
                    List<String> row = new ArrayList<>();
                    for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                        row.add(Objects.toString(result.getString(column), ""));
                    }
                    rows.add(row);
                }
            }
            return rows;
        }
    }

    /** The first value of the first row; the empty text if there is none. */
    static String value(Connection connection, String query, String... parameters) throws SQLException {
        return rows(connection, query, parameters).stream()
                .findFirst()
                .map(row -> row.get(0))
                .orElse("");
    }
}
