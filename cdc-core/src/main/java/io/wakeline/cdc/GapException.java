package io.wakeline.cdc;

/** Going on would skip or repeat changes: a lost slot, another database, another log's position. Retrying is futile. */
public class GapException extends WakelineException {
    public GapException(String message) {
        super(message);
    }
}
