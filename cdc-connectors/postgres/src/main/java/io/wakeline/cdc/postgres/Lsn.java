package io.wakeline.cdc.postgres;

import java.util.Locale;
import org.postgresql.replication.LogSequenceNumber;

/** Positions in the server's write-ahead log. */
final class Lsn {
    private Lsn() {}

    static long parse(String text) {
        return LogSequenceNumber.valueOf(text).asLong();
    }

    /** Avoids the driver's formatter, whose {@code String.format} is too slow to run for each transaction. */
    static String format(long lsn) {
        return (Long.toHexString(lsn >>> Integer.SIZE) + "/" + Integer.toHexString((int) lsn)).toUpperCase(Locale.ROOT);
    }
}
