package io.wakeline.cdc.support.storage;

import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.zip.CRC32C;

/**
 * The checksummed envelope of a small file that is read whole.
 *
 * <pre>
 * u32 CRC32C of the length and the content | u32 length | content | anything
 * </pre>
 */
public final class Checksummed {
    private Checksummed() {}

    /** The bytes that the action writes, with their checksum. */
    public static byte[] wrap(Consumer<ByteWriter> content) {
        ByteWriter out = new ByteWriter();
        out.writeLong(0);
        content.accept(out);
        out.setInt(4, out.size() - 8);
        out.setInt(0, crc(out.array(), 4, out.size() - 4));
        return out.toByteArray();
    }

    /** The content, or empty if the bytes are torn or damaged. */
    public static Optional<ByteReader> unwrap(byte[] bytes) {
        return unwrap(bytes, 0);
    }

    /** Like {@link #unwrap(byte[])}, for an envelope that starts at an offset. */
    public static Optional<ByteReader> unwrap(byte[] bytes, int at) {
        int length = bytes.length - at < 8 ? -1 : ByteReader.intAt(bytes, at + 4);
        return length >= 0
                        && length <= bytes.length - at - 8
                        && ByteReader.intAt(bytes, at) == crc(bytes, at + 4, length + 4)
                ? Optional.of(new ByteReader(bytes, at + 8, length))
                : Optional.empty();
    }

    /** The CRC32C of a range of bytes. */
    public static int crc(byte[] bytes, int offset, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, offset, length);
        return (int) crc.getValue();
    }
}
