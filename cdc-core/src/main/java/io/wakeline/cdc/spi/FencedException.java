package io.wakeline.cdc.spi;

import io.wakeline.cdc.WakelineException;
import org.jspecify.annotations.Nullable;

/** Thrown when another writer of the same instance has taken over the target, so this writer can no longer commit. */
public final class FencedException extends WakelineException {
    /** Creates an exception whose message should name the instance that was taken over. */
    public FencedException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
