package io.wakeline.cdc.spi;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteWriter;

/** Serializes changes to bytes. An encoder is used by one thread only. */
@FunctionalInterface
public interface ChangeEncoder {
    /**
     * Encodes the change as one message and appends it to {@code out}.
     *
     * @throws WakelineException if the format cannot hold a value; the message names table, column and position
     */
    void encode(Change change, ByteWriter out);

    /** Called by a sink each time the sink is opened. */
    default void open(SinkContext context) {}

    /** Encodes the change as one message and returns it in a new array. */
    default byte[] encode(Change change) {
        ByteWriter out = new ByteWriter();
        encode(change, out);
        return out.toByteArray();
    }
}
