package io.wakeline.cdc.flink;

import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.io.IOException;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Serializes the source's state for Flink's checkpoints and savepoints. */
record StateSerializer<T>(BiConsumer<T, ByteWriter> writer, Function<ByteReader, T> reader)
        implements SimpleVersionedSerializer<T> {
    @Override
    public int getVersion() {
        return 1;
    }

    @Override
    public byte[] serialize(T state) {
        ByteWriter out = new ByteWriter();
        writer.accept(state, out);
        return out.toByteArray();
    }

    @Override
    public T deserialize(int version, byte[] bytes) throws IOException {
        if (version > getVersion()) {
            throw new IOException("A later release of Wakeline wrote this state. Upgrade cdc-flink");
        }
        return reader.apply(new ByteReader(bytes));
    }
}
