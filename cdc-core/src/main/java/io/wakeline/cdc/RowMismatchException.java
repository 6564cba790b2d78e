package io.wakeline.cdc;

/** Thrown when a row does not have the requested column, cell or type of value. Retrying does not help. */
public final class RowMismatchException extends WakelineException {
    /** Creates an exception whose message should name the table and the column, but include no value. */
    public RowMismatchException(String message) {
        super(message);
    }
}
