package io.wakeline.cdc.spi;

import io.wakeline.cdc.WakelineException;

/**
 * Thrown when a sink cannot accept a table as it is defined, regardless of its rows. The publisher then asks the sink
 * to {@linkplain ChangeSink#check(SinkContext, List) check} the other tables too, so that one message lists all refused
 * tables.
 */
public final class TableRefusedException extends WakelineException {
    /** Creates an exception whose message should name the table and say how to fix the target. */
    public TableRefusedException(String message) {
        super(message);
    }
}
