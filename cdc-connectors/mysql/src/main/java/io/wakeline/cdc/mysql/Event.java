package io.wakeline.cdc.mysql;

import java.time.Instant;

/**
 * One event of the binary log, without its checksum.
 *
 * <pre>
 * u32 seconds, u8 type, u32 server id, u32 size, u32 offset of the next event, u16 flags, body
 * </pre>
 */
final class Event {
    static final int HEADER_SIZE = 19;

    private static final int THREAD_SPECIFIC = 4;
    private static final int IGNORABLE = 0x80;

    /** The kinds of event that Wakeline distinguishes. */
    enum Kind {
        FORMAT,
        ROTATE,
        HEARTBEAT,
        EARLIER_GTIDS,
        GTID,
        QUERY,
        TABLE_MAP,
        INSERTS,
        UPDATES,
        DELETES,
        COMMIT,
        XA_PREPARE,
        /** The events of a transaction, compressed together. */
        PAYLOAD,
        /** The server says that it has made changes which its log lacks. */
        INCIDENT,
        /** It changes no row. */
        HARMLESS,
        UNKNOWN
    }

    private final byte[] bytes;
    private final int end;

    Event(byte[] bytes, int end) {
        if (end < HEADER_SIZE) {
            throw Wire.malformed("an event is shorter than its header");
        }
        this.bytes = bytes;
        this.end = end;
    }

    int type() {
        return bytes[4] & 0xff;
    }

    Kind kind() {
        return switch (type()) {
            case 15 -> Kind.FORMAT;
            case 4 -> Kind.ROTATE;
            case 27 -> Kind.HEARTBEAT;
            case 35, 163 -> Kind.EARLIER_GTIDS;
            case 33, 34, 42, 162 -> Kind.GTID;
            case 2, 18, 165 -> Kind.QUERY;
            case 19 -> Kind.TABLE_MAP;
            case 23, 30, 166, 169 -> Kind.INSERTS;
            case 24, 31, 39, 167, 170 -> Kind.UPDATES;
            case 25, 32, 168, 171 -> Kind.DELETES;
            case 16 -> Kind.COMMIT;
            case 38 -> Kind.XA_PREPARE;
            case 40 -> Kind.PAYLOAD;
            case 26 -> Kind.INCIDENT;
            // A stop; what a statement needs besides its text; a statement's text beside its rows; group replication's
            // own; another heartbeat; and MariaDB's checkpoint and start of encryption.
            case 3, 5, 9, 11, 13, 14, 17, 28, 29, 36, 37, 41, 160, 161, 164 -> Kind.HARMLESS;
            default -> (field(17, 2) & IGNORABLE) != 0 ? Kind.HARMLESS : Kind.UNKNOWN;
        };
    }

    /** Whether the event is thread-specific, as a statement on a temporary table is. */
    boolean dependsOnSession() {
        return (field(17, 2) & THREAD_SPECIFIC) != 0;
    }

    boolean hasRows() {
        Kind kind = kind();
        return kind == Kind.INSERTS || kind == Kind.UPDATES || kind == Kind.DELETES;
    }

    boolean isCompressed() {
        return type() >= 165 && type() <= 171;
    }

    Instant time() {
        return Instant.ofEpochSecond(field(0, 4));
    }

    long serverId() {
        return field(5, 4);
    }

    int size() {
        return bytes.length;
    }

    /** Where the next event starts in its file; 0 if the server does not say. */
    long next() {
        return field(13, 4);
    }

    Wire body() {
        return new Wire(bytes, HEADER_SIZE, end);
    }

    private long field(int offset, int length) {
        return new Wire(bytes, offset, offset + length).little(length);
    }
}
