package io.wakeline.cdc.postgres;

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
}
