package io.wakeline.cdc.spi;

import io.wakeline.cdc.WakelineException;

/**
 * Thrown by a sink to receive its uncommitted changes again, because it has found a better way to apply them. This is
 * not a failure: the publisher aborts, closes and reopens the sink immediately. A second replay before the next commit
 * counts as a retry, and waits like one.
 */
public final class ReplayException extends WakelineException {
    /** Creates an exception whose message should say why the changes must be replayed. */
    public ReplayException(String message) {
        super(message);
    }
}
