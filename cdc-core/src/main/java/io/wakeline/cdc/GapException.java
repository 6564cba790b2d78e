package io.wakeline.cdc;

/**
 * Thrown when continuing would skip or repeat changes, for example after a lost slot, with a different database, or
 * with a position from another log. Retrying does not help.
 */
public class GapException extends WakelineException {
    /** Creates an exception whose message should say what is missing and how to recover. */
    public GapException(String message) {
        super(message);
    }
}
