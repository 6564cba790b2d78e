package io.wakeline.cdc.logger;

import io.wakeline.cdc.WakelineException;

/** Thrown when a consumer starts while another consumer with the same name is running. */
public final class NameInUseException extends WakelineException {
    /** Creates the exception, with a message that names the consumer. */
    public NameInUseException(String message) {
        super(message);
    }
}
