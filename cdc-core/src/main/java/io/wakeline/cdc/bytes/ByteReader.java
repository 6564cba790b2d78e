package io.wakeline.cdc.bytes;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;

/**
 * Reads what a {@link ByteWriter} wrote. Not thread-safe. Reading past the end throws
 * {@link IndexOutOfBoundsException}, and a corrupt length does so before any memory is allocated for it.
 */
public final class ByteReader {
    private final byte[] bytes;
    private final int end;
    private int position;

    /** Reads the whole array, without copying it. */
    public ByteReader(byte[] bytes) {
        this(bytes, 0, bytes.length);
    }

    /** Reads a range of the array, without copying it. */
    public ByteReader(byte[] bytes, int offset, int length) {
        this.bytes = bytes;
        this.position = Objects.checkFromIndexSize(offset, length, bytes.length);
        this.end = offset + length;
    }

    /** The 4 bytes at an offset, big-endian. */
    public static int intAt(byte[] bytes, int offset) {
        return bytes[offset] << 24
                | (bytes[offset + 1] & 0xff) << 16
                | (bytes[offset + 2] & 0xff) << 8
                | (bytes[offset + 3] & 0xff);
    }

    /** The 8 bytes at an offset, big-endian. */
    public static long longAt(byte[] bytes, int offset) {
        return (long) ByteWriter.LONG.get(bytes, offset);
    }

    /** Reads one byte, from 0 to 255. */
    public int readByte() {
        return bytes[skip(1)] & 0xff;
    }

    /** Reads one byte, and returns true unless it is 0. */
    public boolean readBoolean() {
        return readByte() != 0;
    }

    /** Reads what {@link ByteWriter#writeInt} wrote. */
    public int readInt() {
        return intAt(bytes, skip(4));
    }

    /** Reads what {@link ByteWriter#writeLong} wrote. */
    public long readLong() {
        return longAt(bytes, skip(8));
    }

    /** Reads what {@link ByteWriter#writeVarint} wrote. */
    public long readVarint() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = bytes[skip(1)];
            value |= (long) (next & 0x7f) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    /** Reads a varint that is a length, a count or an index. */
    public int readSize() {
        return (int) Objects.checkIndex(readVarint(), Integer.MAX_VALUE);
    }

    /** Reads what {@link ByteWriter#writeSigned} wrote. */
    public long readSigned() {
        long value = readVarint();
        return (value >>> 1) ^ -(value & 1);
    }

    /** Reads a length, and copies that many bytes. */
    public byte[] readSized() {
        int start = skip(readSize());
        return Arrays.copyOfRange(bytes, start, position);
    }

    /** Reads a length, and that many bytes of UTF-8. */
    public String readText() {
        int start = skip(readSize());
        return new String(bytes, start, position - start, UTF_8);
    }

    /** Reads a count, and has the supplier read that many items. */
    public <T> List<T> readAll(Supplier<T> readItem) {
        List<T> items = new ArrayList<>();
        for (int left = readSize(); left > 0; left--) {
            items.add(readItem.get());
        }
        return List.copyOf(items);
    }

    /** Skips bytes, and returns the offset in {@link #array} at which they start. */
    public int skip(int length) {
        int start = position;
        if (length < 0 || length > end - start) {
            throw new IndexOutOfBoundsException("The data ends early");
        }
        position = start + length;
        return start;
    }

    /** How many bytes are left. */
    public int remaining() {
        return end - position;
    }

    /** Returns the underlying array, not a copy. */
    public byte[] array() {
        return bytes;
    }
}
