package io.wakeline.cdc.spi;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteWriter;

/** Turns a change into bytes. An encoder is for one thread. */
@FunctionalInterface
public interface ChangeEncoder {
    /**
     * Appends one message.
     *
     * @throws WakelineException if the format cannot hold a value; the message names table, column and position
     */
    void encode(Change change, ByteWriter out);

    /** Called by a sink each time it is opened. */
    default void open(SinkContext context) {}

    /** The same into a new array. */
    default byte[] encode(Change change) {
        ByteWriter out = new ByteWriter();
        encode(change, out);
        return out.toByteArray();
    }
}
