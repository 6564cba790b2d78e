package io.wakeline.cdc.spi;

import io.wakeline.cdc.WakelineException;
import org.jspecify.annotations.Nullable;

/** Another writer of the same instance has taken over the target, so this one can commit nothing more. */
public final class FencedException extends WakelineException {
    /** The message names the instance that another writer has taken over. */
    public FencedException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
