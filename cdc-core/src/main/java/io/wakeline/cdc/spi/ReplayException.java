package io.wakeline.cdc.spi;

import io.wakeline.cdc.WakelineException;

/**
 * A sink asks for its uncommitted changes again, because it has learnt how to apply them better. Nothing has failed: the
 * publisher aborts, closes and opens it at once. If it asks again before a commit, that counts as a retry, with its pause.
 */
public final class ReplayException extends WakelineException {
    /** The message says why what was written has to come again. */
    public ReplayException(String message) {
        super(message);
    }
}
