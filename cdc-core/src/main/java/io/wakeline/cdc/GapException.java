package io.wakeline.cdc;

/** Going on would skip or repeat changes: a lost slot, another database, another log's position. Retrying is futile. */
public class GapException extends WakelineException {
    /** The message says what is missing, and how to go on. */
    public GapException(String message) {
        super(message);
    }
}
