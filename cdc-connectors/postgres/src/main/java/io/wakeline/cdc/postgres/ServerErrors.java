package io.wakeline.cdc.postgres;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RetryableException;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.Objects;
import java.util.Set;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLWarning;
import org.postgresql.util.ServerErrorMessage;

/** Turns the driver's exceptions into ours, and is the one place that decides which of them are transient. */
final class ServerErrors {
    static final String LOCK_TIMEOUT = "55P03";
    static final String DEADLOCK = "40P01";
    static final String IN_USE = "55006";
    static final String FORBIDDEN = "42501";
    static final String INTERNAL = "XX000";
    private static final String NOT_READY = "55000";

    /** A broken connection, and a server that lacks disk, memory or connections. */
    private static final Set<String> TRANSIENT_CLASSES = Set.of("08", "53");

    /** A cancelled query, a shutdown or start, a session that timed out, and a conflict with another session. */
    private static final Set<String> TRANSIENT =
            Set.of("57014", "57P01", "57P02", "57P03", "57P05", "25P03", "40001", DEADLOCK, LOCK_TIMEOUT, IN_USE);

    /** A limit in the server's configuration, so retrying does not help. */
    private static final String CONFIGURED_LIMIT = "53400";

    private ServerErrors() {}

    /** The SQLSTATE behind one of our exceptions, or empty. */
    static String stateOf(Throwable failure) {
        return failure.getCause() instanceof SQLException cause ? Objects.toString(cause.getSQLState(), "") : "";
    }

    /** Translates a failure on an established connection. */
    static WakelineException translate(SQLException failure, SourceSettings settings) {
        return isTransient(failure)
                ? new RetryableException(describe(failure, settings), failure)
                : new WakelineException(describe(failure, settings), failure);
    }

    /**
     * Two more errors are transient when connecting: a proxy's internal error while its server is down, and a database
     * that briefly refuses connections.
     */
    static WakelineException whileConnecting(SQLException failure, SourceSettings settings) {
        return INTERNAL.equals(failure.getSQLState()) || NOT_READY.equals(failure.getSQLState())
                ? new RetryableException(describe(failure, settings), failure)
                : translate(failure, settings);
    }

    /**
     * PostgreSQL 18 only warns when a publication is missing. Other warnings share that SQLSTATE, and the text is
     * localized, so this checks the source file.
     */
    static boolean isSkippedPublication(SQLWarning warning) {
        return NOT_READY.equals(warning.getSQLState())
                && warning instanceof PSQLWarning ofServer
                && "pgoutput.c".equals(ofServer.getServerErrorMessage().getFile());
    }

    private static boolean isTransient(SQLException failure) {
        String state = Objects.toString(failure.getSQLState(), "");
        return TRANSIENT.contains(state)
                || (TRANSIENT_CLASSES.stream().anyMatch(state::startsWith) && !state.equals(CONFIGURED_LIMIT))
                || (state.equals(INTERNAL) && isOfProxy(failure));
    }

    /** PostgreSQL itself always says which of its source files raised an error. */
    private static boolean isOfProxy(SQLException failure) {
        ServerErrorMessage error = failure instanceof PSQLException answer ? answer.getServerErrorMessage() : null;
        return error != null && error.getFile() == null;
    }

    private static String describe(SQLException failure, SourceSettings settings) {
        return "PostgreSQL at " + settings + ": "
                + String.valueOf(failure.getMessage()).strip().replaceFirst("\\.?$", ".");
    }
}
