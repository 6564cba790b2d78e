package io.wakeline.cdc.kafka;

import io.wakeline.cdc.bytes.ByteWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes the values of one struct's {@link ConnectSchema}, as one of Kafka Connect's converters would. */
interface ConnectEncoder {
    void encode(List<@Nullable Object> struct, ByteWriter out);

    /** The bytes that every message starts with. */
    byte[] prefix();

    default byte[] encode(List<@Nullable Object> struct) {
        ByteWriter out = new ByteWriter();
        encode(struct, out);
        return out.toByteArray();
    }
}
