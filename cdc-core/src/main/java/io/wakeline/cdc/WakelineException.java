package io.wakeline.cdc;

import io.wakeline.cdc.support.Secrets;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The root of every failure that Wakeline reports. Its message never holds a secret or a row's value. */
public class WakelineException extends RuntimeException {
    /** Creates an exception. Passwords in the message are redacted. */
    public WakelineException(String message) {
        super(Secrets.redact(message));
    }

    /** Creates an exception with a cause. Passwords are redacted in this message, but not in the cause's. */
    public WakelineException(String message, @Nullable Throwable cause) {
        super(Secrets.redact(message), cause);
    }

    /**
     * Wraps an I/O failure. The message gives the action that failed, such as {@code "read /data/mark"}, and the
     * operating system's error.
     */
    public static WakelineException cannot(String action, IOException cause) {
        return new WakelineException("Cannot " + action + ": " + cause, cause);
    }
}
