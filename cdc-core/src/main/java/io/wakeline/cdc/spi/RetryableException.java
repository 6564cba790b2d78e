package io.wakeline.cdc.spi;

import io.wakeline.cdc.WakelineException;

/**
 * A source or a sink is out of reach, and may come back. Wakeline closes it, waits, and opens it again. Any other
 * exception stops it for good.
 */
public final class RetryableException extends WakelineException {
    /** The message says what was lost. The status shows it until an attempt succeeds. */
    public RetryableException(String message) {
        super(message);
    }

    /** The same with its cause. */
    public RetryableException(String message, Throwable cause) {
        super(message, cause);
    }
}
