package io.wakeline.cdc.logger;

import io.wakeline.cdc.WakelineException;

/** A consumer of that name is running. */
public final class NameInUseException extends WakelineException {
    /** The message names the consumer. */
    public NameInUseException(String message) {
        super(message);
    }
}
