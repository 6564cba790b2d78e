package io.wakeline.cdc.bytes;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Collection;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * A growable byte buffer. Not thread-safe. Fixed-width numbers are big-endian. Varints take 7 bits a byte, low bits
 * first, and signed ones are zigzag-coded, as in Avro.
 */
public final class ByteWriter extends OutputStream {
    static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private static final int INITIAL_CAPACITY = 64;
    private static final int KEPT_CAPACITY = 1 << 19;
    private static final int MAX_CAPACITY = Integer.MAX_VALUE - 16;

    private byte[] bytes;
    private int size;

    /** Creates an empty buffer, which grows as needed. */
    public ByteWriter() {
        this(INITIAL_CAPACITY);
    }

    /** Creates an empty buffer with this initial capacity, which grows as needed. */
    public ByteWriter(int capacity) {
        bytes = new byte[capacity];
    }

    @Override
    public void write(int value) {
        reserve(1);
        bytes[size++] = (byte) value;
    }

    @Override
    public void write(byte[] source) {
        write(source, 0, source.length);
    }

    @Override
    public void write(byte[] source, int offset, int length) {
        reserve(length);
        System.arraycopy(source, offset, bytes, size, length);
        size += length;
    }

    /** Appends the content of another buffer. */
    public void write(ByteWriter source) {
        write(source.bytes, 0, source.size);
    }

    /** Writes one byte, 1 or 0. */
    public void writeBoolean(boolean value) {
        write(value ? 1 : 0);
    }

    /** Writes 4 bytes, big-endian. */
    public void writeInt(int value) {
        reserve(4);
        setInt(size, value);
        size += 4;
    }

    /** Writes 8 bytes, big-endian. */
    public void writeLong(long value) {
        reserve(8);
        LONG.set(bytes, size, value);
        size += 8;
    }

    /** Writes a varint: 7 bits per byte, low bits first. A negative number takes 10 bytes. */
    public void writeVarint(long value) {
        reserve(10);
        byte[] target = bytes;
        int at = size;
        long rest = value;
        while ((rest & ~0x7fL) != 0) {
            target[at++] = (byte) (rest | 0x80);
            rest >>>= 7;
        }
        target[at] = (byte) rest;
        size = at + 1;
    }

    /** Writes a zigzag varint, so that a small negative number is short too. */
    public void writeSigned(long value) {
        writeVarint((value << 1) ^ (value >> 63));
    }

    /** Writes the length as a varint, then the bytes. */
    public void writeSized(byte[] source) {
        writeVarint(source.length);
        write(source);
    }

    /** Writes UTF-8, after its length. */
    public void writeText(String text) {
        writeSized(text.getBytes(UTF_8));
    }

    /** Writes the count, then each item. */
    public <T> void writeAll(Collection<T> items, Consumer<T> writeItem) {
        writeVarint(items.size());
        items.forEach(writeItem);
    }

    /** Writes the lowest hexadecimal digits of a value, up to 16, as lower-case ASCII. */
    public void writeHex(long value, int digits) {
        if (digits > 8) {
            writeEightDigits(value >>> 32, digits - 8);
        }
        writeEightDigits(value, Math.min(digits, 8));
    }

    /** Writes a UUID as its 36 characters, from its first and last 64 bits. */
    public void writeUuid(long high, long low) {
        writeHex(high >>> 32, 8);
        write('-');
        writeHex(high >>> 16, 4);
        write('-');
        writeHex(high, 4);
        write('-');
        writeHex(low >>> 48, 4);
        write('-');
        writeHex(low, 12);
    }

    /** Writes a text that is known to be ASCII, with no length before it. */
    public void writeAscii(String text) {
        int length = text.length();
        reserve(length);
        for (int index = 0; index < length; index++) {
            bytes[size + index] = (byte) text.charAt(index);
        }
        size += length;
    }

    /** Writes a number in decimal ASCII. */
    public void writeDigits(long value) {
        if (value < 0) {
            writeAscii(Long.toString(value));
        } else {
            writeDigits(value, 1);
        }
    }

    /** Writes a non-negative number in decimal ASCII, padded with leading zeros to this width. */
    public void writeDigits(long value, int width) {
        int digits = 1;
        for (long rest = value; rest >= 10; rest /= 10) {
            digits++;
        }
        digits = Math.max(digits, width);
        reserve(digits);
        long rest = value;
        for (int at = size + digits - 1; at >= size; at--, rest /= 10) {
            bytes[at] = (byte) ('0' + rest % 10);
        }
        size += digits;
    }

    /** Overwrites four bytes that were written before. */
    public void setInt(int offset, int value) {
        bytes[offset] = (byte) (value >> 24);
        bytes[offset + 1] = (byte) (value >> 16);
        bytes[offset + 2] = (byte) (value >> 8);
        bytes[offset + 3] = (byte) value;
    }

    /** Returns the number of bytes written. */
    public int size() {
        return size;
    }

    /** The live buffer, valid up to {@link #size} and until the next write. */
    public byte[] array() {
        return bytes;
    }

    /** Returns a copy of the content. */
    public byte[] toByteArray() {
        return Arrays.copyOf(bytes, size);
    }

    /** Discards everything after the first {@code length} bytes. */
    public void truncate(int length) {
        size = Objects.checkIndex(length, size + 1);
    }

    /** Empties the buffer, and releases its memory if a large value has made it grow. */
    public void clear() {
        size = 0;
        if (bytes.length > KEPT_CAPACITY) {
            bytes = new byte[INITIAL_CAPACITY];
        }
    }

    /**
     * Spreads each half byte over a byte, and turns all into digits at once. It keeps the last {@code kept} of them.
     */
    private void writeEightDigits(long value, int kept) {
        long digits = (value & 0xffff0000L) << 16 | (value & 0xffff);
        digits = (digits << 8 | digits) & 0x00ff00ff00ff00ffL;
        digits = (digits << 4 | digits) & 0x0f0f0f0f0f0f0f0fL;
        long letters = ((digits + 0x0606060606060606L) >>> 4) & 0x0101010101010101L;
        long ascii = digits + 0x3030303030303030L + letters * ('a' - '9' - 1);
        writeLong(ascii << (8 * (8 - kept)));
        size -= 8 - kept;
    }

    private void reserve(int more) {
        if (more > bytes.length - size) {
            grow((long) size + more);
        }
    }

    private void grow(long needed) {
        if (needed > MAX_CAPACITY) {
            throw new IllegalStateException("A row or message is larger than 2 GB");
        }
        // The slack keeps a few bytes after one large value from doubling the buffer.
        bytes = Arrays.copyOf(bytes, (int)
                Math.min(MAX_CAPACITY, Math.max(needed + needed / 16, bytes.length * 3L / 2)));
    }
}
