package io.wakeline.cdc.spi;

import io.wakeline.cdc.WakelineException;

/** A format or a database cannot hold a value. Whoever knows where that value is turns this into an {@link UnfitValueException}. */
public final class ValueRefusedException extends WakelineException {
    /** It says nothing of the value. The sink adds the table, the column and the position. */
    public ValueRefusedException() {
        super("The target cannot hold a value");
    }
}
