package io.wakeline.cdc.spi;

import io.wakeline.cdc.WakelineException;

/**
 * Thrown when a format or a database cannot hold a value. A caller that knows the value's table, column and position
 * converts it to an {@link UnfitValueException}.
 */
public final class ValueRefusedException extends WakelineException {
    /** Creates an exception with a generic message. The sink adds the table, the column and the position. */
    public ValueRefusedException() {
        super("The target cannot hold a value");
    }
}
