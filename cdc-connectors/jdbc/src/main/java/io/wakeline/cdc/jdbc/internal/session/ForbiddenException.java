package io.wakeline.cdc.jdbc.internal.session;

import io.wakeline.cdc.WakelineException;

/**
 * The target has refused a statement because a privilege is missing. {@link Session#withGrants} adds the grants to run.
 */
public final class ForbiddenException extends WakelineException {
    ForbiddenException(String message) {
        super(message);
    }
}
