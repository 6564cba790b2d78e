package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.WakelineException;

/** The target has refused a statement for want of a privilege. {@link Session#withGrants} says which. */
final class ForbiddenException extends WakelineException {
    ForbiddenException(String message) {
        super(message);
    }
}
