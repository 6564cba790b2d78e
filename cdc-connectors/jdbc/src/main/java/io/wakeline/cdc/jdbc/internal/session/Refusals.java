package io.wakeline.cdc.jdbc.internal.session;

import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Explains why a database refused a statement. The database's message is included only if it cannot quote a row's
 * values.
 */
public final class Refusals {
    /** The SQLSTATEs for connections, transactions, privileges, resources, locks and operator intervention. */
    private static final Pattern NOT_ABOUT_VALUES = Pattern.compile("(08|25|28|40|53|57|58)...|42501|55P03");

    /** The error codes of MariaDB and MySQL for a missing privilege, a lock, a full table and a read-only server. */
    private static final Set<Integer> HARMLESS_CODES = Set.of(1142, 1143, 1205, 1114, 1290);

    /**
     * PostgreSQL's states for a column that another object, such as a view, depends on. The second line names the
     * object.
     */
    private static final Set<String> DEPENDED_ON = Set.of("2BP01", "0A000");

    private static final int INCORRECT_VALUE = 1366;
    private static final int DUPLICATE_ENTRY = 1062;

    private Refusals() {}

    public static SQLException causeOf(SQLException thrown) {
        return thrown instanceof BatchUpdateException && thrown.getNextException() != null
                ? thrown.getNextException()
                : thrown;
    }

    public static boolean isDuplicate(SQLException failure) {
        return stateOf(failure).equals("23505")
                || failure.getErrorCode() == DUPLICATE_ENTRY
                || String.valueOf(failure.getMessage()).contains("UNIQUE constraint failed");
    }

    /**
     * Whether the failure is about a value or a row, which can also happen in DDL. MySQL and MariaDB report some of
     * these under general states.
     */
    public static boolean isAboutData(SQLException failure) {
        return stateOf(failure).matches("2[23]...|01000|P0...") || failure.getErrorCode() == INCORRECT_VALUE;
    }

    /** Whether the failure was caused by the statement's single row. SQLite gives no state. */
    static boolean isAboutRow(SQLException failure, Dialect dialect) {
        return isAboutData(failure)
                || stateOf(failure).matches("45000|54000")
                || dialect.constraintOf(causeOf(failure)).isPresent()
                || (stateOf(failure).isEmpty() && firstLine(failure).contains("SQLITE_CONSTRAINT"));
    }

    public static String ofStatement(SQLException failure, Dialect dialect) {
        if (DEPENDED_ON.contains(stateOf(failure)) && !dialect.isRaisedByRoutine(causeOf(failure))) {
            return String.valueOf(failure.getMessage())
                    .lines()
                    .limit(2)
                    .map(String::strip)
                    .collect(Collectors.joining(". "));
        }
        return isAboutData(failure) || dialect.isRaisedByRoutine(causeOf(failure))
                ? ofValues(failure, dialect, List.of())
                : firstLine(failure);
    }

    static String ofValues(SQLException thrown, Dialect dialect, List<TargetColumn> columns) {
        SQLException failure = causeOf(thrown);
        String state = stateOf(failure);
        // Only SQLite gives no state, and it quotes no value.
        if (state.isEmpty()
                || ((NOT_ABOUT_VALUES.matcher(state).matches()
                                || (state.equals("HY000") && dialect.isTransient(failure)))
                        && !dialect.isRaisedByRoutine(failure))
                || HARMLESS_CODES.contains(failure.getErrorCode())) {
            return firstLine(failure);
        }
        String code = " (SQLSTATE " + state + ")";
        Optional<String> constraint = dialect.constraintOf(failure);
        if (constraint.isPresent() || state.startsWith("23")) {
            return "it violates " + constraint.orElse("a constraint") + code;
        }
        Optional<String> column = refusedColumn(failure, columns);
        return column.isPresent() || state.startsWith("22")
                ? "it refused "
                        + column.map(name -> "the value of column " + name).orElse("a value") + code
                        + ". Widen the target's column, or give it the source's type, with every label if that is an enum"
                : "it refused the row" + code + ". The target's own log has its reason";
    }

    /** Finds the column whose value was refused. Databases identify it by name or by parameter number. */
    private static Optional<String> refusedColumn(SQLException failure, List<TargetColumn> columns) {
        String message = String.valueOf(failure.getMessage());
        return IntStream.range(0, columns.size())
                .filter(index -> Pattern.compile("(line \\d+,|for) column (`.*`\\.`|')?"
                                + Pattern.quote(columns.get(index).name()) + "[`':]|parameter \\$" + (index + 1)
                                + "\\b")
                        .matcher(message)
                        .find())
                .mapToObj(index -> columns.get(index).name())
                .findFirst();
    }

    private static String stateOf(SQLException failure) {
        return Objects.toString(causeOf(failure).getSQLState(), "");
    }

    public static String firstLine(SQLException failure) {
        return String.valueOf(causeOf(failure).getMessage()).lines().findFirst().orElse("");
    }
}
