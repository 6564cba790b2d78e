package io.wakeline.cdc.jdbc.internal.session;

import io.wakeline.cdc.WakelineException;

/** The target has refused a statement for want of a privilege. {@link Session#withGrants} says which. */
public final class ForbiddenException extends WakelineException {
    ForbiddenException(String message) {
        super(message);
    }
}
