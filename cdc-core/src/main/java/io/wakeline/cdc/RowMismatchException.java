package io.wakeline.cdc;

/** A row does not have what it was asked for: a column, a cell, or a value of that type. Asking again does not help. */
public final class RowMismatchException extends WakelineException {
    /** The message names the table and the column, and no value. */
    public RowMismatchException(String message) {
        super(message);
    }
}
