package io.wakeline.cdc.jdbc.internal.session;

import com.google.common.collect.Iterables;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Decides which failures of a target are retried. Each test also looks at the failure's causes and its next exceptions. */
public final class TransientErrors {
    /** A lost connection, and a transaction that the server has rolled back. */
    private static final Pattern STANDARD = Pattern.compile("(08|40)...");

    /** A shutdown, an idle timeout, a full disk, too many connections, a lock timeout and a read-only server. */
    private static final Pattern POSTGRES = Pattern.compile("57P0.|25P03|53100|53300|55P03|25006");

    private static final String POSTGRES_CANCELLED = "57014";

    /** Proxies such as Neon's and Supabase's report their own trouble as XX000. A database that is closed for now gives 55000. */
    private static final Pattern POSTGRES_LOGIN = Pattern.compile("XX000|55000");

    private static final Set<Integer> MARIADB = Set.of(
            1021, // The disk is full.
            1036, // The table is read-only, as all are under innodb_read_only.
            1040, // Too many connections.
            1053, // The server is shutting down.
            1114, // The table is full, which is how InnoDB reports a full disk.
            1203, // Too many connections of this user.
            1205, // A lock wait has timed out.
            1226, // The user has reached a limit of connections or statements.
            1317, // KILL QUERY.
            1792, // The transaction is read-only.
            1836, // The server is in read-only mode.
            1874, // InnoDB is in read-only mode.
            1927, // KILL CONNECTION.
            4031); // MySQL has closed an idle connection.

    /** The message names the server's option that forbids the statement. */
    private static final int MARIADB_OPTION_PREVENTS = 1290;

    /** The driver has failed over to another host, and the transaction is lost. */
    private static final String MARIADB_FAILED_OVER = "25S03";

    /** SQLITE_BUSY, SQLITE_LOCKED, SQLITE_FULL and SQLITE_PROTOCOL. */
    private static final Set<Integer> SQLITE = Set.of(5, 6, 13, 15);

    private TransientErrors() {}

    public static boolean ofPostgres(SQLException failure) {
        return any(failure, each -> isPostgres(each) || stateOf(each).equals(POSTGRES_CANCELLED));
    }

    public static boolean ofMariaDb(SQLException failure) {
        return any(failure, TransientErrors::isMariaDb);
    }

    public static boolean ofSqlite(SQLException failure) {
        return any(failure, TransientErrors::isSqlite);
    }

    /**
     * For when the database is unknown, as with a handler's exception. A statement timeout does not count, since a
     * change that always takes too long must reach the dead-letter sink.
     */
    public static boolean ofAnyDatabase(SQLException failure) {
        return any(failure, each -> isPostgres(each) || isMariaDb(each) || isSqlite(each));
    }

    static boolean whileConnecting(SQLException failure) {
        return ofAnyDatabase(failure)
                || any(failure, each -> POSTGRES_LOGIN.matcher(stateOf(each)).matches());
    }

    /**
     * Whether the pool itself, and not the database, failed to give a connection. Each pool has a different exception
     * for being exhausted, so this looks for the absence of a state and an error code.
     */
    static boolean isOfPool(SQLException failure) {
        return !Iterables.any(
                Iterables.filter(failure, SQLException.class),
                each -> !stateOf(each).isEmpty() || each.getErrorCode() != 0);
    }

    private static boolean isPostgres(SQLException failure) {
        return POSTGRES.matcher(stateOf(failure)).matches();
    }

    private static boolean isMariaDb(SQLException failure) {
        return MARIADB.contains(failure.getErrorCode())
                || stateOf(failure).equals(MARIADB_FAILED_OVER)
                || (failure.getErrorCode() == MARIADB_OPTION_PREVENTS
                        && String.valueOf(failure.getMessage()).matches("(?s).*read[-_]only.*"));
    }

    private static boolean isSqlite(SQLException failure) {
        return stateOf(failure).isEmpty() && SQLITE.contains(failure.getErrorCode() & 0xff);
    }

    /** HikariCP gives no state when it is exhausted, or has closed a broken connection. */
    private static boolean isCommon(SQLException failure) {
        return stateOf(failure).isEmpty()
                ? failure instanceof SQLTransientConnectionException
                        || "Connection is closed".equals(failure.getMessage())
                : STANDARD.matcher(stateOf(failure)).matches();
    }

    private static boolean any(SQLException failure, Predicate<SQLException> test) {
        return Iterables.any(Iterables.filter(failure, SQLException.class), each -> isCommon(each) || test.test(each));
    }

    private static String stateOf(SQLException failure) {
        return Objects.toString(failure.getSQLState(), "");
    }
}
