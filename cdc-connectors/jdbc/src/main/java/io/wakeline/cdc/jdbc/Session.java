package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/** One connection to the target, inside a transaction of ours. */
final class Session implements AutoCloseable {
    private static final int SILENCE_MILLIS = (int) Duration.ofHours(1).toMillis();

    final Connection connection;
    final Dialect dialect;
    private final String name;
    private final List<String> undo;

    Session(Connection connection, Dialect dialect, String name) throws SQLException {
        this.connection = connection;
        this.dialect = dialect;
        this.name = name;
        connection.setAutoCommit(true);
        if (connection.getNetworkTimeout() == 0) {
            // Long enough for any statement; without it, a connection that has gone silent would block for good.
            connection.setNetworkTimeout(Runnable::run, SILENCE_MILLIS);
        }
        undo = dialect.prepare(connection);
        connection.setAutoCommit(false);
    }

    void execute(String sql) throws SQLException {
        Sql.execute(connection, sql);
    }

    int update(String sql, Object... parameters) throws SQLException {
        return Sql.update(connection, sql, parameters);
    }

    /** What a database says about a value or a constraint can quote the row, so of those only the code is passed on. */
    WakelineException translate(SQLException thrown, String doing) {
        return translate(thrown, doing, List.of());
    }

    /** The columns are those of the statement's first parameters. */
    WakelineException translate(SQLException thrown, String doing, List<TargetColumn> columns) {
        SQLException failure = thrown instanceof BatchUpdateException && thrown.getNextException() != null
                ? thrown.getNextException()
                : thrown;
        String state = Objects.toString(failure.getSQLState(), "");
        // MySQL and MariaDB report some refused values under general states.
        if (state.matches("22...|01000") || failure.getErrorCode() == 1366) {
            return new WakelineException(name + " refused " + refusedValue(failure, columns) + " (SQLSTATE " + state
                    + ") while " + doing + ". Widen the target's column, or map it as text");
        }
        String message = name + " failed while " + doing + ": "
                + (state.startsWith("23") || state.equals("P0001")
                        ? "a constraint is violated (SQLSTATE " + state + ")"
                        : String.valueOf(failure.getMessage())
                                .lines()
                                .findFirst()
                                .orElse(""));
        return dialect.isPassing(failure) ? new RetryableException(message) : new WakelineException(message);
    }

    /** Databases say which value it was by its column's name or its parameter's number. */
    private static String refusedValue(SQLException failure, List<TargetColumn> columns) {
        String message = String.valueOf(failure.getMessage());
        for (int index = 0; index < columns.size(); index++) {
            String column = columns.get(index).name();
            if (Pattern.compile("(line \\d+,|for) column (`.*`\\.`|')?" + Pattern.quote(column) + "[`':]|parameter \\$"
                            + (index + 1) + "\\b")
                    .matcher(message)
                    .find()) {
                return "the value of column " + column;
            }
        }
        return "a value";
    }

    @Override
    public void close() {
        try (connection) {
            connection.rollback();
            connection.setAutoCommit(true);
            for (String statement : undo) {
                execute(statement);
            }
        } catch (SQLException broken) {
            LoggerFactory.getLogger(Session.class)
                    .debug("A broken connection did not close cleanly: {}", broken.getSQLState());
        }
    }
}
