package io.wakeline.cdc.postgres;

import io.wakeline.cdc.bytes.ByteReader;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * Where the stream resumes, and the last non-empty transaction before that point. A server restored from a copy writes
 * different transactions at the same positions, and only that transaction reveals it.
 *
 * <pre>
 * u64 lsn, u64 last commit, u64 last time, [u32 first and u32 last of the transactions that 0.2.0 left unconfirmed]
 * </pre>
 *
 * @param lastCommit where that transaction's commit starts; 0 if there was none
 * @param lastTime its commit time, as the server counts it
 */
record SourcePosition(long lsn, long lastCommit, long lastTime, Optional<VisibilityGate.Unconfirmed> unconfirmed) {
    SourcePosition(long lsn, long lastCommit, long lastTime) {
        this(lsn, lastCommit, lastTime, Optional.empty());
    }

    static SourcePosition of(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        return new SourcePosition(
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.remaining() == 0
                        ? Optional.empty()
                        : Optional.of(new VisibilityGate.Unconfirmed(in.readInt(), in.readInt())));
    }

    SourcePosition at(long later, Optional<VisibilityGate.Unconfirmed> unconfirmedThen) {
        return new SourcePosition(later, lastCommit, lastTime, unconfirmedThen);
    }

    byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate((unconfirmed.isPresent() ? 4 : 3) * Long.BYTES)
                .putLong(lsn)
                .putLong(lastCommit)
                .putLong(lastTime);
        unconfirmed.ifPresent(span -> bytes.putInt(span.first()).putInt(span.last()));
        return bytes.array();
    }
}
