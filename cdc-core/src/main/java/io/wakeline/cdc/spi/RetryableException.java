package io.wakeline.cdc.spi;

import io.wakeline.cdc.WakelineException;

/**
 * Signals a transient failure: a source or a sink is unreachable, but may recover. Wakeline closes the source or sink,
 * waits, and reopens it. Other failures are not retried in this way.
 */
public final class RetryableException extends WakelineException {
    /**
     * Creates an exception whose message should say what is unavailable. The status shows the message until a retry
     * succeeds.
     */
    public RetryableException(String message) {
        super(message);
    }

    /** Creates an exception with a message for the status, and a cause. */
    public RetryableException(String message, Throwable cause) {
        super(message, cause);
    }
}
