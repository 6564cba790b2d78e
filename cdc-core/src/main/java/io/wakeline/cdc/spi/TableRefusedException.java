package io.wakeline.cdc.spi;

import io.wakeline.cdc.WakelineException;

/**
 * A sink cannot take a table as it is, whatever its rows are. The publisher then has the sink {@linkplain
 * ChangeSink#check(SinkContext, List) check} the other tables too, so that one message names them all.
 */
public final class TableRefusedException extends WakelineException {
    /** The message names the table, and says how to make the target fit. */
    public TableRefusedException(String message) {
        super(message);
    }
}
