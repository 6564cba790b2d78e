package io.wakeline.cdc.debezium;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RetryableException;
import java.io.EOFException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.kafka.connect.errors.RetriableException;

/** Classifies failures as transient, as a gap, or as an error that the user must fix. */
final class Failures {

    private static final Pattern PURGED =
            Pattern.compile("no longer available|None of .*log files contain|log files do not contain the offset");

    private Failures() {}

    static String startOver() {
        return "To continue by reloading every table, skipping the changes up to that load, run: "
                + Remedies.reloadAll();
    }

    /**
     * Classifies a failure. A running connector marks the errors that it would retry, but not those from its start or
     * from our own connection.
     */
    static WakelineException of(Exception failure, Preset preset) {
        boolean retryable = false;
        Throwable root = failure;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            root = cause;
            if (PURGED.matcher(String.valueOf(cause.getMessage())).find()) {
                return new GapException(
                        "The server has purged the part of its log that capture needs next. " + startOver());
            }
            retryable |= cause instanceof RetriableException
                    || cause instanceof SQLRecoverableException
                    || cause instanceof SocketException
                    || cause instanceof EOFException
                    || cause instanceof SocketTimeoutException
                    || (cause instanceof SQLException sql
                            && (String.valueOf(sql.getSQLState()).matches("08...|40001|57P0.|55006")
                                    || preset.isTransient(sql)));
        }
        String message = Objects.toString(root.getMessage(), root.toString());
        return retryable
                ? new RetryableException("The source was lost: " + message + ".", failure)
                : new WakelineException("The source has failed: " + message, failure);
    }

    static GapException altered(TableName table, String how) {
        return new GapException("Table " + table + " " + how + ", which this source cannot follow. " + startOver());
    }
}
