package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.WakelineException;
import java.util.Arrays;

/** Reads the server's protocol and its log from a range of bytes. Numbers are little-endian unless a method says otherwise. */
final class Wire {
    private static final int NULL = 0xfb;

    private byte[] bytes;
    private int end;
    private int at;

    Wire(byte[] bytes) {
        this(bytes, 0, bytes.length);
    }

    Wire(byte[] bytes, int start, int end) {
        this.bytes = bytes;
        this.at = start;
        this.end = end;
    }

    /**
     * The error for bytes that no server would write. The finding must not include them, since they may be row values.
     */
    static WakelineException malformed(String finding) {
        return new WakelineException("The server has sent malformed data: " + finding
                + ". If its binary log is damaged, reload every table and skip the changes up to then: "
                + Remedies.reloadAll());
    }

    byte[] array() {
        return bytes;
    }

    int remaining() {
        return end - at;
    }

    /** Returns where the bytes start. */
    int skip(int length) {
        if (length < 0 || length > end - at) {
            throw malformed("a message ends too early");
        }
        at += length;
        return at - length;
    }

    int peek() {
        int next = u8();
        at--;
        return next;
    }

    int u8() {
        return bytes[skip(1)] & 0xff;
    }

    int u16() {
        return (int) little(2);
    }

    long little(int length) {
        int start = skip(length);
        long value = 0;
        for (int index = length - 1; index >= 0; index--) {
            value = value << 8 | (bytes[start + index] & 0xff);
        }
        return value;
    }

    long signed(int length) {
        int spare = Long.SIZE - Byte.SIZE * length;
        return little(length) << spare >> spare;
    }

    long big(int length) {
        int start = skip(length);
        long value = 0;
        for (int index = 0; index < length; index++) {
            value = value << 8 | (bytes[start + index] & 0xff);
        }
        return value;
    }

    /** A length-encoded integer. */
    int packed() {
        int first = u8();
        if (first < NULL) {
            return first;
        }
        long value = little(first == 0xfc ? 2 : first == 0xfd ? 3 : 8);
        if (value >>> 31 != 0) {
            throw malformed("a length is beyond 2 GB");
        }
        return (int) value;
    }

    /** The length of a result's next cell, or -1 for NULL. */
    int length() {
        if (peek() == NULL) {
            skip(1);
            return -1;
        }
        return packed();
    }

    /**
     * Reads a variable-length integer of MySQL 8.3. The trailing 1 bits of its first byte count the bytes that follow.
     */
    long varying() {
        int more = Integer.numberOfTrailingZeros(~peek());
        if (more >= 8) {
            skip(1);
            return little(8);
        }
        return little(more + 1) >>> (more + 1);
    }

    Wire slice(int length) {
        int start = skip(length);
        return new Wire(bytes, start, start + length);
    }

    /** Like {@link #slice(int)}, but reuses a reader, to avoid an allocation for each cell. */
    Wire slice(int length, Wire into) {
        into.bytes = bytes;
        into.at = skip(length);
        into.end = at;
        return into;
    }

    byte[] take(int length) {
        int start = skip(length);
        return Arrays.copyOfRange(bytes, start, start + length);
    }

    String text(int length) {
        return new String(bytes, skip(length), length, UTF_8);
    }
}
