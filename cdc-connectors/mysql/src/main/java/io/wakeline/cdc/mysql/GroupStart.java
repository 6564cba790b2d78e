package io.wakeline.cdc.mysql;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.UUID;

/**
 * The event that opens a transaction, or a statement that stands by itself.
 *
 * @param time the commit's on the server that first wrote it; MariaDB has only seconds
 * @param completedXa in MariaDB, the id of the XA transaction that it commits or rolls back, in hexadecimal digits; else empty
 */
record GroupStart(Gtid gtid, Instant time, Form form, String completedXa) {
    private static final int OF_MARIADB = 162;
    private static final int TAGGED = 42;
    private static final int ANONYMOUS = 34;
    private static final int STANDALONE = 1;
    private static final int HAS_COMMIT_ID = 2;
    private static final int PREPARES_XA = 64;
    private static final int COMPLETES_XA = 128;
    private static final long HAS_ORIGINAL_TIME = 1L << 55;

    /** What follows. */
    enum Form {
        /** One statement. In MySQL that may be a BEGIN, which makes the group a transaction. */
        STATEMENT,
        TRANSACTION,
        XA
    }

    static GroupStart of(Event event) {
        Wire in = event.body();
        if (event.type() == OF_MARIADB) {
            long number = in.little(8);
            Gtid gtid = new Gtid(Long.toString(in.little(4)), event.serverId(), number);
            int flags = in.u8();
            return new GroupStart(
                    gtid,
                    event.time(),
                    (flags & PREPARES_XA) != 0
                            ? Form.XA
                            : (flags & STANDALONE) != 0 ? Form.STATEMENT : Form.TRANSACTION,
                    (flags & COMPLETES_XA) != 0 ? xaId(in, flags) : "");
        } else if (event.type() == TAGGED) {
            return tagged(in, event.time());
        }
        in.skip(1);
        Gtid gtid = new Gtid(new UUID(in.big(8), in.big(8)).toString(), -1, in.little(8));
        Instant time = event.time();
        // From version 8 on, the times follow the 17 bytes of a logical clock.
        if (in.remaining() >= 17 + 7) {
            in.skip(17);
            long micros = in.little(7);
            time = timeOf((micros & HAS_ORIGINAL_TIME) != 0 ? in.little(7) : micros, time);
        }
        return new GroupStart(event.type() == ANONYMOUS ? Gtid.ANONYMOUS : gtid, time, Form.STATEMENT, "");
    }

    /** The id's format comes first, and then the lengths of its two parts. */
    private static String xaId(Wire in, int flags) {
        in.skip((flags & HAS_COMMIT_ID) != 0 ? 12 : 4);
        return HexFormat.of().formatHex(in.take(in.u8() + in.u8()));
    }

    /** After three numbers about the message, each field has its number before it. */
    private static GroupStart tagged(Wire in, Instant otherwise) {
        for (int header = 0; header < 3; header++) {
            in.varying();
        }
        ByteBuffer uuid = ByteBuffer.allocate(16);
        long number = 0;
        String tag = "";
        Instant time = otherwise;
        for (long field = in.varying(); field <= 7; field = in.remaining() > 0 ? in.varying() : Long.MAX_VALUE) {
            switch ((int) field) {
                case 1 -> {
                    while (uuid.hasRemaining()) {
                        uuid.put((byte) in.varying());
                    }
                }
                case 2 -> number = in.varying() >>> 1;
                case 3 -> tag = in.text((int) in.varying());
                case 6, 7 -> time = timeOf(in.varying(), time);
                default -> in.varying();
            }
        }
        return new GroupStart(
                new Gtid(IntervalGtids.seriesOf(new UUID(uuid.getLong(0), uuid.getLong(8)), tag), -1, number),
                time,
                Form.STATEMENT,
                "");
    }

    private static Instant timeOf(long micros, Instant otherwise) {
        return micros == 0 ? otherwise : Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
    }
}
