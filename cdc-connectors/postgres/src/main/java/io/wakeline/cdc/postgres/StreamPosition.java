package io.wakeline.cdc.postgres;

import io.wakeline.cdc.spi.io.ByteReader;
import java.nio.ByteBuffer;

/**
 * Where the stream resumes, and the last transaction before that point that held anything. A server that was restored
 * from a copy writes other transactions at the same positions, and nothing else gives it away.
 *
 * @param lastCommit where that transaction's commit starts; 0 if there was none
 * @param lastTime its commit time, as the server counts it
 */
record StreamPosition(long lsn, long lastCommit, long lastTime) {
    static StreamPosition of(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        return new StreamPosition(in.readLong(), in.readLong(), in.readLong());
    }

    StreamPosition at(long later) {
        return new StreamPosition(later, lastCommit, lastTime);
    }

    byte[] toBytes() {
        return ByteBuffer.allocate(3 * Long.BYTES)
                .putLong(lsn)
                .putLong(lastCommit)
                .putLong(lastTime)
                .array();
    }
}
