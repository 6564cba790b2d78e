package io.wakeline.cdc.postgres;

import io.wakeline.cdc.spi.io.ByteReader;
import java.nio.ByteBuffer;
import org.postgresql.replication.LogSequenceNumber;

/** Positions in the server's write-ahead log. */
final class Lsn {
    private Lsn() {}

    static long parse(String text) {
        return LogSequenceNumber.valueOf(text).asLong();
    }

    static String format(long lsn) {
        return LogSequenceNumber.valueOf(lsn).asString();
    }

    static byte[] toBytes(long lsn) {
        return ByteBuffer.allocate(Long.BYTES).putLong(lsn).array();
    }

    static long of(byte[] bytes) {
        return ByteReader.longAt(bytes, 0);
    }
}
